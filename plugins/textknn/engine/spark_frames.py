"""A user's own DataFrames: adding computed columns to one, and reading one's rows.

Nothing here starts, stops or configures a session.
"""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
from pyspark import Broadcast, SparkContext
from pyspark.sql import Column, DataFrame, SparkSession, functions
from pyspark.sql.types import ArrayType, StringType, StructType

from textknn.engine.spark_internals import skip_pandas_check, spark_schema
from textknn.errors import InputError

RESULT = "_textknn_result"
# A streaming job asks for the same broadcast at each of its batches.
CACHED_BROADCASTS = 2

RowFunction = Callable[[Sequence[pa.Array], Any], pa.Table]
"""From some columns of a batch, and a shared value, to a row for each of the batch's."""


class Field(NamedTuple):
    """A column of a frame, or a field of a nested one."""

    column: Column
    holds_text: bool


def fields_of(frame: DataFrame) -> dict[str, Field]:
    """By name, with a nested field named as readers name it: data.text."""
    return dict(_fields(frame.schema, ()))


def _fields(schema: StructType, parents: tuple[str, ...]) -> Iterator[tuple[str, Field]]:
    for field in schema:
        path, kind = (*parents, field.name), field.dataType
        if isinstance(kind, StructType):
            yield from _fields(kind, path)
        else:
            # Unquoted, a dot in a name would be taken for a step into a nested column.
            quoted = ".".join("`" + name.replace("`", "``") + "`" for name in path)
            element = kind.elementType if isinstance(kind, ArrayType) else kind
            yield ".".join(path), Field(functions.col(quoted), isinstance(element, StringType))


def with_computed_columns(
    frame: DataFrame,
    inputs: Sequence[Field],
    function: RowFunction,
    shared: Any,
    schema: pa.Schema,
    renames: Mapping[str, str],
) -> DataFrame:
    """The frame's columns, some under new names, and then the schema's. No job runs yet.

    Only the inputs go to Python, so the other columns may be of any type. `shared` is sent to each
    executor once.
    """
    if not isinstance(frame.sparkSession, SparkSession):
        raise InputError("Spark Connect has no broadcasts. Use a session on the cluster's master.")
    broadcast = _broadcast(frame.sparkSession.sparkContext, shared)

    def compute(*columns: pa.Array) -> pa.Array:
        table = function(columns, broadcast.value).select(schema.names).cast(schema)
        return table.to_struct_array().combine_chunks()

    # Spark tells the kind of function from its annotations, a form that its type stubs lack.
    computed = functions.arrow_udf(compute, spark_schema(schema))  # type: ignore[call-overload]
    result = frame.withColumn(RESULT, computed(*(field.column for field in inputs)))
    return result.withColumnsRenamed(dict(renames)).select("*", f"{RESULT}.*").drop(RESULT)


@functools.lru_cache(CACHED_BROADCASTS)
def _broadcast(context: SparkContext, value: Any) -> Broadcast:
    """Left for Spark to free once it is unused, since the frame may be computed at any time."""
    return context.broadcast(value)


def prepare_to_read(frame: DataFrame) -> None:
    """Make sure that the frame can give its rows as a stream of Arrow batches."""
    if frame.isStreaming:
        raise InputError("A streaming DataFrame has no end, so there is nothing whole to read.")
    skip_pandas_check()
