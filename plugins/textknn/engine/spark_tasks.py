"""What runs in Spark's Python workers."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from textknn.engine.base import BatchFunction
from textknn.engine.exchange import Exchange
from textknn.errors import InputError
from textknn.filesystem import DamagedFile

# Each row is a whole batch, serialised.
PACKED = pa.schema({"batch": pa.binary()})
# A row's number, by which results are put back in order.
POSITION = pa.field("_position", pa.int64())
# What a job's frame holds, as `SparkSession.range` names it.
TASK_NUMBERS = pa.schema({"id": pa.int64()})


class Ended(NamedTuple):
    """What follows a task's last result, with any error that another attempt would meet too."""

    error: Exception | None = None


class Step(NamedTuple):
    """One `Dataset.map`: its function, the columns to keep, and its shared arguments, if any."""

    function: BatchFunction
    columns: list[str]
    broadcast: Any


def run_tasks(
    work: Any, results: Exchange, numbers: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """Run the numbered tasks of a broadcast function, and post all that it yields."""
    function, tasks = work.value
    for batch in numbers:
        for task in batch["id"].to_pylist():
            for number, result in enumerate(_with_end(function, tasks[task])):
                results.post(f"{task}-{number}", result)
        yield batch


def _with_end(function: Any, task: Any) -> Iterator[Any]:
    try:
        yield from function(task)
    except (InputError, DamagedFile) as error:
        yield Ended(error)
    else:
        yield Ended()


def run_steps(
    steps: Sequence[Step], packed: bool, schema: pa.Schema, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """Take batches, `packed` or not, through the steps and into `schema`, which may be PACKED."""
    for batch in batches:
        tables = unpack(batch) if packed else [pa.Table.from_batches([batch])]
        for table in tables:
            result = _apply_steps(steps, table)
            if not result.num_rows:
                continue
            if schema == PACKED:
                yield pack(result)
            else:
                yield from result.cast(schema).to_batches()


def _apply_steps(steps: Sequence[Step], table: pa.Table) -> pa.Table:
    for function, columns, broadcast in steps:
        if table.num_rows:
            shared = broadcast.value if broadcast else ()
            table = function(table.combine_chunks(), *shared).select(columns)
    return table


def pack(table: pa.Table) -> pa.RecordBatch:
    """A table as one PACKED row."""
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return pa.record_batch([[sink.getvalue().to_pybytes()]], PACKED)


def unpack(rows: pa.Table | pa.RecordBatch) -> Iterator[pa.Table]:
    """The table in each PACKED row. It is copied out, because kernels need aligned arrays."""
    return (pa.ipc.open_stream(row.as_py()).read_all().combine_chunks() for row in rows["batch"])


def keeping_position(batch: pa.Table, function: BatchFunction, *shared: Any) -> pa.Table:
    """The function's result, with the batch's POSITION column."""
    return function(batch, *shared).append_column(POSITION, batch[POSITION.name])
