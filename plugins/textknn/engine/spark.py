"""The engine on Spark: DataFrames, `mapInArrow`, `groupBy` and broadcasts."""

import functools
import re
import uuid
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import DataFrame, SparkSession, functions

from textknn import filesystem
from textknn.engine.base import BatchFunction, Dataset, Engine, gathered, sliced
from textknn.engine.parquet import parquet_files, read_batches, write_batches
from textknn.engine.spark_internals import spark_schema
from textknn.engine.spark_scratch import scratch_folder
from textknn.engine.spark_session import programs_session, session
from textknn.engine.spark_tasks import PACKED, POSITION, Step, keeping_position, run_steps, unpack
from textknn.errors import InputError
from textknn.settings.site import SiteSettings

# `stream` starts one Spark job for this much input.
STREAM_BYTES = 256 << 20
GLOB_CHARACTER = re.compile(r"[\\*?\[\]{}]")
# A worker's InputError, as it ends the traceback that Spark quotes.
WORKERS_INPUT_ERROR = re.compile(r"^textknn\.errors\.InputError: (.*)", re.MULTILINE)
# The name that Spark gives to every failure to read a file, whatever its cause.
FAILED_READ = "FAILED_READ_FILE"

# These override a cluster whose own settings would pass over damage.
READ_OPTIONS = {
    "ignoreCorruptFiles": "false",
    "ignoreMissingFiles": "false",
    "parquet.page.verify-checksum.enabled": "true",
}
WRITE_OPTIONS = {"parquet.block.size": str(16 << 20)}
# Left to itself, Parquet would hold a hundred whole batches before it looked at their size.
PACKED_WRITE_OPTIONS = WRITE_OPTIONS | {
    "compression": "none",
    "parquet.enable.dictionary": "false",
    "parquet.column.statistics.enabled": "false",
    "parquet.page.size.row.check.min": "1",
    "parquet.page.size.row.check.max": "1",
}


@dataclass
class SparkDataset(Dataset):
    """Consecutive maps wait in `steps`, so that one Python worker runs them all.

    Java converts a batch value by value, which is slow. So data that it only carries or caches is
    `packed`: each row is a whole serialised batch. Only grouping and storing need real columns.
    """

    engine: "SparkEngine"
    schema: pa.Schema
    source: DataFrame
    packed: bool = False
    steps: Sequence[Step] = ()

    def frame(self, packed: bool = False) -> DataFrame:
        """The DataFrame with the steps applied, packed or in real columns."""
        if not self.steps and packed == self.packed:
            return self.source
        schema = PACKED if packed else self.schema
        run = functools.partial(run_steps, self.steps, self.packed, schema)
        return self.source.mapInArrow(run, spark_schema(schema))

    def map(self, function: BatchFunction, schema: pa.Schema, *shared: Any) -> Dataset:
        step = Step(function, schema.names, self.engine.broadcast(shared) if shared else None)
        return replace(self, schema=schema, steps=[*self.steps, step])

    def select(self, *columns: str) -> Dataset:
        schema = pa.schema(map(self.schema.field, columns))
        if self.steps or self.packed:
            return self.map(lambda batch: batch, schema)
        return SparkDataset(self.engine, schema, self.source.select(*columns))

    def sum_by(self, *keys: str, fingerprint: str | None = None) -> Dataset:
        sums = [functions.sum(name).alias(name) for name in self.schema.names if name not in keys]
        frame = self.frame().groupBy(*keys).agg(*sums) if sums else self.frame().distinct()
        return SparkDataset(self.engine, self.schema, frame.select(*self.schema.names))

    def cache(self) -> Dataset:
        # The page cache serves as well as Java's heap, and cannot run out.
        frame = self.frame(packed=True).persist(StorageLevel.DISK_ONLY)
        self.engine.cleanup.callback(frame.unpersist)
        return SparkDataset(self.engine, self.schema, frame, packed=True)

    def spread(self) -> Dataset:
        workers = self.engine.spark.sparkContext.defaultParallelism
        return SparkDataset(self.engine, self.schema, self.frame().repartition(workers))

    def batches(self) -> Iterator[pa.Table]:
        # Through files, because a collected result would have to fit in the driver's JVM.
        folder = self.engine.scratch()
        if not self.steps and not self.packed:
            self.engine.store(self.source, folder, WRITE_OPTIONS)
            return read_batches([folder], self.schema)
        self.engine.store(self.frame(packed=True), folder, PACKED_WRITE_OPTIONS)
        return (table for batch in read_batches([folder], PACKED) for table in unpack(batch))

    def write(self, folder: str) -> None:
        self.engine.store(self.frame(), folder, WRITE_OPTIONS)
        filesystem.sync_folder(folder)


