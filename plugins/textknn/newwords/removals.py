"""The strings that jieba's HMM joins wrongly, which a dictionary removes with the frequency 0."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from textknn.newwords.characters import FUNCTION, NUMERAL, has_flag
from textknn.newwords.cutoff import RARE_NAME_USES, Bars, Odds, are_removed
from textknn.newwords.grams import last_characters, lengths_of, to_words
from textknn.newwords.network import sigmoid
from textknn.newwords.usage import Features
from textknn.text import lexicon
from textknn.text.codes import codes_of, decode_strings
from textknn.text.folding import fold

MOST_REMOVALS = 20_000
# Masking does not see a phone or ID number that is spelled out in these.
DIGITS = "〇零幺一二三四五六七八九"
MOST_DIGITS = 2
# What ends the name of a place. In a shorter join it is mostly a word of its own: 该村.
PLACE_ENDINGS = "县镇乡村庄屯寨路街巷桥苑"
SHORTEST_PLACE = 3
JOINS = pa.schema(
    [
        ("word", pa.string()),
        ("rule", pa.string()),
        ("count", pa.int64()),
        *((name, pa.float64()) for name in ("cohesion", "left_entropy", "right_entropy", "score")),
    ]
)


def wrong_joins(grams: np.ndarray, features: Features, odds: Odds, bars: Bars) -> pa.Table:
    """The unknown candidates that the cut-off removes, as JOINS, the most often joined first."""
    rows = np.flatnonzero(are_removed(features, odds, bars))
    is_rare_place = _are_spelled_as_places(grams[rows]) & (features["uses"][rows] <= RARE_NAME_USES)
    rows = rows[~is_rare_place & ~_are_spelled_numbers(grams[rows])]
    log_odds = odds.wrong_join
    rows = rows[np.lexsort((*grams[rows].T[::-1], -log_odds[rows], -features["joins"][rows]))]
    rows = rows[:MOST_REMOVALS]
    rules = {
        "function word": has_flag(grams[rows], FUNCTION).any(axis=1),
        "number": has_flag(grams[rows], NUMERAL).any(axis=1),
    }
    columns = {
        "word": to_words(grams[rows]),
        "rule": np.select(list(rules.values()), list(rules), "separate words"),
        "count": features["joins"][rows].astype(np.int64),
        "score": sigmoid(log_odds[rows]),
    }
    measures = {name: features[name][rows] for name in JOINS.names if name not in columns}
    return pa.table(columns | measures, schema=JOINS)


def _are_spelled_as_places(grams: np.ndarray) -> np.ndarray:
    """Whether each join could be the name of a place, by its spelling alone: 那务镇."""
    has_ending = np.isin(fold(last_characters(grams)), codes_of(PLACE_ENDINGS))
    return has_ending & (lengths_of(grams) >= SHORTEST_PLACE)


def _are_spelled_numbers(grams: np.ndarray) -> np.ndarray:
    """Whether each join is all digits, or has enough to be a piece of a personal number."""
    digits = np.isin(fold(grams.ravel()), codes_of(DIGITS)).reshape(grams.shape).sum(axis=1)
    return (digits == lengths_of(grams)) | (digits > MOST_DIGITS)


def apart_from(joins: pa.Table, new_words: Sequence[str]) -> pa.Table:
    """The joins that neither hold a new word nor are part of one, in any spelling.

    The new word takes their place in the text, so the HMM no longer gets to make them.
    """
    joined = joins["word"].to_pylist()
    holding, _ = _nested(joined, new_words)
    _, held = _nested(new_words, joined)
    return joins.filter(~holding & ~held)


def _nested(outer: Sequence[str], inner: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Which outer strings hold an inner one, and which inner ones are held. Both are folded."""
    codes, offsets = decode_strings(inner)
    matcher = lexicon.Matcher.of(fold(codes), offsets[:-1], offsets[1:])
    codes, offsets = decode_strings(outer)
    found = matcher.find(fold(codes), offsets)
    holding = np.bincount(found[:, lexicon.TEXT], minlength=len(outer)) > 0
    return holding, np.isin(matcher.nodes, found[:, lexicon.NODE])
