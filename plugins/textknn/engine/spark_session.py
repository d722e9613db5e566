"""One SparkSession for the whole process, started in the background."""

import atexit
import functools
import logging
import os
import re
import subprocess
import sys
import threading
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import pyspark
from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkRuntimeError
from pyspark.java_gateway import launch_gateway
from pyspark.sql import SparkSession
from pyspark.sql.pandas import functions as vectorized

from textknn.engine.base import BATCH_BYTES
from textknn.engine.java import java_home
from textknn.errors import InputError
from textknn.settings.site import LOOPBACK, SiteSettings
from textknn.threads import CORES

log = logging.getLogger(__name__)
# It announces each closed connection, even at exit, when the log may be closed too.
logging.getLogger("py4j").setLevel(logging.WARNING)

# mapInArrow asks for pandas and never uses it. Installing it would slow every start of pyarrow.
vectorized.require_minimum_pandas_version = lambda: None  # type: ignore[attr-defined]

SECRET = re.compile(r"secret|password|token|key$", re.IGNORECASE)
EVERYWHERE = {
    "spark.app.name": "textknn",
    "spark.driver.memory": "2g",
    "spark.ui.showConsoleProgress": "false",
    # A row can be a whole batch. Java's streams would hold on to a hundred, outside Spark's budget.
    "spark.serializer.objectStreamReset": "1",
    "spark.memory.fraction": "0.4",
    "spark.python.daemon.module": "textknn.engine.spark_worker",
    "spark.python.sql.dataFrameDebugging.enabled": "false",
    "spark.sql.execution.arrow.maxBytesPerBatch": str(BATCH_BYTES),
    # The counts of short texts take ten times the room of the texts.
    "spark.sql.execution.arrow.maxRecordsPerBatch": "25000",
    "spark.sql.parquet.columnarReaderBatchSize": "256",
    "spark.sql.inMemoryColumnarStorage.batchSize": "1",
    "spark.sql.inMemoryColumnarStorage.compressed": "false",
    "spark.sql.files.openCostInBytes": "1m",
    "spark.ui.enabled": "false",
}
ON_ONE_MACHINE = {
    "spark.authenticate": "true",
    "spark.driver.host": LOOPBACK,
    "spark.driver.bindAddress": LOOPBACK,
    "spark.driver.defaultJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseParallelGC",
    "spark.executorEnv.PYTHONSAFEPATH": "1",
    "spark.sql.shuffle.partitions": str(4 * CORES),
}


def is_local(site: SiteSettings) -> bool:
    return site.spark_master.partition("[")[0] == "local"


def configuration(site: SiteSettings) -> dict[str, str]:
    """Our defaults under the user's settings."""
    if site.spark_master.startswith("sc://"):
        raise InputError("spark_master: Spark Connect has no broadcasts. Name the cluster's master")
    conf = {**EVERYWHERE, "spark.master": site.spark_master}
    if is_local(site):
        conf |= ON_ONE_MACHINE | {"spark.executorEnv.PYTHONPATH": os.pathsep.join(sys.path)}
    return conf | site.spark_conf


@functools.cache
def session() -> Future[SparkSession]:
    """The session to be. Java takes seconds to start, in which the caller can read its input."""
    site = SiteSettings.load()
    conf = configuration(site)
    os.environ["JAVA_HOME"] = str(java_home())
    os.environ.setdefault("SPARK_HOME", str(Path(pyspark.__file__).parent))
    os.environ.setdefault("PYSPARK_PYTHON", conf.get("spark.pyspark.python", sys.executable))
    if is_local(site):
        os.environ.setdefault("SPARK_LOCAL_IP", LOOPBACK)
    return ThreadPoolExecutor(1).submit(_start, conf, is_local(site))


def _start(conf: dict[str, str], local: bool) -> SparkSession:
    if running := SparkSession.getActiveSession() or SparkSession._instantiatedSession:
        return running
    # Java's command line, which every user can read, must carry no secret.
    public = [(name, value) for name, value in conf.items() if not SECRET.search(name)]
    reading, writing = os.pipe()
    said: deque[str] = deque(maxlen=20)
    relay = threading.Thread(target=_relay, args=(reading, said, local), daemon=True)
    relay.start()
    try:
        with os.fdopen(writing, "wb") as pipe:
            gateway = launch_gateway(
                SparkConf(False).setAll(public), {"stdout": pipe, "stderr": pipe}
            )
    except PySparkRuntimeError:
        relay.join(5)
        raise OSError("Spark did not start:\n" + "\n".join(said)) from None
    atexit.register(_stop, gateway.proc)
    return SparkSession(
        SparkContext(conf=SparkConf(False).setAll([*conf.items()]), gateway=gateway)
    )


def _relay(descriptor: int, said: deque[str], local: bool) -> None:
    """Keep Java's chatter off the terminal, but not a cluster's warnings, such as no free cores."""
    with os.fdopen(descriptor, errors="replace") as lines:
        for line in map(str.rstrip, lines):
            said.append(line)
            matters = not local and (" WARN " in line or " ERROR " in line)
            matters = matters or line.startswith("java.lang.OutOfMemoryError")
            log.log(logging.WARNING if matters else logging.DEBUG, "Spark: %s", line)


def _stop(java: "subprocess.Popen[bytes] | None") -> None:
    """Java would end a moment after this process. Waiting leaves nothing behind."""
    if java is not None and java.poll() is None:
        if context := SparkContext._active_spark_context:
            context.stop()
        java.terminate()
        java.wait()
