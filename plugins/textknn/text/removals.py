"""Splitting what the HMM has joined, where the dictionary gives the result the frequency 0."""

from typing import NamedTuple, Self

import numpy as np

from textknn.compiled import kernel
from textknn.text.lexicon import Lexicon, Matcher, node_of


class Removals(NamedTuple):
    """The removed strings."""

    lexicon: Lexicon
    is_removed: np.ndarray
    """By node, since the lexicon has the strings' prefixes too."""

    @classmethod
    def of(cls, strings: Matcher) -> Self:
        return cls(strings.lexicon, strings.lexicon.mask_of(strings.nodes))


@kernel
def split_removed(
    removals: Removals, codes: np.ndarray, guessed: np.ndarray, ends: np.ndarray
) -> None:
    """Cut into single characters each removed token that the HMM made, as jieba does.

    `guessed` marks the characters that the HMM decided on, and `ends` the last of each token.
    """
    at = 0
    while at < len(codes):
        if guessed[at] and not ends[at]:
            start = at
            while not ends[at]:
                at += 1
            if removals.is_removed[node_of(removals.lexicon, codes, start, at + 1)]:
                ends[start:at] = True
        at += 1
