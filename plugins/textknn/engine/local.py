"""The engine without a JVM: threads over batches, spilling to disk past a memory budget."""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from textknn.engine.base import BatchFunction, Dataset, Engine, empty, sliced, split
from textknn.spool import MemoryBudget, Spool
from textknn.text.hash_table import first_positions
from textknn.threads import CORES, in_threads

# For all the datasets that one engine loads or caches.
MEMORY_BYTES = 1 << 30
# `sum_by` lets at least this much wait before it merges.
MERGE_BYTES = 96 << 20
# A smaller batch is not worth a thread of its own.
MIN_BATCH_BYTES = 128 << 10

Source = Callable[[], Iterable[pa.Table]]
Step = Callable[[pa.Table], pa.Table]


class LocalDataset(Dataset):
    """Each pass calls `source` for batches, and a thread takes each batch through all `steps`."""

    engine: "LocalEngine"

    def __init__(
        self, engine: "LocalEngine", schema: pa.Schema, source: Source, steps: Sequence[Step] = ()
    ) -> None:
        self.engine = engine
        self.schema = schema
        self.source = source
        self.steps = steps

    def map(self, function: BatchFunction, schema: pa.Schema, *shared: Any) -> Dataset:
        def step(batch: pa.Table) -> pa.Table:
            return function(batch, *shared).select(schema.names)

        return LocalDataset(self.engine, schema, self.source, [*self.steps, step])

    def select(self, *columns: str) -> Dataset:
        return self.map(lambda batch: batch, pa.schema(map(self.schema.field, columns)))

    def sum_by(self, *keys: str, fingerprint: str | None = None) -> Dataset:
        summed = functools.partial(_summed, keys=keys)
        if fingerprint:
            summed = functools.partial(_summed_by_hash, keys=keys, fingerprint=fingerprint)
        return LocalDataset(self.engine, self.schema, lambda: sliced([self._sums(summed)]))

    def _sums(self, summed: Callable[[list[pa.Table]], pa.Table]) -> pa.Table:
        """Merge whenever the waiting rows outweigh the sums so far, which keeps the cost linear."""
        sums = empty(self.schema)
        waiting: list[pa.Table] = []
        waiting_bytes = 0
        for batch in self.batches():
            waiting.append(batch.cast(self.schema))
            waiting_bytes += batch.nbytes
            if waiting_bytes > max(MERGE_BYTES, sums.nbytes):
                sums = summed([sums, *waiting])
                waiting, waiting_bytes = [], 0
        return summed([sums, *waiting]) if waiting else sums

    def cache(self) -> Dataset:
        spool_once = functools.cache(lambda: self.engine.spool(self.batches()))
        return LocalDataset(self.engine, self.schema, spool_once)

    def batches(self) -> Iterator[pa.Table]:
        results = in_threads(self._apply_steps, self.source()) if self.steps else self.source()
        return (batch for batch in results if batch.num_rows)

    def _apply_steps(self, batch: pa.Table) -> pa.Table:
        for step in self.steps:
            if batch.num_rows:
                batch = step(batch.combine_chunks())
        return batch

    def write(self, folder: str) -> None:
        # Parquet is slow to import, and `train` and `classify` do without it.
        from textknn.engine.parquet import write_batches

        write_batches(self.batches(), self.schema, folder)


def _summed(tables: list[pa.Table], keys: Sequence[str]) -> pa.Table:
    """One row for each distinct key in the tables, with the sums of the other columns."""
    table = pa.concat_tables(tables)
    values = [name for name in table.column_names if name not in keys]
    # Arrow's threads each build a table of their own and merge them, which doubles the work.
    sums = table.group_by(list(keys), use_threads=False).aggregate([(v, "sum") for v in values])
    names = [name if name in keys else f"{name}_sum" for name in table.column_names]
    return sums.select(names).rename_columns(table.column_names)


def _summed_by_hash(tables: list[pa.Table], keys: Sequence[str], fingerprint: str) -> pa.Table:
    """`_summed` where one column of int64 tells the keys apart, which is several times faster."""
    table = pa.concat_tables(tables)
    # A copy is always writable, so the kernel is compiled for one type of array.
    firsts = first_positions(table[fingerprint].to_numpy().copy())
    is_first = firsts == np.arange(len(firsts))
    columns = {}
    for name in table.column_names:
        if name in keys:
            columns[name] = table[name].filter(is_first)
        else:
            sums = np.zeros(len(firsts), np.int64)
            np.add.at(sums, firsts, table[name].to_numpy())
            columns[name] = sums[is_first]
    return pa.table(columns, schema=table.schema)


def _sliced_for_all_cores(batches: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Slices of the usual size, or smaller ones if that would leave a core without any."""
    slices = sliced(batches)
    first = list(itertools.islice(slices, CORES))
    if len(first) == CORES:
        return itertools.chain(first, slices)
    total_bytes = sum(batch.nbytes for batch in first)
    return sliced(first, max(total_bytes // CORES, MIN_BATCH_BYTES))


class LocalEngine(Engine):
    def __init__(self, partitions: int | None = None) -> None:
        super().__init__(partitions)
        self._budget = MemoryBudget(MEMORY_BYTES)

    def load(self, batches: Iterable[pa.Table], schema: pa.Schema) -> Dataset:
        columns = (batch.select(schema.names) for batch in batches)
        spool = self.spool(self._partitioned(_sliced_for_all_cores(columns)))
        return LocalDataset(self, schema, lambda: spool)

    def read(self, locations: Sequence[str], schema: pa.Schema) -> Dataset:
        from textknn.engine.parquet import read_batches

        return LocalDataset(
            self, schema, lambda: self._partitioned(read_batches(locations, schema))
        )

    def stream(
        self,
        batches: Iterable[pa.Table],
        columns: pa.Schema,
        function: BatchFunction,
        schema: pa.Schema,
        *shared: Any,
    ) -> Iterator[tuple[pa.Table, pa.Table]]:
        def with_result(batch: pa.Table) -> tuple[pa.Table, pa.Table]:
            return batch, function(batch.select(columns.names), *shared).select(schema.names)

        return in_threads(with_result, _sliced_for_all_cores(batches))

    def spool(self, batches: Iterable[pa.Table]) -> Spool:
        """Keep batches for rereading, until the engine closes."""
        spool = self.cleanup.enter_context(Spool(self._budget))
        for batch in batches:
            spool.append(batch)
        return spool

    def _partitioned(self, batches: Iterable[pa.Table]) -> Iterator[pa.Table]:
        for batch in batches:
            yield from split(batch, self.partitions or 1)
