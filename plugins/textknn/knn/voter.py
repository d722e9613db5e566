"""The classifier over TF-IDF rows: a metric, an index and a vote."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from textknn.features.rows import Rows
from textknn.knn.groups import Groups
from textknn.knn.label_sets import class_totals, singletons
from textknn.knn.metric import ClassScores, Metric
from textknn.knn.search import Index, Neighbours
from textknn.knn.vote import Vote


class Votes(NamedTuple):
    """How the neighbours of some queries voted. Each part has a row for each query."""

    vectors: Rows
    """The queries, embedded."""
    found: Neighbours
    shares: np.ndarray
    """Each class's share of the vote."""
    scores: ClassScores | None
    is_quick: np.ndarray | None = None
    """Whether each query had only a quick search. None if all had a thorough one."""

    @property
    def winners(self) -> np.ndarray:
        return self.shares.argmax(axis=1)

    @property
    def has_neighbour(self) -> np.ndarray:
        return self.found.numbers[:, 0] >= 0

    def take(self, queries: np.ndarray) -> "Votes":
        """The votes on some of the queries."""
        scores = self.scores and ClassScores(*(table[queries] for table in self.scores))
        found = self.found.take(queries)
        is_quick = None if self.is_quick is None else self.is_quick[queries]
        return Votes(self.vectors.take(queries), found, self.shares[queries], scores, is_quick)


@dataclass(frozen=True)
class Voter:
    metric: Metric
    index: Index
    classes: int
    vote: Vote
    groups: Groups | None = None
    """Set if the index holds the centres of groups, and not the texts themselves."""
    sets: Rows | None = None
    """The classes of each of the index's labels, if a label is a set. See `knn.label_sets`."""

    @property
    def label_sets(self) -> Rows:
        """The classes of each of the index's labels, whichever kind they are."""
        return singletons(self.classes) if self.sets is None else self.sets

    def classes_of(self, label: int) -> list[int]:
        """The classes of one of the index's labels."""
        return [label] if self.sets is None else list(self.sets.row(label)[0])

    def votes(self, weighted: Rows, k: int) -> Votes:
        """Find the k nearest neighbours of each TF-IDF row, and count their votes."""
        vectors, scores = self.metric.embed(weighted), self.metric.class_scores(weighted)
        rules, bonus = self.index.shortlisting, self.bonus(scores, weighted.height)
        is_quick = rules is not None and self.sets is None
        found = self.index.search(vectors, k, bonus, quick=is_quick)
        shares = self.shares(found)
        is_settled = np.ones(weighted.height, bool) if is_quick else None
        if rules and scores and is_quick:
            # A quick search settles a query whose class is clear, unless a neighbour disputes it.
            agreement = shares[np.arange(len(shares)), scores.decisions.argmax(axis=1)]
            is_settled = (scores.leads >= rules.clear_lead) & (agreement >= rules.clear_share)
            if len(others := np.flatnonzero(~is_settled)):
                again = self.index.search(vectors.take(others), k, bonus[others])
                found.put(others, again)
                shares[others] = self.shares(again)
        return Votes(vectors, found, shares, scores, is_settled)

    def thorough(self, votes: Votes) -> Votes:
        """With all k neighbours to show, also of the queries that a quick search settled."""
        if votes.is_quick is None or not votes.is_quick.any():
            return votes
        (queries, k), settled = votes.found.numbers.shape, np.flatnonzero(votes.is_quick)
        bonus = self.bonus(votes.scores, queries)[settled]
        found = Neighbours(*map(np.copy, votes.found))
        found.put(settled, self.index.search(votes.vectors.take(settled), k, bonus))
        return votes._replace(found=found, is_quick=None)

    def bonus(self, scores: ClassScores | None, queries: int) -> np.ndarray:
        """What is added to a neighbour's similarity, by query and by the neighbour's label."""
        bonus = np.zeros((queries, self.label_sets.height), np.float32)
        # A set gets none. Nor does a class that came with a correction, which has no score.
        if scores is not None and self.sets is None:
            bonus[:, : scores.bonus.shape[1]] = scores.bonus
        return bonus

    def narrowed(self, votes: Votes, k: int) -> Votes:
        """What a smaller k would have given."""
        if k >= votes.found.numbers.shape[1]:
            return votes
        found = votes.found.first(k)
        return votes._replace(found=found, shares=self.shares(found))

    def shares(self, found: Neighbours) -> np.ndarray:
        """Each class's share of the vote of these neighbours, query by class."""
        if self.sets is not None:
            labels, shares = self.index.labels[found.numbers], self.vote.neighbours_shares(found)
            return class_totals(self.sets, labels, shares, self.classes)
        return self.vote.shares(found, self.index.labels, self.classes)
