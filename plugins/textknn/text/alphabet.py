"""jieba's classes of characters.

jieba looks for words only within blocks, which are runs of characters that are not OTHER.
"""

import string

import numpy as np

from textknn.compiled import inner
from textknn.text.chinese import JIEBA_CHINESE

OTHER, SYMBOL, LETTER, DIGIT, HAN = range(5)
ASCII_KINDS = np.zeros(128, np.uint8)
ASCII_KINDS[list(b"+#&._%-")] = SYMBOL
ASCII_KINDS[list(string.ascii_letters.encode())] = LETTER
ASCII_KINDS[list(string.digits.encode())] = DIGIT


@inner
def kind_of(code: int) -> int:
    """The class of a character."""
    if JIEBA_CHINESE.first <= code <= JIEBA_CHINESE.last:
        return HAN
    return ASCII_KINDS[code] if code < len(ASCII_KINDS) else OTHER


@inner
def is_alphanumeric(code: int) -> bool:
    """Whether a character is an ASCII letter or digit."""
    return kind_of(code) in (LETTER, DIGIT)


@inner
def parts_letters(codes: np.ndarray, at: int, start: int, stop: int) -> bool:
    """Whether a cut before `at` falls between two ASCII letters of `codes[start:stop]`."""
    return start < at < stop and kind_of(codes[at]) == LETTER and kind_of(codes[at - 1]) == LETTER
