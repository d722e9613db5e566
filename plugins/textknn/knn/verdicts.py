"""From votes to the chance of every class, where a text has one label."""

from typing import NamedTuple

import numpy as np

from textknn.knn.confidence import DECIMALS, HIGHEST_CONFIDENCE
from textknn.knn.naming import RETIRED, Naming
from textknn.knn.vote import as_shares
from textknn.knn.voter import Votes

# Where chances sum to 1, the winner leads by this much at least, so that it is their argmax.
LEAST_LEAD = 1e-6


class Verdicts(NamedTuple):
    """Each query's class. The other classes share the chance that it is wrong."""

    winners: np.ndarray
    confidence: np.ndarray
    support: np.ndarray
    """How much speaks for each class, query by class. Only its proportions matter."""
    familiar: np.ndarray
    """The chance that a query is of any of the classes."""

    @classmethod
    def of(cls, votes: Votes, confidence: np.ndarray, familiar: np.ndarray) -> "Verdicts":
        support = votes.shares.copy()
        if votes.scores is not None:
            # A class that came with a correction has no score.
            support[:, : votes.scores.preferences.shape[1]] += votes.scores.preferences
        return cls(votes.winners, confidence, support, familiar)

    @property
    def _winning_cells(self) -> tuple[np.ndarray, np.ndarray]:
        return np.arange(len(self.winners)), self.winners

    @property
    def doubt(self) -> np.ndarray:
        """The chance that another of the classes is right."""
        return np.maximum(self.familiar - self.confidence, 0)

    def rivals(self) -> np.ndarray:
        """Each class's share of the chance that the winner is wrong, query by class."""
        support = self.support.copy()
        support[self._winning_cells] = 0
        return as_shares(support)

    def chances(self) -> np.ndarray:
        """The chance of each class, query by class. None is above the winner's."""
        confidence = self.confidence[:, None]
        chances = np.minimum(self.doubt[:, None] * self.rivals(), confidence)
        chances[self._winning_cells] = self.confidence
        return np.asarray(chances)

    def probabilities(self) -> np.ndarray:
        """The chances, with what they leave over spread so that each row sums to 1.

        The winner keeps its confidence, unless that is too low for the greatest of such a row.
        """
        classes = self.support.shape[1]
        if classes == 1:
            return np.ones_like(self.support)
        highest = np.maximum(self.confidence, 1 / classes + LEAST_LEAD)
        ceiling = highest[:, None] - LEAST_LEAD
        table = np.minimum(self.chances(), ceiling)
        room = ceiling - table
        table[self._winning_cells], room[self._winning_cells] = highest, 0
        left_over = np.maximum(1 - table.sum(axis=1, keepdims=True), 0)
        return as_shares(table + left_over * as_shares(room))

    def chosen(self) -> np.ndarray:
        """Whether each class is each query's answer."""
        return np.asarray(self.winners[:, None] == np.arange(self.support.shape[1]))

    def ranked(self, count: int) -> list[list[tuple[int, float]]]:
        """For each query, its likeliest classes that have any support, with their chances."""
        rivals, chances = self.rivals(), self.chances()
        best_rivals = np.argsort(-rivals, axis=1, kind="stable")[:, : count - 1]
        rankings = []
        for query, winner in enumerate(self.winners.tolist()):
            others = [rival for rival in best_rivals[query].tolist() if rivals[query, rival]]
            rankings.append([(n, float(chances[query, n])) for n in (winner, *others)])
        return rankings

    def corrected(self, queries: np.ndarray, membership: np.ndarray) -> "Verdicts":
        """With these queries certain of the class that their rows of `membership` have."""
        winners, confidence = self.winners.copy(), self.confidence.copy()
        winners[queries], confidence[queries] = membership.argmax(axis=1), 1
        return self._replace(winners=winners, confidence=confidence)

    def renamed(self, naming: Naming) -> "Verdicts":
        """With a column for each name. Merged classes add their chances, and may win by that."""
        chances, support = naming.pooled(self.chances()), naming.pooled(self.support)
        queries, before = np.arange(len(chances)), naming.places[self.winners]
        is_likeliest = chances == chances.max(axis=1, keepdims=True)
        stays = (before != RETIRED) & is_likeliest[queries, before]
        # No chance is above the old winner's, so the rivals of an unsure one often tie.
        winners = np.where(stays, before, np.where(is_likeliest, support, -1).argmax(axis=1))
        confidence = as_confidence(chances[queries, winners], self.confidence)
        return Verdicts(winners, confidence, support, self.familiar)


def as_confidence(pooled: np.ndarray, before: np.ndarray) -> np.ndarray:
    """Pooled chances as they are shown. One is 1 only if a person's label made it so `before`."""
    return np.minimum(pooled.round(DECIMALS), np.maximum(before, HIGHEST_CONFIDENCE))
