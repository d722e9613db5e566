"""What the Python API is given: lists, pandas frames and Arrow tables."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from textknn.errors import InputError
from textknn.readers.cells import column_names, column_of, table_of
from textknn.readers.formats.chunk import CHUNK_BYTES, CHUNK_ROWS, Chunk, batched


@dataclass(frozen=True)
class NamedTables:
    """A source whose tables stand in for files. Each function gives one table, in batches."""

    tables: Mapping[str, Callable[[], Iterator[pa.Table]]]

    def __str__(self) -> str:
        return ", ".join(self.tables)

    def read(self, name: str) -> Iterator[Chunk]:
        for chunk in chunks_of(self.tables[name]()):
            chunk.file = chunk.source_file = name
            yield chunk


def read_objects(source: Any) -> Iterator[Chunk]:
    if hasattr(source, "iloc"):
        return chunks_of([_table_of_frame(source.to_frame("text") if source.ndim == 1 else source)])
    if isinstance(source, pa.Array | pa.ChunkedArray):
        return chunks_of([pa.table({"text": source})])
    if isinstance(source, pa.Table):
        return chunks_of([source])
    if hasattr(source, "__arrow_c_stream__"):
        return chunks_of(_tables_of_stream(pa.RecordBatchReader.from_stream(source)))
    if isinstance(source, Mapping):
        return chunks_of([_table_of_columns(source)])
    if isinstance(source, bytes) or not isinstance(source, Iterable):
        raise InputError(f"a source is a path, a list or a table, not {type(source).__name__}")
    return chunks_of(map(table_of, batched(map(_as_record, source), lambda _: 0)))


def _tables_of_stream(stream: pa.RecordBatchReader) -> Iterator[pa.Table]:
    """A stream's batches, with small ones gathered into a chunk's worth."""
    batches, size = [], 0
    for batch in stream:
        batches.append(batch)
        size += batch.nbytes
        if size >= CHUNK_BYTES:
            yield pa.Table.from_batches(batches)
            batches, size = [], 0
    if batches:
        yield pa.Table.from_batches(batches)


def _as_record(item: Any) -> Mapping[str, Any]:
    if isinstance(item, Mapping):
        return item
    if not isinstance(item, tuple | list):
        return {"text": item}
    if len(item) != 2:
        raise InputError(f"a row is a text, (text, label) or a dict, not {len(item)} values")
    return {"text": item[0], "label": item[1]}


def _table_of_columns(columns: Mapping[Any, Any]) -> pa.Table:
    values = list(columns.values())
    are_lists = all(isinstance(part, Iterable) and not isinstance(part, str) for part in values)
    lists = [list(part) for part in values] if are_lists else []
    if len(set(map(len, lists))) != 1:
        raise InputError("a dict as a source holds a list for each column, all of one length")
    return pa.table([column_of(part) for part in lists], names=column_names(columns))


def _table_of_frame(frame: Any) -> pa.Table:
    """A column of objects may mix types, which Arrow's own conversion refuses."""
    if any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    cells = frame.astype(object).where(frame.notna(), None)
    columns = [column_of(values.tolist()) for _, values in cells.items()]
    is_numbered = list(frame.columns) == list(range(len(columns)))
    return pa.table(columns, column_names([""] * len(columns) if is_numbered else frame.columns))


def rows_per_chunk(rows: int, size: int) -> int:
    return max(1, min(CHUNK_ROWS, rows * CHUNK_BYTES // max(size, 1)))


def chunks_of(tables: Iterable[pa.Table], before: int = 0) -> Iterator[Chunk]:
    """`before` rows come before the first table."""
    for table in tables:
        # Polars gives views of strings, which most of Arrow's functions don't take.
        columns = [
            column.cast(pa.large_string()) if column.type == pa.string_view() else column
            for column in table.columns
        ]
        table = pa.table(columns, names=column_names(table.column_names))
        rows = rows_per_chunk(table.num_rows, table.nbytes)
        for start in range(0, table.num_rows, rows):
            yield Chunk.following(table.slice(start, rows), before + start)
        before += table.num_rows
