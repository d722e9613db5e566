"""Where words occur, and how many families had each before the period and in it."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from textknn.compiled import kernel
from textknn.newwords.characters import LATIN, flag_table
from textknn.rising.sample import Sample
from textknn.text.codes import decode_strings
from textknn.text.lexicon import NODE, START, STOP, TEXT, Matcher
from textknn.threads import in_threads

# The sample is searched in parts of about this size, as each character may start several words.
PART_CHARACTERS = 1 << 19
# The sides, as columns of counts: the older and the latest part of the time before, and the period.
OLDER, LATEST, PERIOD = range(3)


class Occurrences(NamedTuple):
    """A row for each use of a word, in the order of the texts."""

    words: np.ndarray
    texts: np.ndarray
    starts: np.ndarray
    stops: np.ndarray

    def where(self, chosen: np.ndarray) -> Self:
        return type(self)(*(column[chosen] for column in self))

    def by_word(self, words: int) -> list[Self]:
        """The uses of each of so many words."""
        order = np.argsort(self.words, kind="stable")
        bounds = np.searchsorted(self.words[order], np.arange(words + 1))
        return [self.where(order[start:stop]) for start, stop in pairwise(bounds)]


def matcher_of(words: Sequence[str]) -> Matcher:
    codes, offsets = decode_strings(words)
    return Matcher.of(codes, offsets[:-1], offsets[1:])


def occurrences(matcher: Matcher, codes: np.ndarray, offsets: np.ndarray) -> Occurrences:
    """The uses of a matcher's words, which are distinct. 901路 does not occur in 1901路."""
    word_of = np.zeros(matcher.lexicon.size, np.int32)
    word_of[matcher.nodes] = np.arange(len(matcher.nodes))
    rows = matcher.find(codes, offsets)
    rows = rows[: _keep_whole_runs(rows, codes, offsets, flag_table())]
    return Occurrences(word_of[rows[:, NODE]], rows[:, TEXT], rows[:, START], rows[:, STOP])


@kernel
def _keep_whole_runs(
    rows: np.ndarray, codes: np.ndarray, offsets: np.ndarray, flags: np.ndarray
) -> int:
    """Move to the front the rows that cut no run of Latin letters and digits, and count them."""
    kept = 0
    for row in range(len(rows)):
        text, cuts = rows[row, TEXT], False
        for edge in (rows[row, START], rows[row, STOP]):
            if offsets[text] < edge < offsets[text + 1]:
                left, right = codes[edge - 1], codes[edge]
                cuts |= max(left, right) < len(flags) and flags[left] & flags[right] & LATIN != 0
        if not cuts:
            for column in range(rows.shape[1]):
                rows[kept, column] = rows[row, column]
            kept += 1
    return kept


def sides_of(sample: Sample) -> np.ndarray:
    """OLDER, LATEST or PERIOD for each text."""
    firsts = [sample.first_latest, sample.first_in_period]
    return np.searchsorted(firsts, np.arange(sample.rows.num_rows), "right")


def family_counts(matcher: Matcher, sample: Sample, families: np.ndarray) -> np.ndarray:
    """By word and side, the families that had the word. Each counts where it first had it."""
    order = np.argsort(families, kind="stable")
    lengths = np.diff(sample.offsets)[order]
    cuts = np.flatnonzero(np.diff(np.cumsum(lengths) // PART_CHARACTERS)) + 1
    counts = np.zeros((len(matcher.nodes), PERIOD + 1), np.int64)
    counted_for = np.full(len(matcher.nodes), -1)
    sides = sides_of(sample)

    def uses_in(texts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        found = occurrences(matcher, *gathered(sample.codes, sample.offsets, texts))
        return found.words, texts[found.texts]

    for words, texts in in_threads(uses_in, np.split(order, cuts)):
        _count(words, texts, families, sides, counted_for, counts)
    return counts


@kernel
def gathered(
    codes: np.ndarray, offsets: np.ndarray, texts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The codes and offsets of some texts, in the order given."""
    bounds = np.zeros(len(texts) + 1, np.int64)
    for row, text in enumerate(texts):
        bounds[row + 1] = bounds[row] + offsets[text + 1] - offsets[text]
    gathered = np.empty(bounds[-1], codes.dtype)
    for row, text in enumerate(texts):
        for at in range(bounds[row + 1] - bounds[row]):
            gathered[bounds[row] + at] = codes[offsets[text] + at]
    return gathered, bounds


@kernel
def _count(
    words: np.ndarray,
    texts: np.ndarray,
    families: np.ndarray,
    sides: np.ndarray,
    counted_for: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Count each use that is its family's first of the word. A family's uses are together."""
    for use in range(len(words)):
        word, text = words[use], texts[use]
        if counted_for[word] != families[text]:
            counted_for[word] = families[text]
            counts[word, sides[text]] += 1
