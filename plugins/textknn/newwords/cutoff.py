"""Which candidates are safe to add to a dictionary that nobody checks.

A wrong word spoils every place where it occurs, so the bar rises with the harm that a candidate's
shape can do. Its shape is how the dictionary cuts it. Two known words have no shape here, because
standards of segmentation keep nearly all such pairs apart.

The features are defined where they are computed, in `usage` and the two modules of features.
"""

import math
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from textknn.newwords.characters import FUNCTION, HAN, LATIN, NUMERAL, has_flag
from textknn.newwords.grams import last_characters
from textknn.newwords.usage import Features


class Shape(Enum):
    """How the dictionary cuts a candidate. A run of letters and digits counts as one character."""

    CHARACTERS = auto()  # Into lone characters: 常/峙/节. It is also one of the next two.
    CHINESE_CHARACTERS = auto()  # All of them Chinese.
    MIXED_CHARACTERS = auto()  # With a Latin run: 5G/网.
    SUFFIXED = auto()  # Into a word and a character: 预制/菜.
    PREFIXED = auto()  # Into a character and a word: 乔/大户.


class Bar(NamedTuple):
    """A candidate clears a bar if it has the shape, and reaches every value that the bar sets."""

    shape: Shape
    log_lift: float = -math.inf
    """The log of its uses over those that its pieces predict, less LIFT_PER_PIECE."""
    probability: float = 0
    """The network's probability that it is a word."""
    joined: float = 0
    """The share of its uses that jieba's HMM already joins into one token."""
    most_share: float = 0
    """Its share of the uses of its first or last piece, whichever share is higher."""
    least_share: float = 0
    """The lower of those two shares."""
    uses: int = 0


# For candidates that the network believes in.
PROBABLE_BARS = (
    # The HMM is a second opinion. Where it nearly always agrees, adding the word changes little.
    Bar(Shape.CHARACTERS, log_lift=4.5, probability=0.2, joined=0.85),
    # The HMM agrees more often than not.
    Bar(Shape.CHARACTERS, log_lift=6, probability=0.3, joined=0.5),
    # The network's opinion alone.
    Bar(Shape.CHARACTERS, log_lift=8, probability=0.6),
    # These two swallow a known word, so a mistake costs more.
    Bar(Shape.SUFFIXED, log_lift=8, probability=0.75),
    Bar(Shape.PREFIXED, log_lift=9, probability=0.7),
)

# A candidate with these shares of its pieces' uses is what the corpus mainly has those pieces for.
MOST_SHARE, LEAST_SHARE = 0.6, 0.25
# For candidates that the counts alone show to be words.
EVIDENT_BARS = (
    # Its pieces are used for little else. Swallowing a known word again takes more evidence.
    Bar(Shape.CHARACTERS, log_lift=6, most_share=MOST_SHARE, least_share=LEAST_SHARE),
    Bar(Shape.SUFFIXED, log_lift=10, most_share=MOST_SHARE, least_share=LEAST_SHARE),
    Bar(Shape.PREFIXED, log_lift=12, most_share=MOST_SHARE, least_share=LEAST_SHARE),
    # Its pieces have other uses, but it is far beyond chance.
    Bar(Shape.CHINESE_CHARACTERS, log_lift=10),
    # The dictionary has no frequencies for Latin runs, so their lift says nothing.
    Bar(Shape.MIXED_CHARACTERS, most_share=0.8, uses=10),
)
# Whatever its bar, an evident word is used this often, among neighbours that vary this much.
EVIDENT_USES, EVIDENT_FREEDOM = 5, 1.2

# A set phrase is used this often, among neighbours that vary this much.
PHRASE_USES, PHRASE_FREEDOM = 8, 1.5
# It takes nearly all the uses of one of its two words, and a good part of the other's.
PHRASE_MOST_SHARE, PHRASE_LEAST_SHARE = 0.9, 0.3

