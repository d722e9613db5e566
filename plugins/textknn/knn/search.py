"""Nearest-neighbour search over an inverted index, cut into shards.

Each shard is scored by itself and merged into the best so far. Scores are rounded, and ties go to
the lower text hash, so the result of an exact search does not depend on the sharding.
"""

import itertools
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from textknn.features.rows import Rows, chunks
from textknn.knn.examples import Examples
from textknn.knn.scoring import Documents, Neighbours, fill_weights, search_shard
from textknn.knn.shortlist import Arranged, Effort, Shortlisting, Tables
from textknn.text.hashing import BLANK

__all__ = ["SHARD_ROWS", "Index", "Neighbours"]

SHARD_ROWS = 1 << 16  # So that a shard's sums stay in the processor's cache.
PRECISION = 1e6
# Since Python 3.12, each thread that asks for a cached property too early works it out anew.
_BUILDING_TABLES = threading.Lock()


@dataclass(frozen=True)
class Index:
    """The documents that can be neighbours. Each has a number, which is its place in the arrays."""

    shards: list[Rows]
    """For each shard, a row for each term, with the shard's documents as columns."""
    shard_starts: np.ndarray
    hashes: np.ndarray
    ids: pa.Array
    labels: np.ndarray
    alive: np.ndarray
    """False for a document that is never found."""
    precision: float
    """Scores are rounded to a multiple of 1 / precision."""
    shortlisting: Shortlisting | None = None
    """Set if the search is approximate."""
    arranged: dict[int, Arranged] = field(default_factory=dict, repr=False)
    """By shard, the tables that were last built. The indexes made from this one share it."""

    @classmethod
    def of(cls, examples: Examples, width: int, shard_rows: int = SHARD_ROWS) -> "Index":
        """The index of examples that have `width` columns."""
        size = len(examples.hashes)
        spans = chunks(size, shard_rows)
        return cls(
            shards=[examples.rows.part(span).transposed(width) for span in spans],
            shard_starts=np.array([0, *(span.stop for span in spans)]),
            hashes=examples.hashes,
            ids=examples.ids,
            labels=examples.labels,
            alive=np.ones(size, bool),
            precision=PRECISION,
        )

    @property
    def size(self) -> int:
        return len(self.hashes)

    @property
    def width(self) -> int:
        return self.shards[0].height

    def extended(self, other: "Index") -> "Index":
        """With the other's documents after these."""
        return Index(
            self.shards + other.shards,
            np.append(self.shard_starts[:-1], other.shard_starts + self.size),
            np.append(self.hashes, other.hashes),
            pa.concat_arrays([self.ids, other.ids]),
            np.append(self.labels, other.labels),
            np.append(self.alive, other.alive),
            self.precision,
            self.shortlisting,
            self.arranged,
        )

    def hiding(self, hashes: np.ndarray) -> "Index":
        """In which these texts are never found. It copies no vectors."""
        return replace(self, alive=self.alive & ~np.isin(self.hashes, hashes))

    def without_hidden(self) -> "Index":
        """With nothing left of the hidden documents: no vector, hash or id."""
        if self.alive.all():
            return self
        ids = zip(self.ids.to_pylist(), self.alive.tolist(), strict=True)
        return replace(
            self,
            shards=[shard.only(self.alive[span]) for shard, span in self.spans()],
            hashes=np.where(self.alive, self.hashes, BLANK),
            ids=pa.array([name if alive else "" for name, alive in ids], self.ids.type),
            arranged={},
        )

    def without(self, hashes: np.ndarray) -> "Index":
        """With the vectors of these texts emptied. Every document keeps its number."""
        kept = ~np.isin(self.hashes, hashes)
        shards = [shard.only(kept[span]) for shard, span in self.spans()]
        return replace(self, shards=shards, arranged={})

    def spans(self) -> Iterator[tuple[Rows, slice]]:
        """Each shard, with the documents that it holds."""
        bounds = itertools.starmap(slice, itertools.pairwise(self.shard_starts.tolist()))
        return zip(self.shards, bounds, strict=True)

    @cached_property
    def _stretches(self) -> list[np.ndarray]:
        """For each shard, the bounds of its stretches of documents that have one label."""
        return [
            span.start + np.flatnonzero(np.diff(self.labels[span], prepend=-1, append=-1))
            for _, span in self.spans()
        ]

    @cached_property
    def _tables(self) -> list[Tables]:
        assert self.shortlisting is not None
        arranged = [
            Arranged.of(shard, self.alive[span], self.shortlisting, self.arranged.get(number))
            for number, (shard, span) in enumerate(self.spans())
        ]
        self.arranged.update(enumerate(arranged))
        return [each.tables for each in arranged]

    def prepare(self) -> None:
        """Build now what the first approximate search would have to."""
        if self.shortlisting and "_tables" not in vars(self):
            with _BUILDING_TABLES:
                _ = self._tables

    def __getstate__(self) -> dict[str, Any]:
        """Without the tables, which are larger than the index, and which a thread may be adding."""
        return {part.name: getattr(self, part.name) for part in fields(self)} | {"arranged": {}}

    def search(
        self, queries: Rows, k: int, bonus: np.ndarray | None = None, quick: bool = False
    ) -> Neighbours:
        """The k best documents that share a term with each query. `bonus` is query by class.

        A `quick` search, where it is approximate, finds only a few: the nearest of the class with
        the greatest bonus, and the document that shares most of the query's telling terms. That is
        usually the query's near copy, if it has one.
        """
        found = Neighbours.none(queries.height, min(k, self.size))
        if bonus is None:
            bonus = np.zeros((queries.height, self.labels.max() + 1), np.float32)
        documents = Documents(self.labels, self.hashes, self.alive, self.precision)
        rules = self.shortlisting
        if rules is None or (not quick and self.size <= rules.exact_up_to):
            for shard, bounds in zip(self.shards, self._stretches, strict=True):
                search_shard(queries, bonus, shard, bounds, documents, found)
            return found
        self.prepare()
        effort = Effort.of(rules, k, quick)
        for tables, first in zip(self._tables, self.shard_starts.tolist(), strict=False):
            tables.search(queries, bonus, effort, first, documents, found)
        return found

    def weights(self, documents: np.ndarray, terms: Rows) -> np.ndarray:
        """For each entry of `terms`, the weight that it has in the document of its row."""
        weights = np.zeros(len(terms.columns), np.float32)
        for shard, span in self.spans():
            rows = np.flatnonzero((documents >= span.start) & (documents < span.stop))
            fill_weights(shard, documents.astype(np.int64) - span.start, terms, rows, weights)
        return weights

    def vectors(self, documents: np.ndarray) -> Rows:
        """The rows of documents, whose numbers are in ascending order."""
        parts = []
        for shard, span in self.spans():
            inside = documents[(documents >= span.start) & (documents < span.stop)]
            parts.append(shard.transposed(span.stop - span.start).take(inside - span.start))
        return Rows.stacked(parts)
