"""Fitting each label's confidence on validation folds, where a text may have several labels."""

from collections.abc import Sequence

import numpy as np

from textknn.knn.confidence import Calibration
from textknn.knn.fitting import Trial
from textknn.knn.label_sets import membership
from textknn.knn.set_confidence import SET_PRIOR, Candidates, class_chances
from textknn.knn.set_verdicts import SetVerdicts
from textknn.knn.tuning import Tuning

SET_NEIGHBOURS = 20


def _truth(trial: Trial) -> np.ndarray:
    """Whether each text has each class."""
    return membership(trial.voter.label_sets, trial.labels, trial.voter.classes)


def tune_sets(folds: Sequence[Trial], k: int) -> Tuning:
    """The calibration, and how many of the validation texts then get exactly their set."""
    features: dict[str, list[np.ndarray]] = {name: [] for name in SET_PRIOR}
    right = []
    for fold in folds:
        candidates = Candidates.of(fold.votes)
        answered = np.repeat(fold.votes.has_neighbour, candidates.classes.shape[1])
        right.append(np.take_along_axis(_truth(fold), candidates.classes, axis=1).ravel()[answered])
        for name, values in candidates.evidence.items():
            features[name].append(values[answered])
    found = {name: np.concatenate(values) for name, values in features.items()}
    calibration = Calibration.fit(found, np.concatenate(right), SET_PRIOR)
    threshold = 0.5
    exact = []
    for fold in folds:
        chosen = SetVerdicts(class_chances(fold.votes, calibration), threshold).chosen()
        exact += (chosen == _truth(fold)).all(axis=1)[fold.votes.has_neighbour].tolist()
    accuracy = float(np.mean(exact)) if exact else None
    return Tuning(k, calibration, len(exact), accuracy, threshold)
