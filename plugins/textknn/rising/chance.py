"""How surprising a rise is.

If nothing has changed, each text that has a word falls in the period by chance, at the period's
share of all the text. A rise's surprise is -ln of the chance of at least as many as did.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from textknn.compiled import kernel
from textknn.rising.counting import LATEST, OLDER, PERIOD, sides_of
from textknn.rising.sample import Sample

LEAST_FAMILIES = 4
# A word's rate must be this many times that of the time before, and that of its latest part.
LEAST_RATIO = 2.0
# A sum of probabilities ends at a term that is this small a part of it.
NEGLIGIBLE = 1e-12


class Volume(NamedTuple):
    """How much text the period has, for each unit of the time before and of its latest part."""

    to_before: float
    to_latest: float
    characters: int
    """Of both."""

    @classmethod
    def of(cls, sample: Sample, families: np.ndarray) -> Self:
        """Copies are left out. Texts or characters are counted, whichever grew more."""
        is_original = families == np.arange(len(families))
        sides, lengths = sides_of(sample)[is_original], np.diff(sample.offsets)[is_original]
        sizes = np.array([np.bincount(sides, weights, PERIOD + 1) for weights in (None, lengths)])
        to_before = sizes[:, PERIOD] / np.maximum(sizes[:, OLDER] + sizes[:, LATEST], 1)
        to_latest = sizes[:, PERIOD] / np.maximum(sizes[:, LATEST], 1)
        return cls(to_before.max(), to_latest.max(), int(lengths.sum()))

    def surprise(self, counts: np.ndarray, ratio: float = 1.0) -> np.ndarray:
        """For each row of counts, if the period's true rate were `ratio` times the earlier one."""
        odds = ratio * self.to_before
        return _surprise(counts[:, PERIOD].copy(), counts.sum(axis=1), odds / (1 + odds))

    def has_risen(self, counts: np.ndarray) -> np.ndarray:
        """Whether each row of counts shows a rise that matters, be it chance or not."""
        before = counts[:, OLDER] + counts[:, LATEST]
        expected = np.maximum(before * self.to_before, counts[:, LATEST] * self.to_latest)
        return counts[:, PERIOD] >= np.maximum(LEAST_RATIO * expected, LEAST_FAMILIES)

    def least_families(self, surprise: float) -> int:
        """How many families a word that was never seen before needs to be so surprising."""
        return max(LEAST_FAMILIES, math.ceil(surprise / math.log1p(1 / self.to_before)))


@kernel
def _surprise(hits: np.ndarray, trials: np.ndarray, chance: float) -> np.ndarray:
    """-ln P(X >= hits), where X is binomial. It is 0 for no more hits than are expected."""
    surprise = np.zeros(len(hits))
    for row in range(len(hits)):
        k, n = hits[row], trials[row]
        if k <= n * chance:
            continue
        ways = math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
        log_exactly = ways + k * math.log(chance) + (n - k) * math.log1p(-chance)
        # The tail, in units of its first term.
        tail = term = 1.0
        while k < n and term > NEGLIGIBLE * tail:
            term *= (n - k) / (k + 1) * chance / (1 - chance)
            tail += term
            k += 1
        surprise[row] = -log_exactly - math.log(tail)
    return surprise
