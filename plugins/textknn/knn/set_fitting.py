"""Fitting each label's confidence on validation folds, where a text may have several labels."""

from typing import NamedTuple

import numpy as np

from textknn.knn.confidence import Calibration
from textknn.knn.fitting import Fitter, Tuning
from textknn.knn.label_sets import membership
from textknn.knn.set_confidence import SET_PRIOR, Candidates, class_chances
from textknn.knn.set_verdicts import SetVerdicts
from textknn.knn.voter import Votes

SET_NEIGHBOURS = 20


class SetOutcome(NamedTuple):
    """The votes on a validation fold, and what they should have found."""

    k: int
    votes: Votes
    truth: np.ndarray
    """Whether each text has each class."""


def validate_sets(fitter: Fitter, held: np.ndarray) -> SetOutcome:
    """Let the other examples vote on the `held` ones."""
    k = fitter.training.settings.k or SET_NEIGHBOURS
    voter, queries = fitter.held_out(held)
    truth = membership(voter.label_sets, queries.labels, voter.classes)
    return SetOutcome(k, voter.votes(queries.rows, k), truth)


def tune_sets(folds: list[SetOutcome]) -> Tuning:
    """The calibration, and how many of the validation texts then get exactly their set."""
    features: dict[str, list[np.ndarray]] = {name: [] for name in SET_PRIOR}
    right = []
    for fold in folds:
        candidates = Candidates.of(fold.votes)
        answered = np.repeat(fold.votes.has_neighbour, candidates.classes.shape[1])
        right.append(np.take_along_axis(fold.truth, candidates.classes, axis=1).ravel()[answered])
        for name, values in candidates.evidence.items():
            features[name].append(values[answered])
    found = {name: np.concatenate(values) for name, values in features.items()}
    calibration = Calibration.fit(found, np.concatenate(right), SET_PRIOR)
    threshold = 0.5
    exact = []
    for fold in folds:
        chosen = SetVerdicts(class_chances(fold.votes, calibration), threshold).chosen()
        exact += (chosen == fold.truth).all(axis=1)[fold.votes.has_neighbour].tolist()
    accuracy = float(np.mean(exact)) if exact else None
    return Tuning(folds[0].k, calibration, len(exact), accuracy, threshold)
