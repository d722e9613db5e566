"""Which texts each centre stands for, and taking a text back out of its centre."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from textknn.features.rows import Rows
from textknn.features.weighting import normalise
from textknn.knn.examples import Examples
from textknn.knn.search import Index
from textknn.text.hashing import BLANK

# What remains of a weight after a subtraction is rounding error if it is below this share of it.
ROUNDING_ERROR = 1e-4

Vector = tuple[np.ndarray, np.ndarray]
"""Terms and their weights."""


@dataclass(frozen=True)
class Groups:
    """The members of all groups, ordered by centre, and in each group the most typical first.

    A centre is the sum of its members' vectors, scaled to length 1. In the index it goes under the
    hash and id of its most typical member.
    """

    hashes: np.ndarray
    ids: pa.Array
    centres: np.ndarray
    """The place of each member's centre in the index."""
    lengths: np.ndarray | None
    """The length of each centre's sum.

    None in a model of format 1, which also knows no members but the most typical.
    """

    def without(
        self, index: Index, hashes: np.ndarray, vectors: Mapping[int, Vector]
    ) -> tuple[Index, "Groups"]:
        """The index and the groups once the texts with these hashes have left.

        A text's share is subtracted from its centre if `vectors` has the text. A centre with
        nothing left keeps the hash of a text that left, so the caller removes it like any text.
        """
        leaving = np.isin(self.hashes, hashes)
        if not leaving.any():
            return index, self
        shares: dict[int, list[Vector]] = {}
        for member in np.flatnonzero(leaving):
            if (vector := vectors.get(int(self.hashes[member]))) is not None:
                shares.setdefault(int(self.centres[member]), []).append(vector)
        rows = index.vectors(np.arange(index.size))
        lengths = None if self.lengths is None else self.lengths.copy()
        remainders: list[Rows] = []
        order = np.arange(index.size)
        for centre, subtracted in shares.items():
            length = None if lengths is None else lengths[centre]
            remainder = _remainder(rows.row(centre), length, subtracted)
            new_length = normalise(remainder)[0]
            if lengths is not None:
                lengths[centre] = new_length
            order[centre] = index.size + len(remainders)
            remainders.append(remainder)
        rows = Rows.stacked([rows, *remainders]).take(order)

        staying = ~leaving
        groups = Groups(
            self.hashes[staying], self.ids.filter(staying), self.centres[staying], lengths
        )
        centres = groups._renamed(index, rows, np.unique(self.centres[leaving]))
        rebuilt = Index.of(centres, index.width)
        return replace(rebuilt, alive=index.alive, precision=index.precision), groups

    def _renamed(self, index: Index, rows: Rows, changed: np.ndarray) -> Examples:
        """The centres with these rows, each `changed` one named for its most typical member."""
        hashes, ids = index.hashes.copy(), index.ids.to_pylist()
        for centre in changed:
            first = np.searchsorted(self.centres, centre)
            if first < len(self.centres) and self.centres[first] == centre:
                hashes[centre], ids[centre] = self.hashes[first], self.ids[first].as_py()
            elif self.lengths is None and rows.offsets[centre + 1] > rows.offsets[centre]:
                # It has other members, but the model does not know which.
                hashes[centre], ids[centre] = BLANK, ""
        return Examples(hashes, pa.array(ids, pa.string()), index.labels, rows)


def _remainder(centre: Vector, length: float | None, members: list[Vector]) -> Rows:
    """One row: the sum that a centre was scaled from, less some of its members' vectors.

    The centre's terms are in ascending order. It may have kept only the heaviest of the sum's.
    """
    terms, weights = centre
    share = np.zeros(len(terms))
    for member_terms, member_weights in members:
        _, places, own = np.intersect1d(terms, member_terms, return_indices=True)
        share[places] += member_weights[own]
    if length is None:
        # The least that the sum can have been. It is exact if the text had a term to itself.
        length = (share / weights).max(initial=0) or 1.0
    total = weights.astype(np.float64) * length
    rest = total - share
    kept = rest > ROUNDING_ERROR * total
    return Rows(np.array([0, kept.sum()]), terms[kept], rest[kept].astype(np.float32))
