"""Parquet files in and out of batches, wherever they are stored."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq

from textknn import filesystem
from textknn.engine.base import sliced
from textknn.errors import raise_any_outage
from textknn.filesystem import DamagedFile


def write_batches(batches: Iterable[pa.Table], schema: pa.Schema, folder: str) -> None:
    """Write one file in a folder that only its owner can enter. It is durable on return.

    Each batch is a row group, so that readers can split the file.
    """
    filesystem.make_folder(folder, private=True)
    with (
        filesystem.open_file(f"{folder}/part-0.parquet", "wb") as file,
        pq.ParquetWriter(file, schema, write_page_checksum=True) as writer,
    ):
        for batch in batches:
            writer.write_table(batch.select(schema.names).cast(schema))


def read_batches(locations: Sequence[str], schema: pa.Schema) -> Iterator[pa.Table]:
    """The schema's columns of Parquet files, or of folders of them.

    Raises DamagedFile for what is missing, cut short or corrupt. An outage is another OSError.
    """
    for location in locations:
        for file in parquet_files(location):
            yield from sliced(_row_groups(file, schema))


def parquet_files(location: str) -> list[str]:
    """The location itself if it is a file, or else its Parquet files: at least one."""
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
        # Spark would pass over it in silence.
        if size == 0:
            raise DamagedFile(file, "is empty")
    return list(sizes)


def _is_part(entry: filesystem.Entry) -> bool:
    """Like Spark, pass over hidden files."""
    return entry.name.endswith(".parquet") and not entry.name.startswith((".", "_"))


def _row_groups(location: str, schema: pa.Schema) -> Iterator[pa.Table]:
    with _naming_damage(location), filesystem.open_file(location, "rb") as file:
        parquet = pq.ParquetFile(file, page_checksum_verification=True)
        for group in range(parquet.num_row_groups):
            table = parquet.read_row_group(group, schema.names).cast(schema)
            if table.num_rows != parquet.metadata.row_group(group).num_rows:
                raise ValueError("it lacks rows that its footer counts")
            yield table


@contextmanager
def _naming_damage(location: str) -> Iterator[None]:
    """Turn Arrow's complaints about a file's content into DamagedFile."""
    try:
        yield
    except FileNotFoundError:
        raise DamagedFile(location, "is missing") from None
    except (OSError, ValueError, pa.ArrowNotImplementedError, pa.ArrowTypeError) as error:
        raise_any_outage(error)
        raise DamagedFile(location, f"is cut short or corrupt: {error}") from error
