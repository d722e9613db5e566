"""What a metric is: the space in which a model finds neighbours."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np

from textknn.features.rows import Rows
from textknn.knn.examples import Examples
from textknn.settings.training import TrainSettings


@dataclass(frozen=True)
class TrainingSet:
    """What a metric may learn from."""

    settings: TrainSettings
    examples: Examples
    """The labelled texts' TF-IDF rows. Of a large corpus, a sample."""
    width: int
    """The number of terms in the vocabulary."""
    classes: int
    paragraphs: Callable[[], Rows]
    """Counts the terms of each paragraph of those texts, which reads them all again."""
    sets: Rows | None = None
    """The classes of each label, if a label is a set. See `knn.label_sets`."""
    unlabelled: Rows | None = None
    """The TF-IDF rows of unlabelled texts, if there are so few labels that they help."""
    open_classes: Rows | None = None
    """Those that each label leaves open, if some paths stop early. See `label_sets.left_open`."""


class ClassScores(NamedTuple):
    """What a metric makes of each query by itself. Each array is query by class."""

    decisions: np.ndarray
    """Higher for a likelier class."""
    preferences: np.ndarray
    """The decisions as positive numbers, with each row of length 1."""
    bonus: np.ndarray
    """What is added to the similarity of a neighbour of each class."""

    @property
    def leads(self) -> np.ndarray:
        """How far each query's best decision is above its second best."""
        second, first = np.sort(self.decisions, axis=1)[:, -2:].T
        return np.asarray(first - second)

    @classmethod
    def of(cls, decisions: np.ndarray, steepness: float, weight: float) -> "ClassScores":
        """The bonus is exp(steepness * decision), scaled to length `weight`."""
        powers = np.exp(steepness * (decisions - decisions.max(axis=1, keepdims=True)))
        preferences = powers / np.linalg.norm(powers, axis=1, keepdims=True)
        return cls(decisions, preferences, weight * preferences)


@dataclass(frozen=True)
class Metric(ABC):
    """A subclass is a frozen dataclass, and is listed in `knn.methods`.

    Its fields are saved with the model under their own names, and are arrays or JSON values. So
    `fit` copies into a field every constant that the other methods need.
    """

    name: ClassVar[str]
    """The value of the `weighting` setting that chooses it. Saved models hold this name."""
    idf_power: ClassVar[float] = 1.0
    """The idf in the rows that it is given is raised to this power."""
    learns_from_labels: ClassVar[bool] = False
    """If so, each validation fold fits a metric of its own, which has not seen the fold."""
    approximate: ClassVar[bool] = False
    """Whether a search may miss neighbours. Only a metric with `class_scores` can afford that."""

    @classmethod
    @abstractmethod
    def fit(cls, training: TrainingSet, chosen: np.ndarray) -> Self:
        """Learn from the training set, using the labels of the `chosen` examples only."""

    @abstractmethod
    def embed(self, weighted: Rows) -> Rows:
        """TF-IDF rows as vectors of length 1, whose dot product is the similarity."""

    def class_scores(self, weighted: Rows) -> ClassScores | None:
        """The scores of each class for TF-IDF rows, if the metric has a classifier of its own."""
        return None

    def term_scores(self) -> np.ndarray | None:
        """How much each term speaks for each class, term by class, if the metric knows."""
        return None


@dataclass(frozen=True)
class TfIdf(Metric):
    """The cosine of the TF-IDF rows as they are."""

    name = "tfidf"

    @classmethod
    def fit(cls, training: TrainingSet, chosen: np.ndarray) -> Self:
        return cls()

    def embed(self, weighted: Rows) -> Rows:
        return weighted
