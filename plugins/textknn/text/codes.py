"""Texts as one array of code points, which is the form that most kernels read."""

from collections.abc import Collection

import numpy as np
import pyarrow as pa

from textknn.compiled import inner, int64, kernel
from textknn.text.utf8 import character_at, strings_of, utf8_of

# The code points below this are Unicode's Basic Multilingual Plane. Tables by character cover it.
BASIC_PLANE = 0x10000
CODE_BITS = 21  # Enough for any code point.


def decode(texts: pa.Array | pa.ChunkedArray) -> tuple[np.ndarray, np.ndarray]:
    """Code points and offsets: text i is `codes[offsets[i]:offsets[i + 1]]`. A null is empty."""
    return _from_utf8(*utf8_of(texts))


def encode(codes: np.ndarray, offsets: np.ndarray) -> pa.StringArray:
    """The inverse of `decode`."""
    return strings_of(*_to_utf8(codes, offsets))


def decode_strings(texts: Collection[str]) -> tuple[np.ndarray, np.ndarray]:
    """Like `decode`, for Python strings."""
    offsets = np.zeros(len(texts) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)), out=offsets[1:])
    return codes_of("".join(texts)), offsets


def codes_of(text: str) -> np.ndarray:
    """The code points of one string."""
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32).copy()


def text_of(codes: np.ndarray) -> str:
    """The inverse of `codes_of`."""
    return codes.tobytes().decode("utf-32-le", "surrogatepass")


@kernel
def separated(codes: np.ndarray, gaps: np.ndarray, separator: int) -> np.ndarray:
    """The codes, with `separator` after each one where `gaps` is True."""
    spread = np.empty(2 * len(codes), np.uint32)
    size = 0
    for at in range(len(codes)):
        # Where there is no gap, the next code overwrites the separator. That spares a branch.
        spread[size], spread[size + 1] = codes[at], separator
        size += 1 + gaps[at]
    return spread[:size]


@kernel
def _from_utf8(utf8: np.ndarray, byte_offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The code points of texts in UTF-8, and the texts' offsets among them."""
    size = 0
    for byte in utf8[byte_offsets[0] : byte_offsets[-1]]:
        size += (byte & 0xC0) != 0x80  # Each character has one byte that is not 10xxxxxx.
    codes = np.empty(size, np.uint32)
    offsets = np.zeros(len(byte_offsets), np.int64)
    size = 0
    for text in range(len(byte_offsets) - 1):
        at, stop = byte_offsets[text], byte_offsets[text + 1]
        while at < stop:
            codes[size], length = character_at(utf8, at)
            at += length
            size += 1
        offsets[text + 1] = size
    return codes, offsets


@inner
def _trailing_bytes(code: int) -> int:
    """How many bytes follow the first in a code point's UTF-8."""
    return (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)


@kernel
def _to_utf8(codes: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The inverse of `_from_utf8`."""
    size = 0
    for code in codes[offsets[0] : offsets[-1]]:
        size += 1 + _trailing_bytes(int64(code))
    utf8 = np.empty(size, np.uint8)
    byte_offsets = np.zeros(len(offsets), np.int64)
    size = 0
    for text in range(len(offsets) - 1):
        for at in range(offsets[text], offsets[text + 1]):
            code = int64(codes[at])
            trailing = _trailing_bytes(code)
            # The first of several bytes starts with a 1 for each. The others hold six bits each.
            length_mark = 0xFF80 >> trailing & 0xFF if trailing else 0
            utf8[size] = length_mark | code >> 6 * trailing
            for byte in range(1, trailing + 1):
                utf8[size + byte] = 0x80 | code >> 6 * (trailing - byte) & 0x3F
            size += trailing + 1
        byte_offsets[text + 1] = size
    return utf8, byte_offsets
