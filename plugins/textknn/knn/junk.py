"""Lowering the confidence in a text that says too little in the model's own words.

A row is scaled to length 1 however few known terms it has, so junk can score like a real text.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from textknn.features.rows import Rows
from textknn.features.weighting import Vocabulary

# This share of the validation texts may be below each of the two bounds.
SHARE_BELOW = 0.01
# However long the training texts are, a short sentence says enough.
ENOUGH_PHRASES = 10
# A near copy of a training text is no junk. Its factor is at least its similarity to this power.
COPY_POWER = 8


class Substance(NamedTuple):
    """How much each text says that the model knows."""

    phrases: np.ndarray
    """The number of its known words and pairs of Chinese characters."""
    phrase_share: np.ndarray
    """Their share of its known terms. Random characters and foreign text have few."""

    @classmethod
    def of(cls, weighted: Rows, vocabulary: Vocabulary) -> Self:
        phrases = weighted.tally(vocabulary.traits.phrases)
        return cls(phrases, phrases / np.maximum(np.diff(weighted.offsets), 1))


@dataclass(frozen=True)
class JunkFilter:
    """The least substance that the texts of a corpus usually have."""

    least_phrases: float
    least_phrase_share: float
    copy_power: float

    @classmethod
    def fit(cls, validation: Substance) -> Self:
        phrases, share = (float(np.quantile(values, SHARE_BELOW)) for values in validation)
        return cls(min(phrases, ENOUGH_PHRASES), share, COPY_POWER)

    def factors(self, texts: Substance, best_similarity: np.ndarray) -> np.ndarray:
        """What each confidence is multiplied by: 1, or less in step with what the text lacks."""
        factors = _reached(texts.phrases, self.least_phrases)
        factors = np.minimum(factors, _reached(texts.phrase_share, self.least_phrase_share) ** 2)
        return np.maximum(factors, np.minimum(best_similarity, 1) ** self.copy_power)


def _reached(values: np.ndarray, bound: float) -> np.ndarray:
    """The share of a bound that each value reaches."""
    return np.minimum(values / bound, 1) if bound else np.ones(len(values))
