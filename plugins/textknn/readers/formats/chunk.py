"""What every reader gives."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import pyarrow as pa

from textknn.readers.columns import Columns
from textknn.readers.recipe import Recipe, TextForm
from textknn.readers.shapes import Shapes
from textknn.settings.reading import DateOrder, ReadSettings

Item = TypeVar("Item")

CHUNK_BYTES = 8 << 20
CHUNK_ROWS = 50_000
# Sizes are estimated from lengths. This is what a Chinese character takes in UTF-8.
CHARACTER_BYTES = 3


@dataclass(frozen=True)
class Options:
    """What a reader is told. In a table of one column, `keep_blank` keeps blank rows as texts."""

    settings: ReadSettings
    keep_blank: bool = False
    recipe: Recipe = field(default_factory=Recipe)

    @property
    def separators(self) -> list[str]:
        """The one that was given, and those of earlier tables."""
        separators = self.settings.separator, *(form.separator for form in self.recipe.tables)
        return list(dict.fromkeys(filter(None, separators)))

    @property
    def column_names(self) -> list[str]:
        """Those that were given, and those of earlier tables, by which a header is known."""
        settings = self.settings
        given = *settings.text_column, *settings.label_columns, settings.id_column
        earlier = (name for form in self.recipe.tables for name in form.names)
        names = filter(None, (*given, settings.date_column, *earlier))
        return [name for name in names if not name.isdecimal()]


@dataclass
class Chunk:
    """Consecutive rows of one table, or a run of documents."""

    table: pa.Table
    # Each row's line in its file, or row in its sheet, from 1.
    rows: Sequence[int]
    # Why a row can't be used, by its position in the chunk.
    problems: Mapping[int, str] = field(default_factory=dict)
    # Set by a format that has no columns of its own, and otherwise once they are chosen.
    columns: Columns | None = None
    # What the columns were chosen from, if they were chosen for this chunk.
    shapes: Shapes | None = None
    # The order of day and month that the table's first rows show.
    date_order: DateOrder | None = None
    are_documents: bool = False
    # Whether it may be UTF-8 that was decoded as GB18030, for the sake of one bad byte.
    may_be_misread: bool = False
    text_form: TextForm | None = None
    separator: str | None = None
    # The table's path, and the listed file that holds it, which may be an archive.
    file: str = ""
    source_file: str = ""
    # The names of its folder, file and sheet, any of which can be asked for as the label.
    path_labels: dict[str, str | None] = field(default_factory=dict)
    # What labels that are numbers stand for.
    class_names: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def following(cls, table: pa.Table, rows_before: int) -> "Chunk":
        return cls(table, range(rows_before + 1, rows_before + table.num_rows + 1))

    def source_files(self) -> pa.Array | pa.ChunkedArray:
        """The listed file of each row."""
        if self.are_documents:
            return self.table["source_file"]
        return pa.repeat(self.source_file, len(self.rows))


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


def batched_by_count(items: Iterator[Item]) -> Iterator[list[Item]]:
    """Like `batched`, and quicker, for items that are known to fit a chunk's bytes."""
    while batch := list(itertools.islice(items, CHUNK_ROWS)):
        yield batch
