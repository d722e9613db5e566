"""Answering the validation folds and tuning on them, beside the fit of the model itself."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from textknn.features.rows import Rows
from textknn.features.weighting import Vocabulary
from textknn.knn.fitting import Fitter, Trial
from textknn.knn.folds import validation_folds
from textknn.knn.junk import JunkFilter, Substance
from textknn.knn.levels import Tree, fit_kinship
from textknn.knn.set_fitting import SET_NEIGHBOURS, tune_sets
from textknn.knn.tuning import Tuning, gain_beyond_noise, k_choices, tune
from textknn.pipeline.sampling import Material
from textknn.pipeline.selection import candidate_features, selected_from
from textknn.threads import in_background, in_threads


class Validation(NamedTuple):
    tuning: Tuning
    trials: list[Trial]
    """Kept only for an encoder, since each holds a voter."""
    tune: Callable[[Sequence[Trial]], Tuning]
    """Tunes in the same way, and for the same k, on other answers to the same folds."""
    missed: np.ndarray
    """The hashes of the asked texts that did not get their label. Empty where labels are sets."""

    def beats(self, other: "Validation") -> bool:
        """Whether it misses fewer of the same texts than the other, by more than noise."""
        either = np.union1d(self.missed, other.missed)
        return gain_beyond_noise(~np.isin(either, self.missed), ~np.isin(either, other.missed)) > 0


def start_validation(
    material: Material, fitter: Fitter, vocabulary: Vocabulary
) -> Future[Validation]:
    """Start in another thread. `fitter` and `vocabulary` are the model's own."""
    if material.settings.selection != "df":
        fitter, vocabulary = _before_selection(material, vocabulary.size)
    tree = Tree.of(material.sample.classes.names) if material.kind.levels else None
    return in_background(partial(_validate, fitter, vocabulary, tree))


def _before_selection(material: Material, selected: int) -> tuple[Fitter, Vocabulary]:
    """A fitter that selects anew for each fold. The model's own terms have seen every label."""
    settings, classes = material.settings, material.sample.classes
    candidates = candidate_features(material.matrix, settings, classes)
    vocabulary = material.vocabulary(candidates)
    keys = vocabulary.terms.keys()
    select = partial(selected_from, keys=keys, count=selected, settings=settings, classes=classes)
    documents = candidates["documents"].to_numpy()
    return Fitter.of(material.training_set(vocabulary), documents, select), vocabulary


def _validate(fitter: Fitter, vocabulary: Vocabulary, tree: Tree | None) -> Validation:
    training = fitter.training
    several = training.sets is not None
    choices = [training.settings.k or SET_NEIGHBOURS] if several else k_choices(training.settings)
    folds = validation_folds(training.examples, vocabulary, training.sets)
    trials = list(in_threads(partial(fitter.trial, k=max(choices)), folds))
    asked = Rows.stacked([trial.queries.rows for trial in trials])
    junk = JunkFilter.fit(Substance.of(asked, vocabulary))

    def tuned(trials: Sequence[Trial], choices: Sequence[int]) -> Tuning:
        tuning = tune_sets(trials, choices[0]) if several else tune(trials, choices)
        return replace(tuning, junk=junk)

    tuning = tuned(trials, choices)
    if tree is not None and not several:
        tuning = replace(tuning, kinship=fit_kinship(tree, trials, tuning.k))
    kept = trials if training.settings.encoder else []
    missed = np.empty(0, np.int64) if several else _missed(trials, tuning.k)
    return Validation(tuning, kept, partial(tuned, choices=[tuning.k]), missed)


def _missed(trials: Sequence[Trial], k: int) -> np.ndarray:
    """The hashes of the asked texts that k neighbours answer wrongly, or not at all."""
    hashes = []
    for trial in trials:
        is_right = trial.votes.has_neighbour & (trial.narrowed(k).winners == trial.labels)
        hashes.append(trial.queries.hashes[~is_right])
    return np.concatenate(hashes)
