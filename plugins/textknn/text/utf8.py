"""Arrow strings as the bytes and offsets that the cleaning and hashing kernels read."""

import numpy as np
import pyarrow as pa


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
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(utf8[: offsets[-1]])]
    return pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, buffers).cast(pa.string())
