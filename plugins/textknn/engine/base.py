"""The operations that every stage is written in."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any, Self

import pyarrow as pa

BatchFunction = Callable[..., pa.Table]
BATCH_BYTES = 8 << 20


class Dataset(ABC):
    """A lazy table in no particular order, cut into batches in no particular way."""

    engine: "Engine"
    schema: pa.Schema

    @abstractmethod
    def map(self, function: BatchFunction, schema: pa.Schema, *shared: Any) -> "Dataset":
        """`function(batch, *shared)` for each batch, which is never empty and has one chunk.

        `function` is defined at the top level of a module, and `shared` is broadcast. A column
        of strings may be returned dictionary-encoded, and may then arrive in either form.
        """

    @abstractmethod
    def select(self, *columns: str) -> "Dataset":
        """Only these columns."""

    @abstractmethod
    def sum_by(self, *keys: str, fingerprint: str | None = None) -> "Dataset":
        """One row for each distinct key, with the sums of the other columns, which are int64.

        A `fingerprint` is one of the keys that tells the groups apart by itself, such as a hash of
        the others. An engine may then spare itself comparing those.
        """

    @abstractmethod
    def cache(self) -> "Dataset":
        """The same rows, computed once, and kept until the engine closes. Spills to disk."""

    @abstractmethod
    def batches(self) -> Iterator[pa.Table]:
        """The rows, brought to this process a batch at a time."""

    @abstractmethod
    def write(self, folder: str) -> None:
        """Store as `*.parquet` files in a new folder, private to its owner. Durable on return."""

    def spread(self) -> "Dataset":
        """The same rows, shared among all workers, for slow work on few rows."""
        return self

    def collect(self) -> pa.Table:
        """All rows, in this process's memory."""
        tables = list(self.batches())
        return pa.concat_tables(tables).combine_chunks() if tables else empty(self.schema)


class Engine(ABC):
    """Makes datasets, and frees what they hold when its `with` block ends."""

    def __init__(self, partitions: int | None) -> None:
        self.partitions = partitions
        self.cleanup = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.cleanup.close()

    @abstractmethod
    def load(self, batches: Iterable[pa.Table], schema: pa.Schema) -> Dataset:
        """The schema's columns of batches from this process, which are consumed now."""

    @abstractmethod
    def read(self, locations: Sequence[str], schema: pa.Schema) -> Dataset:
        """The schema's columns of Parquet files, or of folders of them.

        What is missing, cut short or corrupt raises DamagedFile, now or when its rows are used.
        """

    @abstractmethod
    def stream(
        self,
        batches: Iterable[pa.Table],
        columns: pa.Schema,
        function: BatchFunction,
        schema: pa.Schema,
        *shared: Any,
    ) -> Iterator[tuple[pa.Table, pa.Table]]:
        """Each batch beside its result, in order, for a function that maps a row to a row.

        The function sees only `columns`. The other columns may differ from batch to batch.
        """


def empty(schema: pa.Schema) -> pa.Table:
    """A table with no rows."""
    return pa.Table.from_batches([], schema)


def split(table: pa.Table, pieces: int) -> Iterator[pa.Table]:
    """A table's rows in at most that many pieces, none of them empty."""
    rows_per_piece = max(1, math.ceil(table.num_rows / pieces))
    for start in range(0, table.num_rows, rows_per_piece):
        yield table.slice(start, rows_per_piece).combine_chunks()


def sliced(batches: Iterable[pa.Table], size: int = BATCH_BYTES) -> Iterator[pa.Table]:
    """The same rows, with each large batch split into pieces of about `size` bytes."""
    for table in batches:
        yield from split(table, max(1, round(table.nbytes / size)))


def gathered(batches: Iterable[pa.Table], size: int) -> Iterator[list[pa.Table]]:
    """Consecutive batches in groups. A group ends as soon as it has more than `size` bytes."""
    group: list[pa.Table] = []
    group_bytes = 0
    for batch in batches:
        group.append(batch)
        group_bytes += batch.nbytes
        if group_bytes > size:
            yield group
            group, group_bytes = [], 0
    if group:
        yield group
