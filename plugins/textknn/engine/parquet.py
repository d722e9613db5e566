"""Parquet files in and out of batches, wherever they are stored."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from textknn import filesystem
from textknn.atomic import atomic_file
from textknn.engine.base import BATCH_BYTES, gathered, sliced
from textknn.engine.shares import Share
from textknn.errors import raise_any_outage
from textknn.filesystem import DamagedFile


def write_batches(batches: Iterable[pa.Table], schema: pa.Schema, folder: str) -> None:
    """Write one file in a folder that only its owner can enter. It is durable on return.

    Each batch is a row group, so that readers can split the file.
    """
    filesystem.make_folder(folder, private=True)
    with filesystem.open_file(f"{folder}/part-0.parquet", "wb") as file:
        _write(batches, schema, file)


def write_part(batches: Iterable[pa.Table], schema: pa.Schema, folder: str, number: int) -> None:
    """Write one of a folder's files, whole or not at all, even if another process writes it too."""
    with atomic_file(f"{folder}/part-{number}.parquet") as file:
        _write(batches, schema, file)


def _write(batches: Iterable[pa.Table], schema: pa.Schema, file: BinaryIO) -> None:
    with pq.ParquetWriter(file, schema, write_page_checksum=True) as writer:
        for batch in batches:
            writer.write_table(batch.select(schema.names).cast(schema))


def read_batches(locations: Sequence[str], schema: pa.Schema) -> Iterator[pa.Table]:
    """The schema's columns of Parquet files, or of folders of them.

    Raises DamagedFile for what is missing, cut short or corrupt. An outage is another OSError.
    """
    for location in locations:
        for file in parquet_files(location):
            yield from sliced(_row_groups(file, schema, lambda _: True))


def read_share(share: Share, schema: pa.Schema) -> Iterator[pa.Table]:
    """Like `read_batches`, for a share of one file."""
    with _opened(share.name) as parquet:
        yield from sliced(_joined(_rows(parquet, share.rows(parquet.metadata.num_rows), schema)))


def _rows(parquet: pq.ParquetFile, rows: range, schema: pa.Schema) -> Iterator[pa.Table]:
    before = 0
    for number in range(parquet.num_row_groups):
        size = parquet.metadata.row_group(number).num_rows
        start, stop = max(rows.start - before, 0), min(rows.stop - before, size)
        if start < stop:
            yield _row_group(parquet, number, schema)[start:stop]
        before += size
    if before != parquet.metadata.num_rows:
        raise ValueError("its footer has two counts of its rows")


def read_having(
    location: str, schema: pa.Schema, column: str, values: np.ndarray
) -> Iterator[pa.Table]:
    """Like `read_batches`, for the rows that have one of some sorted integers in a column."""

    def may_have_any(group: pq.RowGroupMetaData) -> bool:
        parts = map(group.column, range(group.num_columns))
        bounds = next((part.statistics for part in parts if part.path_in_schema == column), None)
        if bounds is None or not bounds.has_min_max:
            return True
        return bool(values.searchsorted(bounds.min) < values.searchsorted(bounds.max, "right"))

    for file in parquet_files(location):
        for batch in _row_groups(file, schema, may_have_any):
            yield batch.filter(pc.is_in(batch[column], pa.array(values)))


def parquet_files(location: str) -> dict[str, int]:
    """The size of the location if it is a file, or else of its Parquet files: at least one."""
    try:
        found = filesystem.entry(location)
        if found.is_folder:
            parts = filter(_is_part, filesystem.list_entries(location))
            sizes = {f"{location}/{part.name}": part.size for part in parts}
        else:
            sizes = {location: found.size}
    except FileNotFoundError:
        raise DamagedFile(location, "is missing") from None
    if not sizes:
        raise DamagedFile(location, "holds no Parquet file")
    for file, size in sizes.items():
        if size == 0:
            raise DamagedFile(file, "is empty")
    return sizes


def _is_part(entry: filesystem.Entry) -> bool:
    """A hidden file is one that is still being written."""
    return entry.name.endswith(".parquet") and not entry.name.startswith((".", "_"))


def _row_groups(
    location: str, schema: pa.Schema, is_wanted: Callable[[pq.RowGroupMetaData], bool]
) -> Iterator[pa.Table]:
    """The wanted row groups of a file. Small ones are joined."""
    with _opened(location) as parquet:
        groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
        tables = (
            _row_group(parquet, number, schema)
            for number, group in enumerate(groups)
            if is_wanted(group)
        )
        yield from _joined(tables)


def _joined(row_groups: Iterable[pa.Table]) -> Iterator[pa.Table]:
    return map(pa.concat_tables, gathered(row_groups, BATCH_BYTES // 2))


def _row_group(parquet: pq.ParquetFile, number: int, schema: pa.Schema) -> pa.Table:
    table = parquet.read_row_group(number, schema.names, use_threads=False).cast(schema)
    if table.num_rows != parquet.metadata.row_group(number).num_rows:
        raise ValueError("it lacks rows that its footer counts")
    return table


@contextmanager
def _opened(location: str) -> Iterator[pq.ParquetFile]:
    """Arrow's complaints about the file's content become DamagedFile."""
    try:
        with filesystem.open_file(location, "rb") as file:
            yield pq.ParquetFile(file, page_checksum_verification=True)
    except FileNotFoundError:
        raise DamagedFile(location, "is missing") from None
    except (OSError, ValueError, pa.ArrowNotImplementedError, pa.ArrowTypeError) as error:
        raise_any_outage(error)
        raise DamagedFile(location, f"is cut short or corrupt: {error}") from error
