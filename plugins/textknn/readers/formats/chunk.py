"""What every reader gives."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import pyarrow as pa

from textknn.readers.columns import Columns

Item = TypeVar("Item")

CHUNK_BYTES = 8 << 20
CHUNK_ROWS = 50_000
# Sizes are estimated from lengths. This is what a Chinese character takes in UTF-8.
CHARACTER_BYTES = 3


@dataclass
class Chunk:
    """Consecutive rows of one table, or a run of documents."""

    table: pa.Table
    # Each row's line in its file, or row in its sheet, from 1.
    rows: Sequence[int]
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
        return cls(table, range(rows_before + 1, rows_before + table.num_rows + 1))


def batched(items: Iterable[Item], length_of: Callable[[Item], int]) -> Iterator[list[Item]]:
    """The items in lists of one chunk's worth. `length_of` counts an item's characters."""
    batch, length = [], 0
    for item in items:
        batch.append(item)
        length += length_of(item)
        if length * CHARACTER_BYTES > CHUNK_BYTES or len(batch) == CHUNK_ROWS:
            yield batch
            batch, length = [], 0
    if batch:
        yield batch
