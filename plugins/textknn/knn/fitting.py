"""Fitting a voter, to all examples or to those outside a validation fold."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from textknn.features.rows import Rows
from textknn.features.weighting import normalise
from textknn.knn import shortlist, subset
from textknn.knn.centroids import grouped
from textknn.knn.examples import Examples
from textknn.knn.folds import Fold
from textknn.knn.label_sets import membership, singletons
from textknn.knn.methods import METRICS
from textknn.knn.metric import Metric, TrainingSet
from textknn.knn.search import Index
from textknn.knn.vote import Vote
from textknn.knn.voter import Voter, Votes
from textknn.settings.training import TrainSettings

Selector = Callable[[Examples], np.ndarray]
"""Says which terms would be selected from these examples alone."""


class Trial(NamedTuple):
    """The texts that a fold asks, answered by a voter that has not seen the fold."""

    voter: Voter
    queries: Examples
    votes: Votes

    @property
    def labels(self) -> np.ndarray:
        return self.queries.labels

    def narrowed(self, k: int) -> Votes:
        return self.voter.narrowed(self.votes, k)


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
    sets: Rows | None,
    approximate: bool,
) -> Voter:
    """A voter over embedded examples. Only an exact search of texts can take several parts."""
    vote, groups = Vote.of(str(settings.vote)), None
    if approximate:
        (examples,) = parts
        index = Index.of(examples, width, shard_rows=len(examples.hashes))
        index = replace(index, shortlisting=shortlist.SHORTLISTING)
        return Voter(metric, index, classes, vote, sets=sets)
    if settings.grouping != "none":
        (examples,) = parts
        centres, groups = grouped(examples, width, str(settings.grouping), settings.group_size)
        parts = [centres]
    index = functools.reduce(Index.extended, (Index.of(part, width) for part in parts))
    return Voter(metric, index, classes, vote, groups, sets)


@dataclass(frozen=True)
class Fitter:
    """Fits the metric to a training set, or to all but a fold of it to answer that fold."""

    training: TrainingSet
    documents: np.ndarray
    """The number of texts that have each term."""
    select: Selector | None
    """Set if the terms are selected by the labels, which each fold must then do for itself."""
    shared_metric: Metric | None
    """A metric that learns from no labels is fitted once, for the model and for every fold."""

    @classmethod
    def of(
        cls, training: TrainingSet, documents: np.ndarray, select: Selector | None = None
    ) -> Self:
        kind = metric_class(training.settings)
        shared = None if kind.learns_from_labels else kind.fit(training, np.arange(0))
        return cls(training, documents, select, shared)

    @property
    def is_approximate(self) -> bool:
        """Whether the folds and the model are searched by shortlists."""
        settings, texts = self.training.settings, len(self.training.examples.hashes)
        may_be = metric_class(settings).approximate and settings.grouping == "none"
        return may_be and texts > shortlist.MOST_SEARCHED_EXACTLY

    def metric(self, chosen: np.ndarray) -> Metric:
        """The metric that has seen the labels of the `chosen` examples."""
        return self.shared_metric or metric_class(self.training.settings).fit(self.training, chosen)

    def trial(self, fold: Fold, k: int) -> Trial:
        """Let k of the examples outside a fold vote on each text that it asks."""
        training = self.training
        chosen = np.delete(np.arange(len(training.examples.hashes)), fold.held)
        if self.select:
            selected = self.select(training.examples.take(chosen))
            training = replace(training, examples=_only(training.examples, selected))
        metric = replace(self, training=training).metric(chosen)
        settings, approximate = training.settings, self.is_approximate
        if approximate and len(chosen) > subset.MOST_INDEXED:
            chosen = _indexed(training, metric, chosen)
        others = embedded(metric, training.examples).take(chosen)
        voter = fit_voter(
            settings, metric, [others], training.width, training.classes, training.sets, approximate
        )
        queries = _only(training.examples.take(fold.asked), self._known_without(fold))
        votes = voter.votes(queries.rows, k)
        if training.open_classes is not None:
            # An answer that goes deeper than the label is neither right nor wrong.
            is_open = membership(training.open_classes, queries.labels, training.classes)
            judged = np.flatnonzero(~is_open[np.arange(len(is_open)), votes.winners])
            queries, votes = queries.take(judged), votes.take(judged)
        return Trial(voter, queries, votes)

    def _known_without(self, fold: Fold) -> np.ndarray:
        """Whether each term would be in the vocabulary without the texts of a fold.

        A new text has none of the others, so it scores higher, and would get too high a confidence.
        """
        held_terms = self.training.examples.rows.take(fold.held).columns
        left = self.documents - np.bincount(held_terms, minlength=len(self.documents))
        return np.asarray(left >= self.documents.min())


def _indexed(training: TrainingSet, metric: Metric, chosen: np.ndarray) -> np.ndarray:
    """Those of the `chosen` examples that an index would keep."""
    hashes, _, labels, rows = training.examples
    sets = singletons(training.classes) if training.sets is None else training.sets
    sizes = np.bincount(sets.take(labels).columns, minlength=training.classes)
    dispensability = subset.Subset(metric, sets, sizes).dispensability(hashes, labels, rows)
    return chosen[subset.kept(dispensability[chosen], hashes[chosen])]


def _only(examples: Examples, terms: np.ndarray) -> Examples:
    """With only the terms where `terms` is True, and each row scaled to length 1 again."""
    rows = examples.rows.only(terms)
    normalise(rows)
    return examples._replace(rows=rows)
