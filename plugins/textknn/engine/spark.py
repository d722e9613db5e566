"""The engine on Spark: RDDs of Arrow tables, which Python workers read, map and write.

A DataFrame would have Java convert every value on its way in and out of each worker.
"""

import functools
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa
from pyspark import RDD, StorageLevel
from pyspark.sql import SparkSession

from textknn import filesystem
from textknn.engine import spark_tasks as tasks
from textknn.engine.base import BatchFunction, Dataset, Engine, empty, gathered, sliced
from textknn.engine.exchange import Exchange
from textknn.engine.parquet import parquet_files
from textknn.engine.shares import Share, shared_out, task_count
from textknn.engine.spark_jobs import Job, as_tasks
from textknn.engine.spark_scratch import scratch_folder
from textknn.engine.spark_session import programs_session, session
from textknn.settings.site import SiteSettings

# `stream` starts one Spark job for this much input.
STREAM_BYTES = 256 << 20


@dataclass
class SparkDataset(Dataset):
    """Spark runs consecutive steps on `tables` in one Python worker. No table is empty."""

    engine: "SparkEngine"
    schema: pa.Schema
    tables: RDD

    def map(self, function: BatchFunction, schema: pa.Schema, *shared: Any) -> Dataset:
        return self.mapped(function, schema, self.engine.broadcast(shared) if shared else None)

    def mapped(self, function: BatchFunction, schema: pa.Schema, broadcast: Any) -> Dataset:
        """`map`, with arguments that are broadcast already."""
        step = functools.partial(tasks.mapped, function, schema.names, broadcast)
        return SparkDataset(self.engine, schema, self.tables.mapPartitions(step))

    def select(self, *columns: str) -> Dataset:
        return self.map(lambda batch: batch, pa.schema(map(self.schema.field, columns)))

    def sum_by(self, *keys: str, fingerprint: str | None = None) -> Dataset:
        count, compared = self.tables.getNumPartitions(), [fingerprint] if fingerprint else keys
        tables = self.tables
        if count > 1:
            divide = functools.partial(tasks.by_key, count, self.schema, compared)
            tables = _shuffled(tables.mapPartitions(divide), count)
        add_up = functools.partial(tasks.summed, self.schema, keys, fingerprint)
        return replace(self, tables=tables.mapPartitions(add_up))

    def cache(self) -> Dataset:
        # The page cache serves as well as Java's heap, and cannot run out.
        packed = self.tables.mapPartitions(tasks.packed).persist(StorageLevel.DISK_ONLY)
        self.engine.cleanup.callback(packed.unpersist)
        return replace(self, tables=packed.mapPartitions(tasks.unpacked))

    def spread(self) -> Dataset:
        count = self.engine.workers()
        parts = self.tables.mapPartitionsWithIndex(functools.partial(tasks.dealt, count))
        return replace(self, tables=_shuffled(parts, count))

    def batches(self) -> Iterator[pa.Table]:
        return self.engine.run(self.tables)

    def write(self, folder: str) -> None:
        if filesystem.list_folder(folder):
            raise FileExistsError(f"{folder} is not a new folder")
        filesystem.make_folder(folder, private=True)
        write = functools.partial(tasks.written, self.schema, _absolute(folder))
        list(self.engine.run(self.tables.mapPartitionsWithIndex(write)))


def _shuffled(parts: RDD, count: int) -> RDD:
    """The tables of (number, table) pairs, each in the partition of its number."""
    moved = parts.mapPartitions(tasks.addressed).partitionBy(count, int)
    return moved.values().mapPartitions(tasks.unpacked)


class SparkEngine(Engine):
    def __init__(self, partitions: int | None = None) -> None:
        super().__init__(partitions)
        self.site = SiteSettings.load()
        if running := programs_session():
            # Its master, and not the setting, says whether executors can reach a local folder.
            master = running.sparkContext.master
            self.site = self.site.model_copy(update={"spark_master": master})
        self._session = session()

    @property
    def spark(self) -> SparkSession:
        """The session, once it has started."""
        return self._session.result()

    def workers(self) -> int:
        """The executors' cores. Spark counts only those of executors that have come so far."""
        return self.spark.sparkContext.defaultParallelism

    def load(self, batches: Iterable[pa.Table], schema: pa.Schema) -> SparkDataset:
        return self._loaded(batches, schema, Exchange(self._scratch()))

    def _loaded(
        self, batches: Iterable[pa.Table], schema: pa.Schema, exchange: Exchange
    ) -> SparkDataset:
        filesystem.make_folder(exchange.folder, private=True)
        tables = sliced(batch.select(schema.names).cast(schema) for batch in batches)
        sizes = {exchange.keep(table): max(1, table.nbytes) for table in tables}
        return self._dataset(functools.partial(tasks.read_kept, exchange), sizes, schema)

    def read(self, locations: Sequence[str], schema: pa.Schema) -> Dataset:
        folders = (parquet_files(_absolute(location)) for location in locations)
        sizes = {file: size for files in folders for file, size in files.items()}
        return self._dataset(functools.partial(tasks.read_files, schema), sizes, schema)

    def _dataset(
        self,
        read: Callable[[list[Share]], Iterator[pa.Table]],
        sizes: Mapping[str, int],
        schema: pa.Schema,
    ) -> SparkDataset:
        count = self.partitions or task_count(sum(sizes.values()), self.workers())
        tables = as_tasks(self.spark.sparkContext, read, shared_out(sizes, count))
        return SparkDataset(self, schema, tables)

    def stream(
        self,
        batches: Iterable[pa.Table],
        columns: pa.Schema,
        function: BatchFunction,
        schema: pa.Schema,
        *shared: Any,
    ) -> Iterator[tuple[pa.Table, pa.Table]]:
        # Once for all jobs, and not until the first input is read, as Java is starting.
        broadcast = functools.cache(lambda: self.broadcast(shared))
        for group in gathered(sliced(batches), STREAM_BYTES):
            exchange = Exchange(self._scratch())
            loaded = self._loaded(group, columns, exchange)
            # With no shuffle between them, results come in the order of their rows.
            results = loaded.mapped(function, schema, broadcast()).batches()
            waiting = empty(schema)
            for batch in group:
                while waiting.num_rows < batch.num_rows:
                    waiting = pa.concat_tables([waiting, next(results).cast(schema)])
                yield batch, waiting[: batch.num_rows].combine_chunks()
                waiting = waiting[batch.num_rows :]
            next(results, None)  # The job must be over before its input goes.
            exchange.discard()

    def run(self, values: RDD) -> Iterator[Any]:
        """Start a job, which lasts no longer than the engine."""
        return iter(self.cleanup.enter_context(Job(values, self._scratch())))

    def broadcast(self, value: Any) -> Any:
        """Send a value to each executor once. It is freed when the engine closes."""
        shared = self.spark.sparkContext.broadcast(value)
        self.cleanup.callback(shared.destroy)
        return shared

    def _scratch(self) -> str:
        """The name of a new temporary folder, which the executors can reach too."""
        return f"{self._scratch_root}/{uuid.uuid4().hex}"

    @functools.cached_property
    def _scratch_root(self) -> str:
        return self.cleanup.enter_context(scratch_folder(self.site))


def _absolute(location: str) -> str:
    """An executor has another working folder."""
    if filesystem.is_remote(location):
        return location
    return str(filesystem.local_path(location).absolute())
