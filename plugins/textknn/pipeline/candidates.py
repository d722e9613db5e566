"""The passes over a dataset of texts in which discovery's two rankings find their candidates."""

import math
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from textknn.engine.base import Dataset, empty, sliced
from textknn.newwords import growth, sample
from textknn.newwords.characters import SHORT_LENGTH
from textknn.newwords.cutoff import LEAST_USES, Bars, odds_of
from textknn.newwords.features import describe
from textknn.newwords.grams import from_words
from textknn.newwords.marking import marked
from textknn.newwords.ranking import Ranked, rank
from textknn.newwords.removals import JOINS, wrong_joins
from textknn.newwords.tally import COUNTS
from textknn.newwords.usage import Features
from textknn.settings.discovery import DiscoverySettings
from textknn.text.codes import decode
from textknn.text.segmenter import Segmenter

CHARACTERS = pa.schema([("characters", pa.int64())])
NEVER = 2**31  # A floor that no count in a sample reaches.


class Described(NamedTuple):
    """The candidates of a sample, with their features."""

    grams: np.ndarray
    features: Features
    bars: Bars
    min_uses: int
    """A candidate with fewer is there only because the HMM joins it."""
    share: float
    """The share of the corpus that the sample holds."""


def described_sample(
    texts: Dataset, settings: DiscoverySettings, dictionary: Segmenter
) -> Described:
    """Sample and segment the corpus, and describe the candidates that could clear the cut-off."""
    characters = sum(texts.map(_characters, CHARACTERS).collect()["characters"].to_pylist())
    share = sample.sampled_share(characters, settings.sample_characters)
    bars = Bars.of(characters * share)
    floors = bars.floors
    if settings.min_word_count:
        # The user's least count stands in for the bar.
        least = min(settings.min_word_count, LEAST_USES)
        floors = floors._replace(uses=max(least, math.ceil(settings.min_word_count * share)))
        bars = bars._replace(addition=0)
    if settings.top or not settings.remove_words:
        floors, bars = floors._replace(joins=NEVER), bars._replace(removal=math.inf)
    sentences = texts.map(sample.sample_sentences, sample.SENTENCES, share).collect()
    segmented = marked(sliced([sample.without_repeats(sentences)]), dictionary)
    del sentences
    return Described(*describe(segmented, dictionary, floors), bars, floors.uses, share)


def learned(described: Described, beyond_cutoff: bool) -> tuple[Ranked, pa.Table]:
    """The ranked candidates for a new word, and the wrong joins."""
    grams, features, bars, min_uses, share = described
    if not len(grams):
        return Ranked.without_network(grams, np.empty(0), np.empty(0, bool)), empty(JOINS)
    odds = odds_of(grams, features)
    rows = np.flatnonzero(features["uses"] >= min_uses)
    frequent = {name: column[rows] for name, column in features.items()}
    ranked = rank(grams[rows], frequent, odds.word[rows], bars, share, beyond_cutoff)
    return ranked, wrong_joins(grams, features, odds, bars)


def _characters(batch: pa.Table) -> pa.Table:
    """The total length of a batch's texts."""
    codes, _ = decode(batch["text"])
    return pa.table([[len(codes)]], schema=CHARACTERS)


def above_thresholds(texts: Dataset, min_count: int, min_cohesion: float) -> Ranked:
    """The n-grams that are frequent and cohesive enough. It takes one pass for each length."""
    singles = texts.map(growth.count_characters, COUNTS).sum_by("key").collect()
    characters = int(singles["count"].to_numpy().sum())
    levels = [growth.grown(from_words([""]), 1, growth.frequent(singles, min_count))]
    for length in range(2, SHORT_LENGTH + 1):
        shorter, _ = levels[-1]
        counts = texts.map(growth.count_longer, COUNTS, *growth.indexed(shorter)).sum_by("key")
        frequent = counts.map(growth.frequent, COUNTS, min_count).collect()
        levels.append(growth.grown(shorter, length, frequent))
    grams, totals = map(np.concatenate, zip(*levels, strict=True))
    return growth.cohesive(grams, totals, characters, min_cohesion)
