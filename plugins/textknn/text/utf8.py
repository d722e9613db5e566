"""Arrow strings as bytes and offsets in NumPy, and the UTF-8 decoder that kernels use."""

import numpy as np
import pyarrow as pa

from textknn.compiled import inner, int64


def one_array(values: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Unlike `combine_chunks`, this never copies a lone chunk."""
    if isinstance(values, pa.ChunkedArray):
        return values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()
    return values


def utf8_of(texts: pa.Array | pa.ChunkedArray) -> tuple[np.ndarray, np.ndarray]:
    """Text i is `utf8[offsets[i]:offsets[i + 1]]`. A null is empty."""
    if not len(texts):
        texts = pa.nulls(0, pa.string())
    if texts.type not in (pa.string(), pa.large_string()):
        texts = texts.cast(pa.large_string())
    texts = one_array(texts.fill_null("") if texts.null_count else texts)
    _, bounds, data = texts.buffers()
    width = np.int32 if texts.type == pa.string() else np.int64
    offsets = np.frombuffer(bounds, width, texts.offset + len(texts) + 1)[texts.offset :]
    utf8 = np.frombuffer(data or b"", np.uint8)
    utf8.flags.writeable = False  # One compiled signature, whoever owns the buffer.
    return utf8, offsets.astype(np.int64)


def strings_of(utf8: np.ndarray, offsets: np.ndarray) -> pa.StringArray:
    """The inverse of `utf8_of`."""
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(utf8[: offsets[-1]])]
    return pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, buffers).cast(pa.string())


@inner
def character_at(utf8: np.ndarray, at: int) -> tuple[int, int]:
    """The code point that starts at a byte, and its length in bytes.

    Arrow guarantees valid UTF-8, so nothing is checked. A byte within a character gives itself.
    """
    # Unsigned positions spare Numba its test for a negative index.
    lead = int64(utf8[np.uint64(at)])
    if lead < 0xC0:
        return lead, 1
    second = utf8[np.uint64(at + 1)] & 0x3F
    if lead < 0xE0:
        return (lead & 0x1F) << 6 | second, 2
    third = utf8[np.uint64(at + 2)] & 0x3F
    if lead < 0xF0:
        return (lead & 0xF) << 12 | second << 6 | third, 3
    return (lead & 0x7) << 18 | second << 12 | third << 6 | utf8[np.uint64(at + 3)] & 0x3F, 4
