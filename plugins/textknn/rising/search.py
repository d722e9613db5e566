"""From a sample to its rising words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from textknn.newwords.characters import LATIN, has_flag
from textknn.newwords.masking import BLANKED
from textknn.rising import wholes
from textknn.rising.candidates import candidates
from textknn.rising.chance import LEAST_FAMILIES, LEAST_RATIO, Volume
from textknn.rising.copies import are_original, find_copies
from textknn.rising.counting import (
    PERIOD,
    Occurrences,
    family_counts,
    gathered,
    matcher_of,
    occurrences,
)
from textknn.rising.sample import Sample
from textknn.rising.spelling import Spellings, can_be_topic
from textknn.rising.stories import stories
from textknn.rising.tokens import Tokens
from textknn.text.codes import text_of
from textknn.text.lexicon import Matcher

# More text has more words that could rise by chance, though not in proportion (Heaps' law).
# A plain word's surprise must reach HEAPS_EXPONENT * ln(characters) + MARGIN.
HEAPS_EXPONENT, MARGIN = 0.7, 1.8
# A name needs this much less, since names are far fewer.
NAME_ALLOWANCE = 3.5
# Strings that miss by this much are still looked at, as one may be the whole of a fragment.
NEAR_MISS = 2.0
# In this share of its uses, a word must start and end where tokens do.
ALIGNED_SHARE = 0.5
# Of up to this many of the families that have a word, this share must add to the others.
POOLED_FAMILIES, ORIGINAL_SHARE = 30, 1 / 3
POOLED_MEMBERS = 8  # Of each family.
MOST_SHORTLISTED, MOST_WHOLE_WORDS = 4000, 600
MOST_WORDS_OF_A_STORY = 6


class Rise(NamedTuple):
    word: str
    """Folded."""
    story: int
    """From 1, for the best."""
    score: float
    texts: np.ndarray
    """The sample's texts that have it in the period, the first of each family."""


@dataclass(frozen=True)
class _Period:
    """The period's sampled texts."""

    codes: np.ndarray
    offsets: np.ndarray
    families: np.ndarray

    def find(self, words: Sequence[str]) -> Occurrences:
        return occurrences(matcher_of(words), self.codes, self.offsets)

    def uses(self, words: Sequence[str]) -> np.ndarray:
        """How often each string is used. The texts of a family share one vote."""
        found = self.find(words)
        votes = 1 / np.bincount(self.families)[self.families]
        return np.bincount(found.words, votes[found.texts], len(words))

    def first_of_each_family(self, texts: np.ndarray) -> np.ndarray:
        _, firsts = np.unique(self.families[texts], return_index=True)
        return texts[firsts]

    def are_varied(self, texts: np.ndarray) -> bool:
        """Whether enough of these texts add to the families of those before them."""
        tried = texts[:: math.ceil(len(texts) / POOLED_FAMILIES)]
        pooled: list[int] = []
        places = []
        for text in tried:
            places.append(len(pooled))
            pooled += [text, *np.flatnonzero(self.families == self.families[text])[:POOLED_MEMBERS]]
        is_original = are_original(*gathered(self.codes, self.offsets, np.array(pooled, np.int64)))
        return is_original[places].sum() >= max(LEAST_FAMILIES, ORIGINAL_SHARE * len(tried))


class _Shortlist(NamedTuple):
    words: list[str]
    counts: np.ndarray
    spellings: Spellings
    is_significant: np.ndarray
    scores: np.ndarray


