"""Fitting each label's confidence on validation folds, where a text may have several labels."""

from collections.abc import Sequence

import numpy as np

from textknn.knn.confidence import DECIMALS, Calibration
from textknn.knn.fitting import Trial
from textknn.knn.label_sets import membership
from textknn.knn.set_confidence import SET_PRIOR, Candidates, class_chances
from textknn.knn.set_verdicts import SetVerdicts
from textknn.knn.tuning import Tuning

SET_NEIGHBOURS = 20
EVEN_CHANCE = 0.5
# However hard a corpus is, no less likely class than this joins the best one.
LEAST_THRESHOLD = 0.25


def tune_sets(trials: Sequence[Trial], k: int) -> Tuning:
    """The calibration, the threshold, and how many validation texts then get exactly their set."""
    answered = [np.flatnonzero(trial.votes.has_neighbour) for trial in trials]
    votes = [trial.votes.take(texts) for trial, texts in zip(trials, answered, strict=True)]
    truths = [
        membership(trial.voter.label_sets, trial.labels[texts], trial.voter.classes)
        for trial, texts in zip(trials, answered, strict=True)
    ]
    calibration = _calibration([Candidates.of(part) for part in votes], truths)
    chances = np.concatenate([class_chances(part, calibration) for part in votes])
    truth = np.concatenate(truths)
    threshold = _threshold(chances, truth)
    exact = (SetVerdicts(chances, threshold).chosen() == truth).all(axis=1)
    accuracy = float(exact.mean()) if len(exact) else None
    return Tuning(k, calibration, len(exact), accuracy, threshold)


def _calibration(folds: list[Candidates], truths: list[np.ndarray]) -> Calibration:
    """`truths` has, for each fold, whether each text has each class."""
    right = [truth[fold.queries, fold.classes] for fold, truth in zip(folds, truths, strict=True)]
    evidence = {name: np.concatenate([fold.evidence[name] for fold in folds]) for name in SET_PRIOR}
    return Calibration.fit(evidence, np.concatenate(right), SET_PRIOR)


def _threshold(chances: np.ndarray, truth: np.ndarray) -> float:
    """Half of the micro-F1: a label that is likelier than that raises the F1 to be expected."""
    chosen = SetVerdicts(chances, EVEN_CHANCE).chosen()
    f1 = 2 * (chosen & truth).sum() / max(chosen.sum() + truth.sum(), 1)
    return round(max(float(f1) / 2, LEAST_THRESHOLD), DECIMALS)
