"""The chance that a text has a class, by logistic regression on pairs of a text and a class."""

from typing import NamedTuple

import numpy as np

from textknn.knn.confidence import DECIMALS, Calibration, Evidence
from textknn.knn.voter import Votes

# The weights that are assumed where there are too few validation answers to learn from.
SET_PRIOR = {
    "intercept": -2.5,
    "vote_share": 3.0,
    "leads": 1.5,
    "decision": 2.0,
}
CANDIDATES = 12


class Candidates(NamedTuple):
    """The classes that are in the running for each query. The others have no chance."""

    classes: np.ndarray
    """Query by candidate, the most promising first."""
    evidence: Evidence
    """A value for each of those cells, row after row."""

    @classmethod
    def of(cls, votes: Votes) -> "Candidates":
        decisions = np.zeros(votes.shares.shape)
        if votes.scores is not None:
            decisions[:, : votes.scores.decisions.shape[1]] = votes.scores.decisions
        classes = np.argsort(-(decisions + votes.shares), axis=1, kind="stable")[:, :CANDIDATES]
        share = np.take_along_axis(votes.shares, classes, axis=1)
        leads = np.zeros(share.shape)
        leads[:, 0] = 1
        features = {
            "intercept": np.ones(share.shape),
            "vote_share": share,
            "leads": leads,
            "decision": np.take_along_axis(decisions, classes, axis=1),
        }
        return cls(classes, {name: values.ravel() for name, values in features.items()})


def class_chances(votes: Votes, calibration: Calibration) -> np.ndarray:
    """The chance that each query has each class, query by class."""
    candidates = Candidates.of(votes)
    chances = calibration.confidence(candidates.evidence).reshape(candidates.classes.shape)
    table = np.zeros(votes.shares.shape)
    np.put_along_axis(table, candidates.classes, chances, axis=1)
    if votes.scores is not None:
        # A class that came with a correction has no score, and only its votes speak for it.
        unscored = slice(votes.scores.decisions.shape[1], None)
        table[:, unscored] = votes.shares[:, unscored].round(DECIMALS).clip(max=calibration.highest)
    return table
