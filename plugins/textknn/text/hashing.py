"""A text's identity. Hashes are stored, so the function must never change."""

import numpy as np
import pyarrow as pa

from textknn.compiled import inner, kernel
from textknn.text.utf8 import character_at, utf8_of

BLANK = 0

# What each character of the Basic Multilingual Plane counts as. Zero is skipped.
_AS_WRITTEN = np.arange(0x10000, dtype=np.uint16)
_NORMALISED = _AS_WRITTEN.copy()
_NORMALISED[ord("！") : ord("～") + 1] = np.arange(ord("!"), ord("~") + 1)
_NORMALISED[(ord("A") <= _NORMALISED) & (ord("Z") >= _NORMALISED)] += ord("a") - ord("A")
_NORMALISED[[*range(0x21), 0x85, 0xA0, *range(0x2000, 0x200C), 0x2028, 0x2029, 0x202F, 0x3000]] = 0


def text_hashes(texts: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """Equal for texts that differ only in white space, width or ASCII case. BLANK if empty."""
    return _hashes(*utf8_of(texts), _NORMALISED)


def exact_hashes(texts: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """Hashes of the texts as they are written."""
    return _hashes(*utf8_of(texts), _AS_WRITTEN)


@inner
def _mixed(state: np.uint64, value: int) -> np.uint64:
    """(state rotated left by 29 bits, xor value) * an odd constant."""
    rotated = state << np.uint64(29) | state >> np.uint64(35)
    return (rotated ^ np.uint64(value)) * np.uint64(0x9E3779B97F4A7C15)


@kernel
def _hashes(utf8: np.ndarray, offsets: np.ndarray, counts_as: np.ndarray) -> np.ndarray:
    """For each text, mix in what each character counts as. End with one round of splitmix64."""
    hashes = np.empty(len(offsets) - 1, np.uint64)
    for text in range(len(hashes)):
        state = np.uint64(0)
        at, stop = offsets[text], offsets[text + 1]
        while at < stop:
            code, length = character_at(utf8, at)
            if code >= len(counts_as):
                # Such a character goes in byte by byte, with values above the table's.
                for byte in range(at, at + length):
                    state = _mixed(state, len(counts_as) + utf8[byte])
            elif counts_as[code]:
                state = _mixed(state, counts_as[code])
            at += length
        state = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
        hashes[text] = state ^ state >> np.uint64(31)
    return hashes.view(np.int64)


def last_hash(share: float) -> int:
    """The hash up to which about this share of any texts lie. Hashes spread over 64 bits."""
    return int(2**64 * min(share, 1)) - 2**63 - 1