def rising_words(sample: Sample, most_stories: int) -> list[Rise]:
    """The word that leads each story, best first, and then each story's other words."""
    families, boilerplate = find_copies(sample.codes, sample.offsets, sample.first_in_period)
    # Blanking a part of a Latin run would leave a word that no text has.
    is_blanked = boilerplate & ~has_flag(sample.codes, LATIN)
    sample = replace(sample, codes=np.where(is_blanked, np.uint32(BLANKED), sample.codes))
    volume = Volume.of(sample, families)
    if not sample.first_in_period or not volume.to_before:
        return []
    period = _Period(*sample.of_period(), families[sample.first_in_period :])
    tokens = Tokens.of(period.codes, period.offsets)
    listed = _shortlist(sample, families, volume, period, tokens)
    found = period.find(listed.words).by_word(len(listed.words))
    ranked, scores = _whole_words(listed, found, period, tokens)

    texts = {word: period.first_of_each_family(found[word].texts) for word in ranked}
    grouped = stories(
        [word for word in ranked if period.are_varied(texts[word])],
        {word: set(period.families[own].tolist()) for word, own in texts.items()},
        listed.counts[:, PERIOD] - volume.to_before * listed.counts[:, :PERIOD].sum(axis=1),
        listed.spellings,
        len(np.unique(period.families)),
    )
    numbered = list(enumerate(grouped[:most_stories], 1))
    leaders = [(story, words[0]) for story, words in numbered]
    others = [(story, word) for story, words in numbered for word in words[1:MOST_WORDS_OF_A_STORY]]
    return [
        Rise(listed.words[word], story, scores[word], texts[word] + sample.first_in_period)
        for story, word in leaders + others
    ]


def _shortlist(
    sample: Sample, families: np.ndarray, volume: Volume, period: _Period, tokens: Tokens
) -> _Shortlist:
    """The candidates that rose by more than chance explains, or nearly."""
    needed = HEAPS_EXPONENT * math.log(volume.characters) + MARGIN
    least_surprise = needed - NAME_ALLOWANCE - NEAR_MISS
    least = math.ceil(ALIGNED_SHARE * volume.least_families(needed - NAME_ALLOWANCE))
    starts, stops = candidates(period.codes, period.offsets, tokens, period.families, least)
    strings, nodes = Matcher.of(period.codes, starts, stops)
    nodes, once = np.unique(nodes, return_index=True)
    counts = family_counts(Matcher(strings, nodes), sample, families)

    surprise = np.where(volume.has_risen(counts), volume.surprise(counts), -np.inf)
    best = np.argsort(-surprise, kind="stable")[:MOST_SHORTLISTED]
    spelt = {
        row: text_of(period.codes[starts[once[row]] : stops[once[row]]])
        for row in best[surprise[best] >= least_surprise].tolist()
    }
    rows = [row for row, word in spelt.items() if can_be_topic(word)]
    words = [spelt[row] for row in rows]
    spellings = Spellings.of(words)
    allowance = NAME_ALLOWANCE * spellings.likeness
    return _Shortlist(
        words,
        counts[rows],
        spellings,
        is_significant=surprise[rows] + allowance >= needed,
        # Set against a doubling, a sharp rise of a rare word beats a slight one of a common word.
        scores=volume.surprise(counts[rows], LEAST_RATIO) + allowance,
    )


def _whole_words(
    listed: _Shortlist, found: list[Occurrences], period: _Period, tokens: Tokens
) -> tuple[list[int], np.ndarray]:
    """The significant words, best first, without fragments, and the score of each listed string.

    A whole has the standing of its fragments, and a name that of its contexts.
    """
    words, scores = listed.words, listed.scores.copy()
    is_edge = tokens.edges()
    aligned = np.array([np.mean(is_edge[uses.starts] & is_edge[uses.stops]) for uses in found])
    is_significant = listed.is_significant & (aligned >= ALIGNED_SHARE)

    fragments = wholes.fragments(words, listed.spellings.is_name, period.uses)
    for part in sorted(fragments, key=lambda part: len(words[part])):
        is_significant[fragments[part]] |= is_significant[part]
    is_significant[list(fragments)] = False

    sure_names = np.flatnonzero(listed.spellings.is_sure_name).tolist()
    names = [name for name in sure_names if name not in fragments]
    contexts = wholes.contexts(words, names, found, listed.counts[:, PERIOD], len(period.codes))
    for context, name in contexts:
        if is_significant[context]:
            is_significant[context], is_significant[name] = False, True
            scores[name] = max(scores[name], scores[context])

    whole = np.flatnonzero(is_significant).tolist()
    ranked = sorted(whole, key=lambda word: (-scores[word], words[word]))
    apart = wholes.without_overlaps(ranked, words, found, len(period.codes))
    return list(islice(apart, MOST_WHOLE_WORDS)), scores