class SparkEngine(Engine):
    def __init__(self, partitions: int | None = None) -> None:
        super().__init__(partitions)
        self.site = SiteSettings.load()
        if running := programs_session():
            # Its master, and not the setting, says whether executors can reach a local folder.
            master = running.sparkContext.master
            self.site = self.site.model_copy(update={"spark_master": master})
        self._session = session()
        self._inputs: dict[str, pa.Schema] = {}

    @property
    def spark(self) -> SparkSession:
        """The session, once it has started."""
        return self._session.result()

    def load(self, batches: Iterable[pa.Table], schema: pa.Schema) -> Dataset:
        folder = self.scratch()
        write_batches(sliced(batches), schema, folder)
        return self.read([folder], schema)

    def read(self, locations: Sequence[str], schema: pa.Schema) -> Dataset:
        if not locations:
            return self.load([], schema)
        for location in locations:
            # This raises for an empty folder or file, which Spark would read as having no rows.
            parquet_files(location)
            self._inputs[location] = pa.unify_schemas([self._inputs.get(location, schema), schema])
        patterns = [GLOB_CHARACTER.sub(r"\\\g<0>", _url(location)) for location in locations]
        reader = self.spark.read.options(**READ_OPTIONS).schema(spark_schema(schema))
        frame = reader.parquet(*patterns)
        if self.partitions:
            frame = frame.repartition(self.partitions)
        return SparkDataset(self, schema, frame)

    def stream(
        self,
        batches: Iterable[pa.Table],
        columns: pa.Schema,
        function: BatchFunction,
        schema: pa.Schema,
        *shared: Any,
    ) -> Iterator[tuple[pa.Table, pa.Table]]:
        result_schema = schema.append(POSITION)
        # Broadcast once for all jobs, and not until the first input is read, as Java is starting.
        step = functools.cache(
            lambda: Step(keeping_position, result_schema.names, self.broadcast((function, *shared)))
        )
        for group in gathered(sliced(batches), STREAM_BYTES):
            rows = pa.concat_tables(batch.select(columns.names).cast(columns) for batch in group)
            rows = rows.append_column(POSITION, pa.array(np.arange(rows.num_rows)))
            source = self.load([rows], rows.schema)
            assert isinstance(source, SparkDataset)
            results = replace(source, schema=result_schema, steps=[step()]).collect()
            results = results.sort_by(POSITION.name).select(schema.names)
            for batch in group:
                yield batch, results[: batch.num_rows]
                results = results[batch.num_rows :]

    def store(self, frame: DataFrame, folder: str, options: dict[str, str]) -> None:
        """Compute a frame into a new, private folder. Every Spark job runs through here."""
        if filesystem.list_folder(folder):
            raise FileExistsError(f"{folder} is not a new folder")
        # Made here, because a session that the program started itself lacks our umask.
        filesystem.make_folder(folder, private=True)
        try:
            frame.write.options(**options).mode("append").parquet(_url(folder))
        except Exception as error:
            if refusal := WORKERS_INPUT_ERROR.search(str(error)):
                raise InputError(refusal[1]) from None
            if FAILED_READ in str(error):
                self._raise_for_damaged_input()
            raise

    def _raise_for_damaged_input(self) -> None:
        """Read the inputs ourselves, because Spark's error does not tell damage from an outage."""
        for location, schema in self._inputs.items():
            for _ in read_batches([location], schema):
                pass

    def broadcast(self, value: Any) -> Any:
        """Send a value to each executor once. It is freed when the engine closes."""
        shared = self.spark.sparkContext.broadcast(value)
        self.cleanup.callback(shared.destroy)
        return shared

    def scratch(self) -> str:
        """The name of a new temporary folder, which the executors can reach too."""
        return f"{self._scratch_root}/{uuid.uuid4().hex}"

    @functools.cached_property
    def _scratch_root(self) -> str:
        return self.cleanup.enter_context(scratch_folder(self.site))


def _url(location: str) -> str:
    """Without a scheme, Spark would look for a local path in the cluster's default file system."""
    if filesystem.is_remote(location):
        return location
    return f"file://{filesystem.local_path(location).resolve()}"
