"""Which texts an approximate index keeps, where there are more than it may hold.

The SVM speaks for the texts that it labels rightly by a clear lead, so those go first. So do the
texts of large classes. Among equals a text's hash decides, which the order of the rows cannot sway.
"""

from typing import NamedTuple

import numpy as np

from textknn.features.rows import Rows
from textknn.knn.folds import DRAW_SHIFT, draws
from textknn.knn.label_sets import membership
from textknn.knn.metric import Metric

MOST_INDEXED = 200_000
# A text that the SVM gets right is this many times less likely to be kept.
EASY_FACTOR = 8
# Its own classes' decisions must then be above all others by this much.
EASY_LEAD = 0.5


class Subset(NamedTuple):
    metric: Metric
    sets: Rows
    """The classes of each label."""
    class_sizes: np.ndarray

    def dispensability(self, hashes: np.ndarray, labels: np.ndarray, weighted: Rows) -> np.ndarray:
        """A number for each text, given its TF-IDF row. The index keeps the lowest."""
        scores = self.metric.class_scores(weighted)
        assert scores is not None
        own = membership(self.sets, labels, len(self.class_sizes))
        least_own = np.where(own, scores.decisions, np.inf).min(axis=1)
        best_other = np.where(own, -np.inf, scores.decisions).max(axis=1)
        ease = np.where(least_own - best_other >= EASY_LEAD, EASY_FACTOR, 1)
        smallest_class = np.where(own, self.class_sizes, np.inf).min(axis=1)
        return np.asarray(draws(hashes, DRAW_SHIFT) * ease * np.sqrt(smallest_class))


def kept(dispensability: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    """The places of the MOST_INDEXED texts to keep, in ascending order."""
    return np.sort(np.lexsort((hashes, dispensability))[:MOST_INDEXED])
