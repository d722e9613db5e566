"""Choosing k and fitting the confidence on the answers of the validation folds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from pydantic import TypeAdapter

from textknn.knn.confidence import Calibration, evidence
from textknn.knn.fitting import Trial
from textknn.knn.junk import JunkFilter
from textknn.knn.novelty import Novelty
from textknn.settings.training import TrainSettings

# The first is the default, which another must beat by more than noise.
K_CHOICES = (10, 1, 3, 5, 15, 20, 30, 50)
STANDARD_ERRORS = 1.5
# With fewer validation answers, nothing can be said of what texts are usually like.
FEWEST_FOR_NOVELTY = 10


@dataclass(frozen=True)
class Tuning:
    """What is chosen on the validation folds."""

    k: int
    calibration: Calibration
    validation_texts: int
    validation_accuracy: float | None
    set_threshold: float | None = None
    """With several labels to a text, the chance at which a class joins the best one."""
    novelty: Novelty | None = None
    junk: JunkFilter | None = None
    kinship: Calibration | None = None
    """For single labels in levels: see `Tree.kinship`."""

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        """The inverse of `dataclasses.asdict`."""
        return TypeAdapter(cls).validate_python(stored)


def k_choices(settings: TrainSettings) -> Sequence[int]:
    """Under the sharp vote far neighbours hardly count, and a choice of k would follow noise."""
    if settings.k:
        return [settings.k]
    return K_CHOICES[:1] if settings.vote == "sharp" else K_CHOICES


def tune(trials: Sequence[Trial], choices: Sequence[int]) -> Tuning:
    """The best k, and the confidence of the answers that it gives."""
    answered = np.concatenate([trial.votes.has_neighbour for trial in trials])
    truth = np.concatenate([trial.labels for trial in trials])

    def are_right(k: int) -> np.ndarray:
        winners = np.concatenate([trial.narrowed(k).winners for trial in trials])
        return np.asarray(winners == truth)[answered]

    right_by_k = {k: are_right(k) for k in choices}
    k = best_k(right_by_k)
    right = right_by_k[k]
    parts = [evidence(trial.narrowed(k)) for trial in trials]
    found = {name: np.concatenate([part[name] for part in parts])[answered] for name in parts[0]}
    calibration = Calibration.fit(found, right)
    accuracy = float(right.mean()) if len(right) else None
    novelty = Novelty.fit(found, right, calibration) if len(right) >= FEWEST_FOR_NOVELTY else None
    return Tuning(k, calibration, len(right), accuracy, novelty=novelty)


def best_k(right: dict[int, np.ndarray]) -> int:
    """The most accurate k, counting only what it gains over the first beyond noise."""
    right_by_default = next(iter(right.values()))
    return max(right, key=lambda k: gain_beyond_noise(right[k], right_by_default))


def gain_beyond_noise(right: np.ndarray, right_by_default: np.ndarray) -> float:
    """How many more of the same texts are right than by default, less what noise could give."""
    standard_error = math.sqrt((right != right_by_default).sum())
    return float(right.sum() - right_by_default.sum() - STANDARD_ERRORS * standard_error)
