"""The relatedness metric: more weight for words that often share a paragraph with the others."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from textknn.features.relatedness import affinity, related_words
from textknn.features.rows import Rows
from textknn.features.weighting import scaled
from textknn.knn.metric import Metric, TrainingSet


@dataclass(frozen=True)
class Relatedness(Metric):
    """w(i, d) = tf * idf * (1 + rho * a(i, d))"""

    name = "relatedness"

    offsets: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    """The three arrays of `related`."""
    rho: float

    @classmethod
    def fit(cls, training: TrainingSet, chosen: np.ndarray) -> Self:
        settings = training.settings
        related = related_words(training.paragraphs(), training.width, settings.min_paragraphs)
        return cls(*related, settings.rho)

    @property
    def related(self) -> Rows:
        """For each word, how strongly it is related to those that it is most related to."""
        return Rows(self.offsets, self.columns, self.values)

    def embed(self, weighted: Rows) -> Rows:
        return scaled(weighted, 1 + self.rho * affinity(weighted, self.related))
