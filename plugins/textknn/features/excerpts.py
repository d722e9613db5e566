"""Which parts of a long text are read: its start, its end, and windows spread between them."""

from typing import NamedTuple

import numpy as np

from textknn.compiled import inner, kernel

# Of what is read of a text that is just too long, one part in this many comes from its end.
TAIL_DIVISOR = 6
LEAST_HEAD, LEAST_TAIL, WINDOW = 100, 60, 100


class Excerpts(NamedTuple):
    """`head + tail` characters are read of a longer text. All lengths are in characters.

    The longer the text, the less of that goes to its ends, and the more to windows. So a cover
    page cannot outweigh the pages behind it.
    """

    head: int
    tail: int
    least_head: int
    least_tail: int
    window: int

    @classmethod
    def of(cls, most_characters: int) -> "Excerpts":
        tail = most_characters // TAIL_DIVISOR
        return cls(most_characters - tail, tail, LEAST_HEAD, LEAST_TAIL, WINDOW)

    def cut(self, codes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """The code points that are read. It overwrites both arrays."""
        return codes[: _keep_excerpts(codes, offsets, self)]


@kernel
def _keep_excerpts(codes: np.ndarray, offsets: np.ndarray, rules: Excerpts) -> int:
    """In place, take out what is not read of each text. Returns the new size.

    Each end shrinks by the share of the text that is read, down to its least. The windows take up
    what that frees, and the gaps around them are equal.
    """
    most = rules.head + rules.tail
    size = start = 0
    for text in range(1, len(offsets)):
        stop = offsets[text]
        length = stop - start
        if length <= most:
            size = _append(codes, size, start, length)
        else:
            head = max(rules.head * most // length, rules.least_head)
            tail = max(rules.tail * most // length, rules.least_tail)
            windows = (most - head - tail) // rules.window
            head = most - tail - windows * rules.window
            size = _append(codes, size, start, head)
            for window in range(windows):
                skipped = (length - most) * (window + 1) // (windows + 1)
                first = start + head + window * rules.window + skipped
                size = _append(codes, size, first, rules.window)
            size = _append(codes, size, stop - tail, tail)
        offsets[text], start = size, stop
    return size


@inner
def _append(codes: np.ndarray, size: int, start: int, length: int) -> int:
    """Copy `length` codes from `start` back to `size`. Returns the size after them."""
    source, target = codes[start : start + length], codes[size:]
    for at in range(length):
        target[at] = source[at]
    return size + length
