"""The classes of characters that discovery tells apart."""

import functools

import numpy as np

from textknn.text.chinese import is_chinese
from textknn.text.codes import BASIC_PLANE, codes_of
from textknn.text.folding import fold

MAX_LENGTH = 10  # Of a candidate, in characters.
SHORT_LENGTH = 5  # Nearly every word is this short. A longer candidate is a long term.
BOUNDARY = 0  # Stands for a text's edge, and for any character that cannot be in a word.

# A character's flags. Only one that is HAN or LATIN can be in a word. LATIN includes the digits.
HAN, LATIN, NUMERAL, FUNCTION = 1, 2, 4, 8

NUMERALS = "0123456789零一二两三四五六七八九十百千万亿几半多每"
FUNCTION_CHARACTERS = "的了是在和与也就都而及把被对从将这那我你他她它不很又着"


@functools.cache
def flag_table() -> np.ndarray:
    """The flags of each code point of the basic plane, which are those of its folded form."""
    codes = np.arange(BASIC_PLANE, dtype=np.uint32)
    flags = np.zeros(BASIC_PLANE, np.uint8)
    flags[is_chinese(codes)] = HAN
    flags[ord("a") : ord("z") + 1] = LATIN
    flags[ord("0") : ord("9") + 1] = LATIN
    flags[codes_of(NUMERALS)] |= NUMERAL
    flags[codes_of(FUNCTION_CHARACTERS)] |= FUNCTION
    return flags[fold(codes)]


def can_be_in_word(codes: np.ndarray) -> np.ndarray:
    """Whether each character can be in a word. None beyond the basic plane can."""
    return flag_table().take(codes, mode="clip") > 0


def has_flag(codes: np.ndarray, flag: int) -> np.ndarray:
    """Whether each character has a flag."""
    return (flag_table().take(codes, mode="clip") & flag) > 0
