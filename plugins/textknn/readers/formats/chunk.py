"""What every reader gives."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from textknn.readers.columns import Columns

CHUNK_BYTES = 8 << 20
CHUNK_ROWS = 50_000


@dataclass
class Chunk:
    """Consecutive rows of one table, or a run of documents."""

    table: pa.Table
    # Each row's line in its file, or row in its sheet, from 1.
    rows: np.ndarray
    # Why a row can't be used, by its position in the chunk.
    problems: Mapping[int, str] = field(default_factory=dict)
    # Set where the format itself says what each column is, with words for the user.
    columns: Columns | None = None
    described: str = ""
    file: str = ""
    are_documents: bool = False
    # What labels that are numbers stand for.
    class_names: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def following(cls, table: pa.Table, rows_before: int) -> "Chunk":
        return cls(table, np.arange(table.num_rows) + rows_before + 1)
