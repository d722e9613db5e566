"""Picking a stage's texts out of a lake that may hold a great many others.

Of the others only the hashes are read, which also shows that each folder is whole.
"""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from textknn.engine.base import BATCH_BYTES, Dataset, Engine, empty, gathered, sliced
from textknn.store import lake, text_folders, texts
from textknn.store.corpora import Corpus
from textknn.store.database import Database
from textknn.store.lake import HASHES, LakeDamage
from textknn.store.text_folders import BODIES, SIGNED, TextFolder
from textknn.threads import in_threads

# Texts that are less than this share of their folders are picked out once, by this process, and
# not by the workers on each pass. That holds up to so many bytes in the lake.
SPARSE_SHARE, MOST_PICKED_BYTES = 0.5, 256 << 20


class _Holding(NamedTuple):
    """A folder, the number of its texts, and the hashes of those that are wanted."""

    location: str
    texts: int
    wanted: np.ndarray

    @classmethod
    def of(cls, corpus: Corpus, folder: TextFolder, sorted_hashes: np.ndarray) -> Self:
        own = text_folders.read(corpus, folder, HASHES)["text_hash"].to_numpy()
        wanted = own[texts.positions(own, sorted_hashes) >= 0]
        return cls(corpus.location(folder.path), folder.texts, wanted)

    def rows(self, schema: pa.Schema) -> pa.Table:
        return lake.rows_of_texts(self.location, schema, self.wanted)

    def wanted_bytes(self) -> float:
        return lake.size(self.location) * len(self.wanted) / self.texts


def dataset(db: Database, corpus: Corpus, engine: Engine, wanted: pa.Table) -> Dataset:
    """The rows of `wanted` with a `text` column added. Those of erased texts are left out."""
    wanted = wanted.sort_by("text_hash").combine_chunks()
    holdings = _holdings(db, corpus, wanted["text_hash"].to_numpy())
    is_sparse = wanted.num_rows < SPARSE_SHARE * sum(each.texts for each in holdings)
    if not is_sparse or sum(each.wanted_bytes() for each in holdings) > MOST_PICKED_BYTES:
        return texts.dataset(engine, [each.location for each in holdings], wanted)
    groups = gathered(_picked(holdings, BODIES), BATCH_BYTES)
    batches = (texts.joined(pa.concat_tables(group), wanted) for group in groups)
    return engine.load(batches, wanted.schema.append(BODIES.field("text")))


def signatures(db: Database, corpus: Corpus, hashes: np.ndarray) -> pa.Array:
    """The near-duplicate keys of sorted hashes, in their order."""
    table = pa.concat_tables([empty(SIGNED), *_picked(_holdings(db, corpus, hashes), SIGNED)])
    if table.num_rows != len(hashes):
        raise LakeDamage(corpus.location("texts"), "lacks texts that it should hold")
    return table.sort_by("text_hash")["signature"].combine_chunks()


def newest_first(db: Database, corpus: Corpus, hashes: np.ndarray) -> Iterator[pa.Table]:
    """The texts of sorted hashes, in BODIES. No folder is opened until its turn."""
    folders = reversed(text_folders.named(db, corpus))
    return sliced(_Holding.of(corpus, folder, hashes).rows(BODIES) for folder in folders)


def _holdings(db: Database, corpus: Corpus, hashes: np.ndarray) -> list[_Holding]:
    """The folders that have any of some sorted hashes."""
    folders = text_folders.named(db, corpus) if len(hashes) else []
    found = in_threads(lambda folder: _Holding.of(corpus, folder, hashes), folders)
    return [each for each in found if len(each.wanted)]


def _picked(holdings: list[_Holding], schema: pa.Schema) -> Iterator[pa.Table]:
    """The wanted rows of each folder."""
    return in_threads(lambda each: each.rows(schema), holdings)
