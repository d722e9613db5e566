"""Two ways to run the same functions over Arrow batches: threads, or Spark."""

import sys
from typing import TYPE_CHECKING

from textknn.errors import InputError

# Spark's worker daemon imports this package before it forks, and must not load Arrow.
if TYPE_CHECKING:
    from textknn.engine.base import Engine


def open_engine(name: str = "local", partitions: int | None = None) -> "Engine":
    """An engine, to be used in a `with` block. `partitions` never changes a result."""
    if name == "local":
        from textknn.engine.local import LocalEngine

        return LocalEngine(partitions)
    if name == "spark":
        from textknn.engine.spark import SparkEngine

        return SparkEngine(partitions)
    raise InputError(f"engine: {name!r} is neither 'local' nor 'spark'")


def is_spark_frame(source: object) -> bool:
    """Whether this is a Spark DataFrame. A program that has one has imported Spark already."""
    spark_sql = sys.modules.get("pyspark.sql")
    return isinstance(source, getattr(spark_sql, "DataFrame", ()))
