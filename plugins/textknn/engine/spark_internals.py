"""The only uses of PySpark beyond its public API. pyproject.toml caps its version for their sake.

Spark's worker daemon imports this module, so each function imports what it needs.
"""

import subprocess
from typing import IO, TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pyarrow as pa
    from pyspark import SparkConf
    from pyspark.sql.types import StructType

OWNER_ONLY_UMASK = 0o077


def launch_java(
    conf: "SparkConf", output: IO[bytes]
) -> tuple[Any, "subprocess.Popen[bytes] | None"]:
    """Start Spark's JVM, and give its gateway and its process: None under `spark-submit`.

    The session builder would do this with every setting on the command line, secrets too, and with
    Java printing on our terminal. It would also leave Spark's cached texts open to other users.
    """
    from pyspark.java_gateway import launch_gateway

    gateway = launch_gateway(conf, {"stdout": output, "stderr": output, "umask": OWNER_ONLY_UMASK})
    return gateway, gateway.proc


def spark_schema(schema: "pa.Schema") -> "StructType":
    """An Arrow schema as Spark's. The public way, an empty DataFrame, fails on nested columns."""
    from pyspark.sql.pandas.types import from_arrow_schema

    return from_arrow_schema(schema)


def skip_pandas_check() -> None:
    """Let `mapInArrow` run without pandas, which it demands and never uses.

    If textknn depended on pandas, Arrow would import it in every program that uses textknn.
    """
    from pyspark.sql.pandas import functions

    functions.require_minimum_pandas_version = lambda: None  # type: ignore[attr-defined]


def run_worker_daemon() -> None:
    """What Spark runs on each executor when `spark.python.daemon.module` is not set."""
    from pyspark.daemon import manager

    manager()
