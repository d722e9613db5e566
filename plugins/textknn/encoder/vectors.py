"""Vectors as an Arrow column. Each value is the bytes of one row of float16, or null."""

import numpy as np
import pyarrow as pa

VECTOR = pa.field("vector", pa.binary())
STORED_NUMBER = np.dtype("<f2")


def rounded(rows: np.ndarray) -> np.ndarray:
    """float32 rows that lose nothing more by being stored."""
    return rows.astype(STORED_NUMBER).astype(np.float32)


def to_column(rows: np.ndarray) -> pa.Array:
    """The column that holds these rows."""
    return pa.array([row.tobytes() for row in rows.astype(STORED_NUMBER)], VECTOR.type)


def to_rows(column: pa.Array | pa.ChunkedArray, dimensions: int) -> np.ndarray:
    """The float32 rows of a column that has no null."""
    numbers = np.frombuffer(b"".join(column.to_pylist()), STORED_NUMBER)
    return numbers.reshape(len(column), dimensions).astype(np.float32)


def in_order_of(texts: pa.Table, vectors: pa.Table) -> pa.ChunkedArray:
    """The vector that has each text's `text_hash`, or null."""
    import pyarrow.compute as pc

    hashes = vectors["text_hash"].combine_chunks()
    return vectors[VECTOR.name].take(pc.index_in(texts["text_hash"], value_set=hashes))
