"""Dictionary words that jieba never finds, because they hold a space, a symbol or a rare character.

They are matched literally, before the rest of the text is cut.
"""

import numpy as np

from textknn.text.alphabet import ASCII_KINDS, DIGIT, LETTER, OTHER
from textknn.text.chinese import JIEBA_CHINESE
from textknn.text.lexicon import Matcher


def outside_blocks(codes: np.ndarray) -> np.ndarray:
    """Whether each character is one that jieba never takes into a word."""
    return ~JIEBA_CHINESE.holds(codes) & (ASCII_KINDS.take(codes, mode="clip") == OTHER)


def find_literals(words: Matcher, codes: np.ndarray, offsets: np.ndarray) -> list[tuple[int, int]]:
    """Start and stop of each leftmost longest word that breaks no run of letters and digits."""

    def breaks_run(at: np.ndarray, edge: np.ndarray) -> np.ndarray:
        """Whether a cut before `at` parts two letters or digits, other than at the text's edge."""
        kinds = ASCII_KINDS.take(codes.take([at - 1, at], mode="clip"), mode="clip")
        return (at != edge) & ((kinds == LETTER) | (kinds == DIGIT)).all(axis=0)

    _, text, start, stop = words.find(codes, offsets).T
    whole = ~breaks_run(start, offsets[text]) & ~breaks_run(stop, offsets[text + 1])
    spans: list[tuple[int, int]] = []
    # Stops come in rising order, so the longest match is the one that stays at each start.
    for span in dict(zip(start[whole].tolist(), stop[whole].tolist(), strict=True)).items():
        if not spans or span[0] >= spans[-1][1]:
            spans.append(span)
    return spans
