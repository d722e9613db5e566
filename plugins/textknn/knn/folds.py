"""Which examples are answered in validation, and which are hidden from the voter meanwhile."""

import math
from typing import NamedTuple

import numpy as np

from textknn.features.rows import Rows
from textknn.features.weighting import Vocabulary
from textknn.knn.examples import Examples
from textknn.text.near_duplicates import groups_of_sets

FOLDS = 5
VALIDATION_LEAST, VALIDATION_MOST = 1500, 2000
# A group with more of a label's texts than this is a template that new texts will follow too.
LARGEST_GROUP_SHARE = 0.5
# Which bits of a text's hash give its draw, and its jitter. The held-out fifth is by all of them.
DRAW_SHIFT, JITTER_SHIFT, BITS = 0, 48, 16


class Fold(NamedTuple):
    """Both parts are the numbers of examples."""

    asked: np.ndarray
    held: np.ndarray
    """The asked examples and their near-duplicates."""


def validation_folds(
    examples: Examples, vocabulary: Vocabulary, sets: Rows | None = None
) -> list[Fold]:
    """Folds that each ask a fifth of the groups of near-duplicates, or VALIDATION_MOST of them.

    One text is asked of a group, so that copies count once. There are as many folds as it takes
    to ask VALIDATION_LEAST texts, or all. A few more examples change the folds only a little.
    """
    groups = _near_duplicates(examples, vocabulary, sets)
    by_draw = np.lexsort((examples.hashes, draws(examples.hashes, DRAW_SHIFT)))
    delegates = by_draw[np.unique(groups[by_draw], return_index=True)[1]]
    hashes, labels = examples.hashes[delegates], examples.labels[delegates]
    # The jitter spreads the labels that have a single text over all folds.
    places = ranks_in_label(hashes, labels) + draws(hashes, JITTER_SHIFT)
    queue = delegates[np.lexsort((hashes, places / np.bincount(labels)[labels]))]
    size = min(VALIDATION_MOST, math.ceil(len(queue) / FOLDS))
    starts = range(0, min(len(queue), VALIDATION_LEAST), size)
    asked = [np.sort(queue[start : start + size]) for start in starts]
    return [Fold(part, np.flatnonzero(np.isin(groups, groups[part]))) for part in asked]


def ranks_in_label(hashes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each text's place, from 0, in a random order of its label's texts. Folds ask the first."""
    order = np.lexsort((hashes, draws(hashes, DRAW_SHIFT), labels))
    ranks = np.empty(len(order), np.int64)
    ranks[order] = np.arange(len(order)) - np.searchsorted(labels[order], labels[order])
    return ranks


def draws(hashes: np.ndarray, shift: int) -> np.ndarray:
    """A number from 0 to 1 for each text."""
    return (hashes >> shift) % 2**BITS / 2**BITS


def _near_duplicates(examples: Examples, vocabulary: Vocabulary, sets: Rows | None) -> np.ndarray:
    """A group number for each example. Those that share most of their rarer terms are a group."""
    rows, labels = examples.rows, examples.labels
    groups = groups_of_sets(rows.offsets, rows.columns, vocabulary.terms.keys())
    sizes = np.bincount(labels)[labels]
    if sets is not None:
        # A rare set of common classes is no small class, so its copies are no template.
        own = sets.take(labels)
        sizes = np.minimum.reduceat(np.bincount(own.columns)[own.columns], own.offsets[:-1])
    is_template = np.bincount(groups)[groups] > LARGEST_GROUP_SHARE * sizes
    alone = len(groups) + np.arange(len(groups))
    return np.where(is_template, alone, groups)
