"""From votes to the chance of every class, where a text may have several."""

from typing import NamedTuple

import numpy as np

from textknn.knn.naming import Naming
from textknn.knn.verdicts import as_confidence


class SetVerdicts(NamedTuple):
    """Each class has a chance of its own, so a query's chances need not sum to 1."""

    table: np.ndarray
    """The chance that a query has a class, query by class."""
    threshold: float
    """A class with this chance is in the answer. The likeliest is in it with any chance."""

    @property
    def winners(self) -> np.ndarray:
        return self.table.argmax(axis=1)

    @property
    def confidence(self) -> np.ndarray:
        return np.asarray(self.table.max(axis=1))

    def chances(self) -> np.ndarray:
        return self.table

    def probabilities(self) -> np.ndarray:
        """The chances as they are, as they have no sum to meet."""
        return self.table

    def chosen(self) -> np.ndarray:
        """Whether each class is in each query's answer."""
        chosen = self.table >= self.threshold
        chosen[np.arange(len(chosen)), self.winners] = True
        return chosen

    def ranked(self, count: int) -> list[list[tuple[int, float]]]:
        """For each query, its likeliest classes with their chances: the chosen, and one more."""
        lengths = np.maximum(self.chosen().sum(axis=1) + 1, count)
        order = np.argsort(-self.table, axis=1, kind="stable")
        rankings = []
        for chances, classes, length in zip(self.table, order, lengths, strict=True):
            winner, *others = classes[:length].tolist()
            possible = [other for other in others if chances[other]]
            rankings.append([(n, float(chances[n])) for n in (winner, *possible)])
        return rankings

    def corrected(self, queries: np.ndarray, membership: np.ndarray) -> "SetVerdicts":
        """With these queries certain of the classes that their rows of `membership` have."""
        table = self.table.copy()
        table[queries] = membership
        return self._replace(table=table)

    def renamed(self, naming: Naming) -> "SetVerdicts":
        """With a column for each name. A text has a merged class if it has any of its parts."""
        any_part = 1 - naming.pooled(1 - self.table, np.multiply)
        return self._replace(table=as_confidence(any_part, naming.pooled(self.table, np.maximum)))
