"""From neighbours to each class's share of the vote."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from textknn.knn.search import Neighbours

SHARPNESS = 4
NEAREST_DISTANCE = 0.02
# So small that the scores of all neighbours together are worth less than one vote.
TIE_BREAK = 1e-6


@dataclass(frozen=True)
class Vote:
    """How much a neighbour counts, under each rule:

    majority    1 + tie_break * score
    weighted    score
    sharp       score ** sharpness / max(1 - similarity, nearest_distance) ** 2
    """

    rule: str
    sharpness: float
    nearest_distance: float
    tie_break: float

    @classmethod
    def of(cls, rule: str) -> Self:
        """The vote for a new model."""
        return cls(rule, SHARPNESS, NEAREST_DISTANCE, TIE_BREAK)

    def shares(self, found: Neighbours, labels: np.ndarray, classes: int) -> np.ndarray:
        """Each class's share of each query's vote. All are 0 where there is no neighbour."""
        queries = len(found.numbers)
        weights = self._weights(found) * (found.numbers >= 0)
        cells = np.arange(queries)[:, None] * classes + labels[found.numbers]
        totals = np.bincount(cells.ravel(), weights.ravel(), queries * classes)
        return as_shares(totals.reshape(queries, classes))

    def neighbours_shares(self, found: Neighbours) -> np.ndarray:
        """Each neighbour's share of its query's vote."""
        return as_shares(self._weights(found) * (found.numbers >= 0))

    def _weights(self, found: Neighbours) -> np.ndarray:
        if self.rule == "majority":
            return 1 + found.scores * self.tie_break
        if self.rule == "weighted":
            return found.scores
        # The divisor lets a near copy of the query outvote a crowd of loose matches.
        distances = np.maximum(1 - found.similarities, self.nearest_distance)
        return found.scores**self.sharpness / distances**2


def as_shares(amounts: np.ndarray) -> np.ndarray:
    """Each row divided by its sum. A row of zeros stays as it is."""
    sums = amounts.sum(axis=-1, keepdims=True)
    return amounts / np.where(sums > 0, sums, 1)
