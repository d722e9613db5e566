"""Which characters are Chinese.

`is_chinese` and CHINESE are the definition. The other ranges here are fixed by jieba or by a stored
format, and cannot follow it.
"""

from typing import NamedTuple

import numpy as np


class Block(NamedTuple):
    """A range of code points, both ends included. A kernel compares with the ends itself."""

    first: int
    last: int

    def holds(self, codes: np.ndarray) -> np.ndarray:
        """Whether each code point is in the block."""
        return (codes >= self.first) & (codes <= self.last)


# Unicode's blocks of ideographs. Nearly every character in use is in UNIFIED.
EXTENSION_A = Block(0x3400, 0x4DBF)
UNIFIED = Block(0x4E00, 0x9FFF)
COMPATIBILITY = Block(0xF900, 0xFAFF)
SUPPLEMENTARY = Block(0x20000, 0x3FFFF)
_BLOCKS = (EXTENSION_A, UNIFIED, COMPATIBILITY, SUPPLEMENTARY)

# One Chinese character, in a regular expression.
CHINESE = "[" + "".join(f"{chr(first)}-{chr(last)}" for first, last in _BLOCKS) + "]"

# What jieba takes for Chinese. The segmenter must do the same to give jieba's tokens.
JIEBA_CHINESE = Block(0x4E00, 0x9FD5)
# Kana, ideographs and Hangul. Saved models use it to tell a term from punctuation.
EAST_ASIAN = Block(0x3040, 0xD7FF)


def is_chinese(codes: np.ndarray) -> np.ndarray:
    """Whether each code point is a Chinese character."""
    return np.any([block.holds(codes) for block in _BLOCKS], axis=0)
