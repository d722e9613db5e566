"""Which candidates are safe to add to a dictionary that nobody checks, and which to remove.

Two logistic regressions on the terms of `evidence` give a candidate's log odds of being a word,
and of being a wrong join: characters that are each a word, which jieba's HMM makes one token.
Their weights are in cutoff.tsv, which `benchmarks/fit_cutoff.py` writes.
"""

import functools
import math
from importlib.resources import files
from typing import NamedTuple, Self

import numpy as np

from textknn.newwords.characters import SHORT_LENGTH
from textknn.newwords.evidence import Shape, shapes_of, terms_of
from textknn.newwords.usage import Features, Floors

WEIGHTS_FILE = "cutoff.tsv"
# Its columns, after the term's name: a word's weights for each shape, then a wrong join's.
COLUMNS = (*(shape.name.lower() for shape in Shape), "wrong join")

# A word gains about as much word F1 at each right use as it loses at each wrong one.
SAFE_PROBABILITY = 0.5
# Standards of segmentation part most long terms, so the model is too strict with them.
SAFE_LONG_PROBABILITY = 0.3
# Fewer uses than this say too little about a word.
LEAST_USES = 3
# A join is removed only above these log odds, as splitting a word does more harm than F1 shows.
LEAST_LOG_ODDS = 0.5
# Up to this many uses, nothing tells a name such as 高飞 from two words, so it is left whole.
RARE_NAME_USES = 10
# A join that is used in no more than this share of its occurrences is part of longer words: 门庆.
FRAGMENT_WHOLE_SHARE = 0.1
# Characters that have this share of their uses in one join are no words of their own.
EXCLUSIVE_SHARE = 0.5
# The bars in a sample of a million characters, and the powers of its size with which they grow.
ADDITION_BAR, ADDITION_GROWTH = 2.25, 1 / 3
REMOVAL_BAR, REMOVAL_GROWTH = 1.5, 0.4


class Odds(NamedTuple):
    """Log odds, with an element for each candidate."""

    word: np.ndarray
    wrong_join: np.ndarray


class Bars(NamedTuple):
    """How much an entry must change to be worth its line, in a sample of some size.

    The bars keep a large corpus's dictionary short. They rise smoothly, as a step would change
    much of the dictionary on the night when the corpus passed it.
    """

    addition: float
    """The least product of a word's uses and its probability."""
    removal: float
    """The least product of a wrong join's count and its log odds."""

    @classmethod
    def of(cls, characters: float) -> Self:
        """The bars for a sample of this many characters."""
        millions = characters / 1e6
        return cls(ADDITION_BAR * millions**ADDITION_GROWTH, REMOVAL_BAR * millions**REMOVAL_GROWTH)

    @property
    def floors(self) -> Floors:
        """The counts below which no candidate can clear the bars. Log odds have no upper limit."""
        return Floors(uses=max(math.ceil(self.addition), LEAST_USES), joins=1)


def odds_of(grams: np.ndarray, features: Features) -> Odds:
    """What the fitted model makes of each candidate."""
    shapes = shapes_of(features)
    word, wrong_join = np.zeros((2, len(grams)))
    for name, values in terms_of(grams, features):
        weights = _weights()[name]
        word += weights[shapes] * values
        wrong_join += weights[-1] * values
    return Odds(word, wrong_join)


def are_safe(features: Features, probability: np.ndarray, bars: Bars) -> np.ndarray:
    """Whether each candidate is probably a word, and is used enough to matter."""
    least = np.where(features["length"] > SHORT_LENGTH, SAFE_LONG_PROBABILITY, SAFE_PROBABILITY)
    return (probability >= least) & (features["uses"] * probability >= bars.addition)


def are_removed(features: Features, odds: Odds, bars: Bars) -> np.ndarray:
    """Whether each candidate is a wrong join that is sure enough, or frequent enough, to matter."""
    uses, log_odds = features["uses"], odds.wrong_join
    could_be_word = (odds.word > 0) | (features["least_share"] >= EXCLUSIVE_SHARE)
    is_spared = (features["frequency"] > 0) | (features["whole_share"] <= FRAGMENT_WHOLE_SHARE)
    is_spared |= could_be_word & (uses >= LEAST_USES)
    is_spared |= features["spelled_as_name"] & (uses <= RARE_NAME_USES)
    matters = features["joins"] * log_odds >= bars.removal
    return (log_odds > LEAST_LOG_ODDS) & matters & ~is_spared


@functools.cache
def _weights() -> dict[str, np.ndarray]:
    """Each term's row of weights, in the order of COLUMNS."""
    lines = (files(__package__) / WEIGHTS_FILE).read_text("utf-8").splitlines()
    _header, *rows = (line.split("\t") for line in lines if not line.startswith("#"))
    return {name.strip(): np.array(weights, float) for name, *weights in rows}
