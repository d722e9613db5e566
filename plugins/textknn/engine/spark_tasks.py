"""What runs in Spark's Python workers. A partition is a series of Arrow tables.

Java sees a table only as packed bytes, which it caches or shuffles.
"""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from textknn.engine.base import BatchFunction, sliced, split
from textknn.engine.exchange import Exchange, pack, unpack
from textknn.engine.parquet import read_share, write_part
from textknn.engine.shares import Share
from textknn.errors import InputError
from textknn.filesystem import DamagedFile

Tables = Iterable[pa.Table]
# An odd number whose multiples mix well in their high bits.
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def with_errors(values: Iterable[Any]) -> Iterator[Any]:
    """The values, and then any error that a second try would meet too.

    Were it raised, Spark would try the task again, and then give the driver only a traceback.
    """
    try:
        yield from values
    except DamagedFile as error:
        yield error
    except InputError as error:
        # A subclass may not survive pickling.
        yield InputError(str(error))


def raising_errors(values: Iterable[Any]) -> Iterator[Any]:
    """Undo `with_errors`."""
    for value in values:
        if isinstance(value, Exception):
            raise value
        yield value


def post_partition(results: Exchange, number: int, values: Iterable[Any]) -> list[Any]:
    results.post(str(number), with_errors(values))
    return []


def read_files(schema: pa.Schema, shares: Sequence[Share]) -> Iterator[pa.Table]:
    for share in shares:
        yield from read_share(share, schema)


def read_kept(exchange: Exchange, shares: Sequence[Share]) -> Iterator[pa.Table]:
    for share in shares:
        table = exchange.load(share.name)
        if rows := share.rows(table.num_rows):
            yield table.slice(rows.start, len(rows))


def mapped(
    function: BatchFunction, columns: list[str], broadcast: Any, tables: Tables
) -> Iterator[pa.Table]:
    for table in tables:
        shared = broadcast.value if broadcast else ()
        result = function(table.combine_chunks(), *shared).select(columns)
        if result.num_rows:
            yield result


def packed(tables: Tables) -> Iterator[bytes | Exception]:
    return with_errors(map(pack, tables))


def unpacked(values: Iterable[bytes | Exception]) -> Iterator[pa.Table]:
    return map(unpack, raising_errors(values))


def addressed(parts: Iterable[tuple[int, pa.Table]]) -> Iterator[tuple[int, bytes | Exception]]:
    """Packed tables, each with the partition that it goes to. An error goes to the first."""
    for part in with_errors((number, pack(table)) for number, table in parts):
        yield (0, part) if isinstance(part, Exception) else part


def dealt(count: int, first: int, tables: Tables) -> Iterator[tuple[int, pa.Table]]:
    """A piece of each table for each of `count` partitions, starting with the `first`."""
    pieces = (piece for table in tables for piece in split(table, count))
    return ((number % count, piece) for number, piece in enumerate(pieces, first))


def by_key(
    count: int, schema: pa.Schema, keys: Sequence[str], tables: Tables
) -> Iterator[tuple[int, pa.Table]]:
    """The rows of each table in up to `count` parts. Equal keys always get the same number."""
    for table in tables:
        rows = table.cast(schema)
        hashes = np.zeros(rows.num_rows, np.uint64)
        for key in keys:
            hashes = (hashes + _as_numbers(rows[key].combine_chunks())) * _MIXER
        numbers = ((hashes >> np.uint64(32)) % np.uint64(count)).astype(np.min_scalar_type(count))
        in_order, sizes = rows.take(np.argsort(numbers, kind="stable")), np.bincount(numbers)
        for number, (size, stop) in enumerate(zip(sizes, sizes.cumsum(), strict=True)):
            if size:
                yield number, in_order.slice(stop - size, size)


def _as_numbers(column: pa.Array) -> np.ndarray:
    """A uint64 for each value, which is the same in every process."""
    if pa.types.is_integer(column.type):
        return column.fill_null(0).to_numpy().astype(np.uint64)
    encoded = column.dictionary_encode(null_encoding="encode")
    checksums = [zlib.crc32(str(value).encode()) for value in encoded.dictionary.to_pylist()]
    return np.array(checksums, np.uint64)[encoded.indices.to_numpy()]


def summed(
    schema: pa.Schema, keys: Sequence[str], fingerprint: str | None, tables: Tables
) -> Iterator[pa.Table]:
    """A partition has all the rows of its keys, so the local engine can sum it."""
    from textknn.engine.local import LocalDataset, LocalEngine

    rows = LocalDataset(LocalEngine(), schema, lambda: tables)
    yield from rows.sum_by(*keys, fingerprint=fingerprint).batches()


def written(schema: pa.Schema, folder: str, number: int, tables: Tables) -> Iterator[Any]:
    """Write a partition as one of a folder's files. It gives nothing."""
    write_part(sliced(tables), schema, folder, number)
    yield from ()