# Each piece past the second adds this much log lift to any stretch of text that is repeated.
LIFT_PER_PIECE = 4
# In text of rare characters everything has a high lift. Cohesion compares with the corpus itself.
LEAST_COHESION = 3
# As words of their own, jieba has surnames as rarer than this, and prefixes such as 副 as commoner.
MOST_PREFIX_FREQUENCY = 5000


def probable(grams: np.ndarray, features: Features, probability: np.ndarray) -> np.ndarray:
    """Like a known word, and far more frequent than the dictionary expects of its pieces."""
    return _clears_any(PROBABLE_BARS, grams, features, probability)


def evident(grams: np.ndarray, features: Features) -> np.ndarray:
    """Used so often, so freely and so exclusively that it is a word, however odd it looks."""
    return (
        (features["uses"] >= EVIDENT_USES)
        & (features["freedom"] >= EVIDENT_FREEDOM)
        & _clears_any(EVIDENT_BARS, grams, features, probability=np.zeros(len(grams)))
    )


def set_phrase(features: Features) -> np.ndarray:
    """Two known words, one of which a small corpus uses for nothing else."""
    return (
        (features["pieces"] == 2)
        & (np.minimum(features["head_length"], features["tail_length"]) > 1)
        & (features["uses"] >= PHRASE_USES)
        & (features["freedom"] >= PHRASE_FREEDOM)
        & (features["most_share"] >= PHRASE_MOST_SHARE)
        & (features["least_share"] >= PHRASE_LEAST_SHARE)
    )


def _clears_any(
    bars: tuple[Bar, ...], grams: np.ndarray, features: Features, probability: np.ndarray
) -> np.ndarray:
    """Whether each candidate clears at least one of the bars."""
    has_shape = _shapes(grams, features)
    log_lift = features["log_lift"] - LIFT_PER_PIECE * (features["pieces"] - 2)
    cleared = np.zeros(len(grams), bool)
    for bar in bars:
        cleared |= (
            has_shape[bar.shape]
            & (log_lift >= bar.log_lift)
            & (probability >= bar.probability)
            & (features["joined"] >= bar.joined)
            & (features["most_share"] >= bar.most_share)
            & (features["least_share"] >= bar.least_share)
            & (features["uses"] >= bar.uses)
        )
    return cleared


def _shapes(grams: np.ndarray, features: Features) -> dict[Shape, np.ndarray]:
    """Which candidates have each shape. A word with a particle or a number attached has none."""
    first, last = grams[:, 0], last_characters(grams)
    latin = has_flag(grams, LATIN)
    lone_head = (features["head_length"] == 1) | has_flag(first, LATIN)
    lone_tail = (features["tail_length"] == 1) | has_flag(last, LATIN)

    is_phrase = lone_head & has_flag(first, FUNCTION)
    is_phrase |= lone_tail & has_flag(last, FUNCTION | NUMERAL) & has_flag(last, HAN)
    # A Chinese numeral in the middle counts something, as in 切一刀.
    middle, is_followed = grams[:, 1:-1], grams[:, 2:] != 0
    is_phrase |= (has_flag(middle, NUMERAL) & has_flag(middle, HAN) & is_followed).any(axis=1)
    eligible = ~is_phrase & (features["cohesion"] >= LEAST_COHESION)

    continuing_a_run = (latin[:, 1:] & latin[:, :-1]).sum(axis=1)
    characters = eligible & (features["pieces"] == features["length"] - continuing_a_run)
    pair = eligible & (features["pieces"] == 2)
    rare_head = features["head_frequency"] < MOST_PREFIX_FREQUENCY
    return {
        Shape.CHARACTERS: characters,
        Shape.CHINESE_CHARACTERS: characters & ~latin.any(axis=1),
        Shape.MIXED_CHARACTERS: characters & latin.any(axis=1),
        Shape.SUFFIXED: pair & ~lone_head & lone_tail,
        Shape.PREFIXED: pair & lone_head & ~lone_tail & rare_head,
    }
