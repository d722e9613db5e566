"""A text's identity. Hashes are stored, so the function must never change."""

import numpy as np
import pyarrow as pa

from textknn.compiled import kernel
from textknn.text.utf8 import utf8_of

BLANK = 0

# What each character of the Basic Multilingual Plane counts as. Zero is skipped.
_AS_WRITTEN = np.arange(0x10000, dtype=np.uint16)
_NORMALISED = _AS_WRITTEN.copy()
_NORMALISED[0xFF01:0xFF5F] = np.arange(0x21, 0x7F)
_NORMALISED[(_NORMALISED >= ord("A")) & (_NORMALISED <= ord("Z"))] += 32  # noqa: SIM300
_NORMALISED[[*range(0x21), 0x85, 0xA0, *range(0x2000, 0x200C), 0x2028, 0x2029, 0x202F, 0x3000]] = 0


def text_hashes(texts: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """Equal for texts that differ only in white space, width or ASCII case. BLANK if empty."""
    return _hashes(*utf8_of(texts), _NORMALISED)


def exact_hashes(texts: pa.Array | pa.ChunkedArray) -> np.ndarray:
    return _hashes(*utf8_of(texts), _AS_WRITTEN)


@kernel
def _hashes(utf8: np.ndarray, offsets: np.ndarray, counts_as: np.ndarray) -> np.ndarray:
    """For each character c: h = (rotate(h) xor c) * odd. Then one round of splitmix64."""
    hashes = np.empty(len(offsets) - 1, np.uint64)
    one, two = np.uint64(1), np.uint64(2)
    for text in range(len(hashes)):
        state = np.uint64(0)
        # Unsigned positions spare Numba its test for a negative index.
        at, stop = np.uint64(offsets[text]), np.uint64(offsets[text + 1])
        while at < stop:
            byte = utf8[at]
            if byte >> 4 == 0xE:
                code = (byte & 0xF) << 12 | (utf8[at + one] & 0x3F) << 6 | utf8[at + two] & 0x3F
                value = np.uint64(counts_as[np.uint64(code)])
                at += one + two
            elif byte >> 5 == 0x6:
                value = np.uint64(counts_as[(byte & 0x1F) << 6 | utf8[at + one] & 0x3F])
                at += two
            else:
                # The bytes of a four-byte character go in singly, above the table's values.
                value = np.uint64(counts_as[byte]) if byte < 0x80 else np.uint64(0x10000 + byte)
                at += one
            if value:
                state = state << np.uint64(29) | state >> np.uint64(35)
                state = (state ^ value) * np.uint64(0x9E3779B97F4A7C15)
        state = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
        hashes[text] = state ^ state >> np.uint64(31)
    return hashes.view(np.int64)
