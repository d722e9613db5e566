"""The parts of a text that a page sets off: those that a model reads, and words in any spelling."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from textknn.features.analyzer import Analyzer
from textknn.text.codes import codes_of
from textknn.text.folding import fold_text
from textknn.text.personal import places_before_masking

MOST_CHARACTERS = 100_000


class Passage(NamedTuple):
    text: str
    is_read: bool
    left_out: int
    """How many more characters it has, which are not shown."""

    @property
    def length(self) -> int:
        return len(self.text) + self.left_out


def passages(text: str, analyzer: Analyzer | None) -> list[Passage]:
    """The text, cut where the analyzer stops and starts reading.

    Of a text with more than MOST_CHARACTERS, each passage shows an equal share at most.
    """
    is_read = _read_characters(text, analyzer) if analyzer else np.ones(len(text), bool)
    bounds = [0, *(np.flatnonzero(np.diff(is_read)) + 1).tolist(), len(text)]
    share = len(text) if len(text) <= MOST_CHARACTERS else MOST_CHARACTERS // (len(bounds) - 1)
    return [
        Passage(text[start:stop][:share], bool(is_read[start]), max(0, stop - start - share))
        for start, stop in pairwise(bounds)
        if stop > start
    ]


def _read_characters(text: str, analyzer: Analyzer) -> np.ndarray:
    """Whether each character is read. The model's own cut is made, in the characters' places."""
    if analyzer.excerpts is None:
        return np.ones(len(text), bool)
    if analyzer.masking:
        places = places_before_masking(codes_of(text), analyzer.masking)
    else:
        places = np.arange(len(text))
    is_read = np.zeros(len(text), bool)
    is_read[analyzer.excerpts.cut(places.astype(np.uint32), np.array([0, len(places)]))] = True
    # The whole of a masked number has the place of its first character, and goes with that.
    return is_read[places[np.searchsorted(places, np.arange(len(text)), side="right") - 1]]


def spellings(text: str, words: Iterable[str]) -> set[str]:
    """Each of the words as the text spells it, in whatever script, width and case."""
    folded, found = fold_text(text), set()
    for word in filter(None, map(fold_text, words)):
        at = folded.find(word)
        while at >= 0:
            found.add(text[at : at + len(word)])
            at = folded.find(word, at + len(word))
    return found
