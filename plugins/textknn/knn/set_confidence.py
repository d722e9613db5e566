"""The chance that a text has a class, by logistic regression on pairs of a text and a class."""

from typing import NamedTuple

import numpy as np

from textknn.knn.confidence import Calibration, Evidence
from textknn.knn.voter import Votes

# The weights that are assumed where there are too few validation answers to learn from.
SET_PRIOR = {
    "intercept": 0.0,
    "vote_share": 1.5,
    "best_similarity": 0.0,
    "leads": 0.8,
    "decision": 4.0,
    "decision_above_0": -2.0,
    "decision_below_doubt": 5.0,
    "other_classes": -0.6,
}
# Saved models weigh the features by name, so a change to these constants needs new names.
# A decision is about 1 for a class that a text has, and about -1 for the others.
HOPELESS_DECISION, DOUBTFUL_DECISION = -0.9, -0.7
# A decision gives a rough chance, by a logistic curve with this midpoint and steepness.
EVEN_DECISION, STEEPNESS = -0.15, 5.0


class Candidates(NamedTuple):
    """The pairs of a query and a class that are in the running. The others have no chance."""

    queries: np.ndarray
    classes: np.ndarray
    evidence: Evidence
    """What speaks for each pair."""

    @classmethod
    def of(cls, votes: Votes) -> "Candidates":
        # Without an SVM, a decision is the vote for a class less the vote against it.
        decisions = 2 * votes.shares - 1 if votes.scores is None else votes.scores.decisions
        # A class that came with a correction has no decision, and is left to `corrections`.
        shares = votes.shares[:, : decisions.shape[1]]
        leads = decisions == decisions.max(axis=1, keepdims=True)
        cells = np.nonzero(leads | (decisions > HOPELESS_DECISION) | (shares > 0))
        queries, decision = cells[0], decisions[cells].astype(np.float64)
        rough_chance = 1 / (1 + np.exp(-STEEPNESS * (decision - EVEN_DECISION)))
        evidence = {
            "intercept": np.ones(len(queries)),
            "vote_share": shares[cells],
            "best_similarity": votes.found.similarities.max(axis=1)[queries],
            "leads": leads[cells],
            "decision": decision,
            # These two let the curve bend.
            "decision_above_0": np.maximum(decision, 0),
            "decision_below_doubt": np.minimum(decision - DOUBTFUL_DECISION, 0),
            # Roughly how many other classes the text has.
            "other_classes": np.bincount(queries, rough_chance)[queries] - rough_chance,
        }
        return cls(queries, cells[1], evidence)


def class_chances(votes: Votes, calibration: Calibration) -> np.ndarray:
    """The chance that each query has each class, query by class."""
    queries, classes, evidence = Candidates.of(votes)
    table = np.zeros(votes.shares.shape)
    table[queries, classes] = calibration.confidence(evidence)
    return table
