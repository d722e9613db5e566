"""From ranked candidates to the shortlist worth counting, and from its counts to the words.

A verdict is the name of the rule that drops a candidate, or PASSES.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textknn.newwords import rules
from textknn.newwords.characters import HAN, MAX_LENGTH, can_be_in_word, has_flag
from textknn.newwords.grams import from_words, to_words, whole_spans
from textknn.newwords.ranking import Ranked
from textknn.newwords.rules import PASSES
from textknn.newwords.statistics import Statistics
from textknn.settings.discovery import DiscoverySettings
from textknn.text.codes import codes_of
from textknn.text.folding import fold
from textknn.text.segmenter import Segmenter

# This many of the best are counted even if they miss the cut-off, so that people can see why.
NEAR_MISSES = 2000
# With `top`, this many more are counted for each word that is wanted, as the rules will drop some.
COUNTED_PER_WANTED = 2


class Listed(NamedTuple):
    """The shortlist: candidates best first, and then the other words that were asked about."""

    ranked: Ranked
    words: list[str]
    verdicts: np.ndarray
    """By the rules of spelling."""
    only_asked: np.ndarray
    """Such a word is counted and judged, but has no say in the result."""


def is_candidate(word: str) -> bool:
    """Whether a word has the length and the characters of a candidate."""
    codes = codes_of(word)
    is_spelled_so = can_be_in_word(codes).all() and has_flag(codes, HAN).any()
    return 2 <= len(word) <= MAX_LENGTH and bool(is_spelled_so)


def shortlisted(
    ranked: Ranked, top: int | None, ask: Sequence[str], dictionary: Segmenter
) -> Listed:
    """The safe candidates, the best of the rest, and the words in `ask`."""
    # Best first, and equal scores in order of spelling.
    ranked = ranked.take(np.lexsort((*ranked.grams.T[::-1], -ranked.score)))
    is_near = np.arange(len(ranked.score)) < NEAR_MISSES + COUNTED_PER_WANTED * (top or 0)
    best = ranked.take(ranked.safe | is_near)
    asked = _unsafe(sorted(set(filter(is_candidate, ask)) - set(to_words(best.grams))), ranked)
    listed = Ranked(*map(np.concatenate, zip(best, asked, strict=True)))

    words = to_words(listed.grams)
    codes, starts, stops = whole_spans(listed.grams)
    known = dictionary.frequencies(fold(codes), starts, stops) > 0
    only_asked = np.arange(len(words)) >= len(best.grams)
    return Listed(listed, words, rules.by_spelling(words, known), only_asked)


def judged(
    listed: Listed, statistics: Statistics, settings: DiscoverySettings, min_count: int
) -> np.ndarray:
    """Each candidate's final verdict. Those that pass are the new words."""
    ranked, words, verdicts, only_asked = listed
    by_counts = rules.by_counts(words, statistics, min_count, settings.min_freedom)
    verdicts = _first_failure(verdicts, by_counts)

    rivals = ranked.likely & (verdicts == PASSES)
    by_nesting = rules.by_nesting(words, statistics, rivals, ranked.plausible)
    # A fragment has little freedom too, but the longer word is the better explanation.
    verdicts[(verdicts == "freedom") & (by_nesting == "fragment")] = PASSES
    verdicts = _first_failure(verdicts, by_nesting)

    if settings.ranking == "thresholds":
        verdicts = _first_failure(verdicts, np.where(ranked.safe, PASSES, "cohesion"))
    elif settings.top is None:
        verdicts = _first_failure(verdicts, np.where(ranked.safe, PASSES, "cut-off"))
    place = np.cumsum(verdicts == PASSES)
    is_beyond = only_asked | (place > (settings.top or len(words)))
    return _first_failure(verdicts, np.where(is_beyond, "top", PASSES))


def _unsafe(words: list[str], ranked: Ranked) -> Ranked:
    """Some words as candidates that miss the cut-off, each with its score in `ranked` or 0."""
    score_of = dict(zip(to_words(ranked.grams), ranked.score, strict=True)) if words else {}
    scores = np.array([score_of.get(word, 0.0) for word in words])
    return Ranked.without_network(from_words(words), scores, np.zeros(len(words), bool))


def _first_failure(earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
    """The earlier verdict where it drops a candidate, and otherwise the later one."""
    return np.where(earlier == PASSES, later, earlier)
