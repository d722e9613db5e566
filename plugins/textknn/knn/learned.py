"""The learned metric: terms scaled by how much a linear SVM relies on them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from textknn.features.rows import Rows
from textknn.features.weighting import heaviest, normalise
from textknn.knn.metric import ClassScores, Metric, TrainingSet
from textknn.knn.self_training import self_trained_svm
from textknn.knn.svm import fit_svm

TERMS_KEPT = 128
LEAST_SCALE = 0.05
BONUS_STEEPNESS, BONUS_WEIGHT = 3.0, 0.6
# Where a text has several labels, each rests on a few telling terms in a part of the text. So the
# SVM favours such terms more, and a long text's terms are diluted less by its other parts.
SET_RATIO_POWER, SET_LENGTH_POWER = 1.5, 0.3


@dataclass(frozen=True)
class Learned(Metric):
    """A text keeps its heaviest terms, and neighbours of the SVM's likely classes get a bonus."""

    name = "learned"
    idf_power = 0.7
    learns_from_labels = True
    approximate = True

    coefficients: np.ndarray
    """The SVM's, term by class."""
    biases: np.ndarray
    scale: np.ndarray
    """Each term's factor: the square root of the norm of its coefficients."""
    terms_kept: int
    bonus_steepness: float
    bonus_weight: float
    length_power: float = 0.0
    usual_length: float = 1.0
    """The SVM reads a row of n terms scaled by (n / usual_length) ** length_power."""

    @classmethod
    def fit(cls, training: TrainingSet, chosen: np.ndarray) -> Self:
        rows, labels = training.examples.rows, training.examples.labels
        ratio_power, length_power, usual_length = 1.0, 0.0, 1.0
        if training.sets is not None:
            ratio_power, length_power = SET_RATIO_POWER, SET_LENGTH_POWER
            usual_length = max(float(np.median(np.diff(rows.offsets))), 1.0)
        if training.unlabelled is None:
            rows = _lengthened(rows, usual_length, length_power)
            coefficients, biases = fit_svm(
                rows,
                labels,
                chosen,
                training.width,
                training.classes,
                training.sets,
                ratio_power,
                training.open_classes,
            )
        else:
            coefficients, biases = self_trained_svm(training, training.unlabelled, chosen)
        squared_norms = np.einsum("tc,tc->t", coefficients, coefficients)
        scale = np.maximum(squared_norms**0.25, np.float32(LEAST_SCALE))
        return cls(
            coefficients,
            biases,
            scale,
            TERMS_KEPT,
            BONUS_STEEPNESS,
            BONUS_WEIGHT,
            length_power,
            usual_length,
        )

    def embed(self, weighted: Rows) -> Rows:
        vectors = heaviest(weighted, self.scale, self.terms_kept)
        normalise(vectors)
        return vectors

    def class_scores(self, weighted: Rows) -> ClassScores:
        rows = _lengthened(weighted, self.usual_length, self.length_power)
        decisions = rows.dot(self.coefficients) + self.biases
        return ClassScores.of(decisions, self.bonus_steepness, self.bonus_weight)

    def term_scores(self) -> np.ndarray:
        return self.coefficients


def _lengthened(rows: Rows, usual_length: float, power: float) -> Rows:
    """Each row of n terms times (n / usual_length) ** power."""
    if not power:
        return rows
    lengths = np.diff(rows.offsets)
    factors = ((lengths / usual_length) ** power).astype(np.float32)
    return rows._replace(values=rows.values * np.repeat(factors, lengths))
