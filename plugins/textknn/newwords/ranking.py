"""Scores for candidates: how much each looks like the words that the dictionary knows."""

from typing import NamedTuple, Self

import numpy as np

from textknn.newwords.cutoff import SAFE_PROBABILITY, Bars, are_safe
from textknn.newwords.network import out_of_fold, sigmoid
from textknn.newwords.usage import FRAGMENT_FREEDOM, Features

# The network needs this many known candidates, and as many unknown ones, to learn from.
LEAST_EXAMPLES = 500
# A word used this often scores half its probability, since a rarer word changes less text.
HALF_SCORE_USES = 20
# The plain score grows with this power of the count, so that cohesion matters more.
COUNT_EXPONENT = 0.25

# In training, a candidate weighs as much as its uses, up to this many.
MOST_WEIGHT = 20
# A fragment teaches little, and keeps this much of its weight.
FRAGMENT_WEIGHT = 0.1

# The network's probability is mixed with the cut-off's, whose part grows with the uses to go by.
MOST_FITTED_PART, HALF_PART_USES = 0.7, 150
# The network likes frequent phrases, as jieba lists their like. It alone can give only this score.
MOST_UNCONFIRMED_SCORE = 0.35
# The probability at which a candidate is `plausible`.
PLAUSIBLE_PROBABILITY = 0.3

# `frequency` is the label, and `joins` gives it away, as the HMM never gets to see a known word.
# Classes are no quantities.
NOT_INPUTS = ("frequency", "joins", "head_class", "tail_class")
# The features whose names end so are counts.
COUNT_ENDINGS = ("uses", "texts", "frequency", "siblings", "words")
# These keep the log of a share of 0, and the scaling of a constant feature, finite.
SHARE_FLOOR, DEVIATION_FLOOR = 1e-4, 1e-6


class Ranked(NamedTuple):
    """Candidates, and what a ranking makes of each."""

    grams: np.ndarray
    score: np.ndarray
    safe: np.ndarray
    """It passes the cut-off."""
    likely: np.ndarray
    """It is safe or probably a word, so it can displace a candidate that it holds or is part of."""
    plausible: np.ndarray
    """It looks enough like a word to stay beside a shorter word that it holds."""

    @classmethod
    def without_network(cls, grams: np.ndarray, score: np.ndarray, safe: np.ndarray) -> Self:
        """With no probabilities to go by, only the safe are likely, and none is plausible."""
        return cls(grams, score, safe, likely=safe, plausible=np.zeros_like(safe))

    def take(self, rows: np.ndarray) -> "Ranked":
        """The candidates that an index or a mask selects."""
        return Ranked(*(column[rows] for column in self))


def plain_score(count: np.ndarray, scp: np.ndarray) -> np.ndarray:
    """The score where there is no network: frequency and cohesion, mainly cohesion."""
    return scp * count**COUNT_EXPONENT


def rank(
    grams: np.ndarray,
    features: Features,
    log_odds: np.ndarray,
    bars: Bars,
    share: float,
    beyond_cutoff: bool,
) -> Ranked:
    """The unknown candidates of a sample that holds `share` of the corpus.

    `log_odds` are the cut-off's. For a list that goes `beyond_cutoff`, a network that is trained on
    this corpus joins in, as it finds more of the words that the cut-off is unsure of.
    """
    known = features["frequency"] > 0
    uses = features["uses"].astype(float)
    fitted = sigmoid(log_odds)
    reach = uses / (uses + HALF_SCORE_USES * share)
    score = fitted * reach
    if beyond_cutoff and min(known.sum(), (~known).sum()) >= LEAST_EXAMPLES:
        part = MOST_FITTED_PART * uses / (uses + HALF_PART_USES)
        mixed = part * fitted + (1 - part) * _learned(features, known)
        score = np.minimum(mixed * reach, MOST_UNCONFIRMED_SCORE + score)
    safe = are_safe(features, fitted, bars)
    likely, plausible = safe | (fitted >= SAFE_PROBABILITY), fitted >= PLAUSIBLE_PROBABILITY
    return Ranked(grams, score, safe, likely, plausible).take(~known)


def _learned(features: Features, known: np.ndarray) -> np.ndarray:
    """The network's probability that each candidate is a known word."""
    weights = np.minimum(features["uses"].astype(float), MOST_WEIGHT)
    weights[features["freedom"] <= FRAGMENT_FREEDOM] *= FRAGMENT_WEIGHT
    return out_of_fold(_inputs(features), known, weights)


def _inputs(features: Features) -> np.ndarray:
    """The network's input: a row for each candidate, in columns of mean 0 and deviation 1."""
    columns = [
        (values - values.mean()) / (values.std() + DEVIATION_FLOOR)
        for name, feature in features.items()
        if name not in NOT_INPUTS
        for values in _rescaled(name, feature.astype(np.float32))
    ]
    return np.column_stack(columns)


def _rescaled(name: str, values: np.ndarray) -> list[np.ndarray]:
    """A feature as one or two columns, on scales where equal steps mean about the same."""
    if name.endswith("share"):
        return [np.sqrt(values), np.log(values + SHARE_FLOOR)]
    if name in ("scp", "cohesion"):
        return [np.log(values)]
    if name.endswith(COUNT_ENDINGS):
        return [np.log1p(values)]
    is_fraction = values.min() >= 0 and values.max() <= 1
    return [np.sqrt(values) if is_fraction else values]
