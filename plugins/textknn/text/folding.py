"""One spelling for each character, so that ＧＤＰ and gdp, or 臺灣 and 台湾, are the same word.

A code point always folds to one code point, so a position in the folded text is the same position
in the original. Punctuation and white space stay as they are, because they help to classify.
"""

import functools
import hashlib
import itertools
import string
from collections.abc import Collection

import numpy as np

from textknn.compiled import kernel
from textknn.text.chinese import is_chinese
from textknn.text.codes import BASIC_PLANE, codes_of, text_of

# Latin to Armenian, the extended Latin and Greek, and Roman numerals.
CASED_RANGES = ((0x41, 0x590), (0x1E00, 0x2000), (0x2160, 0x2170))
FULL_WIDTH_SHIFT = 0xFEE0  # From an ASCII character to its full-width form.


class Folding:
    """A folding table: `sources[i]` folds to `targets[i]`, and any other code point stays.

    The current table depends on the versions of OpenCC and Python. A model stores these two arrays,
    so that an upgrade cannot change its answers.
    """

    def __init__(self, sources: np.ndarray, targets: np.ndarray) -> None:
        self.sources = np.array(sources, np.uint32)
        self.targets = np.array(targets, np.uint32)
        if self.sources.ndim != 1 or self.sources.shape != self.targets.shape:
            raise ValueError("A folding table needs one target for each source.")
        pairs = np.stack([self.sources, self.targets])
        if (pairs >= BASIC_PLANE).any():
            raise ValueError("A folding table holds only code points below U+10000.")
        self.digest = hashlib.sha256(pairs.astype("<u4").tobytes()).hexdigest()
        self._table = np.arange(BASIC_PLANE, dtype=np.uint32)
        self._table[self.sources] = self.targets

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Folding) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __reduce__(self) -> tuple:
        return Folding, (self.sources, self.targets)

    def fold(self, codes: np.ndarray) -> np.ndarray:
        """The folded code points."""
        return _translate(codes, self._table)

    def fold_text(self, text: str) -> str:
        """The folded string."""
        return text_of(self.fold(codes_of(text)))


def fold(codes: np.ndarray) -> np.ndarray:
    """Fold code points by the current table."""
    return current_folding().fold(codes)


def fold_text(text: str) -> str:
    """Fold a string by the current table."""
    return current_folding().fold_text(text)


def fold_strings(texts: Collection[str]) -> list[str]:
    """Fold many strings by the current table, at once."""
    folded = fold_text("".join(texts))
    ends = itertools.accumulate(map(len, texts), initial=0)
    return [folded[start:stop] for start, stop in itertools.pairwise(ends)]


@functools.cache
def current_folding() -> Folding:
    """Traditional to Simplified, full-width letters and digits to ASCII, and lower case."""
    codes = np.arange(BASIC_PLANE, dtype=np.uint32)
    table = codes.copy()
    for start, stop in CASED_RANGES:
        table[start:stop] = [ord(chr(code).lower()[0]) for code in range(start, stop)]
    narrow = codes_of(string.ascii_letters + string.digits)
    table[narrow + FULL_WIDTH_SHIFT] = table[narrow]
    chinese = codes[is_chinese(codes)]
    table[chinese] = _simplified(chinese)
    # A few simplified forms simplify again, and folding twice must change nothing.
    table = table[table[table]]
    changed = table != codes
    return Folding(codes[changed], table[changed])


def _simplified(chinese: np.ndarray) -> np.ndarray:
    """OpenCC's Simplified form of each character."""
    import opencc

    # A line to each character keeps OpenCC from reading neighbours as a phrase.
    lines = np.column_stack([chinese, np.full_like(chinese, ord("\n"))])
    simplified = codes_of(opencc.OpenCC("t2s").convert(text_of(lines))).reshape(-1, 2)[:, 0]
    # Forms beyond the basic plane were made by analogy, and nobody writes them.
    return np.where(simplified < BASIC_PLANE, simplified, chinese)


@kernel
def _translate(codes: np.ndarray, table: np.ndarray) -> np.ndarray:
    """`table[code]` for each code. One past the table's end stays as it is."""
    folded = np.empty(len(codes), np.uint32)
    for at in range(len(codes)):
        code = codes[at]
        folded[at] = table[code] if code < len(table) else code
    return folded
