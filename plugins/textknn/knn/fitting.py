"""Fitting a voter, and choosing k and the confidence on validation folds."""

import functools
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from textknn.features.rows import Rows
from textknn.features.weighting import Vocabulary, normalise
from textknn.knn.centroids import grouped
from textknn.knn.confidence import Calibration, Evidence, evidence
from textknn.knn.examples import Examples
from textknn.knn.methods import METRICS
from textknn.knn.metric import Metric, TrainingSet
from textknn.knn.search import Index
from textknn.knn.vote import Vote
from textknn.knn.voter import Voter
from textknn.settings.training import TrainSettings

# The first is the default, which another must beat by more than noise.
K_CHOICES = (10, 1, 3, 5, 15, 20, 30, 50)
STANDARD_ERRORS = 1.5
FOLDS = 5
VALIDATION_LEAST, VALIDATION_MOST = 1500, 2000


class Outcome(NamedTuple):
    """Whether each answer in a validation fold was right, and the evidence for it."""

    right: np.ndarray
    evidence: Evidence


@dataclass(frozen=True)
class Tuning:
    """What is chosen on the validation folds."""

    k: int
    calibration: Calibration
    validation_texts: int
    validation_accuracy: float | None
    set_threshold: float | None = None
    """With several labels to a text, the chance at which a class joins the best one."""


def metric_class(settings: TrainSettings) -> type[Metric]:
    return METRICS[str(settings.resolved().weighting)]


def embedded(metric: Metric, examples: Examples) -> Examples:
    return examples._replace(rows=metric.embed(examples.rows))


def fit_voter(
    settings: TrainSettings,
    metric: Metric,
    parts: Iterable[Examples],
    width: int,
    classes: int,
    sets: Rows | None = None,
) -> Voter:
    """A voter over embedded examples. To be grouped, they must all be in one part."""
    groups = None
    if settings.grouping != "none":
        (examples,) = parts
        centres, groups = grouped(examples, width, str(settings.grouping), settings.group_size)
        parts = [centres]
    index = functools.reduce(Index.extended, (Index.of(part, width) for part in parts))
    return Voter(metric, index, classes, Vote.of(str(settings.vote)), groups, sets)


@dataclass(frozen=True)
class Fitter:
    """Fits the metric to a training set, or to all but a fold of it to answer that fold."""

    training: TrainingSet
    vocabulary: Vocabulary
    shared_metric: Metric | None
    """A metric that learns from no labels is fitted once, for the model and for every fold."""

    @classmethod
    def of(cls, training: TrainingSet, vocabulary: Vocabulary) -> Self:
        kind = metric_class(training.settings)
        shared = None if kind.learns_from_labels else kind.fit(training, np.arange(0))
        return cls(training, vocabulary, shared)

    def metric(self, chosen: np.ndarray) -> Metric:
        """The metric that has seen the labels of the `chosen` examples."""
        return self.shared_metric or metric_class(self.training.settings).fit(self.training, chosen)

    def held_out(self, held: np.ndarray) -> tuple[Voter, Examples]:
        """A voter that has not seen the `held` examples, and those examples as new texts."""
        training = self.training
        chosen = np.delete(np.arange(len(training.examples.hashes)), held)
        metric = self.metric(chosen)
        others = embedded(metric, training.examples).take(chosen)
        voter = fit_voter(
            training.settings, metric, [others], training.width, training.classes, training.sets
        )
        return voter, self._as_unseen(training.examples.take(held))

    def validate(self, held: np.ndarray) -> dict[int, Outcome]:
        """Answer the `held` examples from the others, once for each k."""
        settings = self.training.settings
        voter, queries = self.held_out(held)
        ks = (settings.k,) if settings.k else K_CHOICES
        widest = voter.votes(queries.rows, max(ks))
        answered = widest.has_neighbour
        outcomes = {}
        for k in ks:
            votes = voter.narrowed(widest, k)
            right = votes.winners == queries.labels
            features = {name: values[answered] for name, values in evidence(votes).items()}
            outcomes[k] = Outcome(right[answered], features)
        return outcomes

    def _as_unseen(self, held: Examples) -> Examples:
        """Without the rarest terms, which these texts themselves got into the vocabulary.

        A new text has no such terms, so it scores higher, and its confidence would be too high.
        """
        idf = self.vocabulary.idf
        rows = held.rows.only(idf < idf.max())
        normalise(rows)
        return held._replace(rows=rows)


def validation_folds(size: int) -> list[np.ndarray]:
    """The examples that each fold holds out: every fifth, or fewer to stay in VALIDATION_MOST.

    They are sorted by class, so a fold is stratified. There are as many folds as it takes to
    validate on VALIDATION_LEAST examples, or on all.
    """
    step = min(size, max(FOLDS, math.ceil(size / VALIDATION_MOST)))
    folds = min(step, math.ceil(VALIDATION_LEAST * step / size))
    return [np.arange(fold, size, step) for fold in range(folds)]


def tune(folds: list[dict[int, Outcome]]) -> Tuning:
    """The most accurate k, counting only what it gains over the default beyond noise."""
    right = {k: np.concatenate([fold[k].right for fold in folds]) for k in folds[0]}
    right_by_default = next(iter(right.values()))

    def gain_beyond_noise(k: int) -> float:
        standard_error = math.sqrt((right[k] != right_by_default).sum())
        return right[k].sum() - right_by_default.sum() - STANDARD_ERRORS * standard_error

    k = max(right, key=gain_beyond_noise)
    features = {
        name: np.concatenate([fold[k].evidence[name] for fold in folds])
        for name in folds[0][k].evidence
    }
    texts = len(right[k])
    accuracy = float(right[k].mean()) if texts else None
    return Tuning(k, Calibration.fit(features, right[k]), texts, accuracy)
