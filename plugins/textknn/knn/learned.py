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


@dataclass(frozen=True)
class Learned(Metric):
    """A text keeps its heaviest terms, and neighbours of the SVM's likely classes get a bonus."""

    name = "learned"
    idf_power = 0.7
    learns_from_labels = True

    coefficients: np.ndarray
    """The SVM's, term by class."""
    biases: np.ndarray
    scale: np.ndarray
    """Each term's factor: the square root of the norm of its coefficients."""
    terms_kept: int
    bonus_steepness: float
    bonus_weight: float

    @classmethod
    def fit(cls, training: TrainingSet, chosen: np.ndarray) -> Self:
        if training.unlabelled is None:
            rows, labels = training.examples.rows, training.examples.labels
            coefficients, biases = fit_svm(
                rows, labels, chosen, training.width, training.classes, training.sets
            )
        else:
            coefficients, biases = self_trained_svm(training, training.unlabelled, chosen)
        squared_norms = np.einsum("tc,tc->t", coefficients, coefficients)
        scale = np.maximum(squared_norms**0.25, np.float32(LEAST_SCALE))
        return cls(coefficients, biases, scale, TERMS_KEPT, BONUS_STEEPNESS, BONUS_WEIGHT)

    def embed(self, weighted: Rows) -> Rows:
        vectors = heaviest(weighted, self.scale, self.terms_kept)
        normalise(vectors)
        return vectors

    def class_scores(self, weighted: Rows) -> ClassScores:
        decisions = weighted.dot(self.coefficients) + self.biases
        return ClassScores.of(decisions, self.bonus_steepness, self.bonus_weight)

    def term_scores(self) -> np.ndarray:
        return self.coefficients
