"""One SparkSession for the whole process, started in the background."""

import atexit
import functools
import logging
import os
import re
import subprocess
import threading
from collections import deque
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkRuntimeError
from pyspark.sql import SparkSession

from textknn.engine.spark_internals import launch_java, skip_pandas_check
from textknn.engine.spark_settings import configuration, is_local, set_environment
from textknn.settings.site import SiteSettings
from textknn.threads import in_background

log = logging.getLogger(__name__)
# It announces each closed connection, even at exit, when the log may be closed too.
logging.getLogger("py4j").setLevel(logging.WARNING)

SECRET_SETTING = re.compile(r"secret|password|token|credential|key$", re.IGNORECASE)
# If Java does not start, the error quotes this many of its last lines, after waiting for them.
QUOTED_LINES = 20
LAST_LINES_SECONDS = 5


def session() -> Future[SparkSession]:
    """The program's own session if it has one, or else ours.

    Java takes seconds to start, in which the caller can read its input.
    """
    skip_pandas_check()
    if running := programs_session():
        return in_background(lambda: running)
    return _our_session()


def programs_session() -> SparkSession | None:
    """The session that the program itself has started. It may stop one and start another."""
    if _our_session.cache_info().currsize:
        return None
    with suppress(PySparkRuntimeError):  # There is none.
        return SparkSession.active()
    return None


@functools.cache
def _our_session() -> Future[SparkSession]:
    site = SiteSettings.load()
    conf = configuration(site)
    set_environment(site)
    return in_background(lambda: _start(conf, on_cluster=not is_local(site)))


def _start(conf: dict[str, str], on_cluster: bool) -> SparkSession:
    # Java's command line, which every user can read, must carry no secret.
    public = {name: value for name, value in conf.items() if not SECRET_SETTING.search(name)}
    gateway, java = _launch_quietly(public, on_cluster)
    context = SparkContext(conf=_spark_conf(conf), gateway=gateway)
    if java is not None:
        atexit.register(_stop, context, java)
    return SparkSession.builder.getOrCreate()


def _spark_conf(settings: dict[str, str]) -> SparkConf:
    return SparkConf(loadDefaults=False).setAll(list(settings.items()))


def _launch_quietly(
    conf: dict[str, str], on_cluster: bool
) -> tuple[Any, "subprocess.Popen[bytes] | None"]:
    """Start Java, with all that it prints going to our log."""
    read_end, write_end = os.pipe()
    last_lines: deque[str] = deque(maxlen=QUOTED_LINES)
    relay = threading.Thread(target=_relay, args=(read_end, last_lines, on_cluster), daemon=True)
    relay.start()
    try:
        with os.fdopen(write_end, "wb") as pipe:
            return launch_java(_spark_conf(conf), pipe)
    except PySparkRuntimeError:
        relay.join(LAST_LINES_SECONDS)
        raise OSError("Spark did not start:\n" + "\n".join(last_lines)) from None


def _relay(descriptor: int, last_lines: deque[str], on_cluster: bool) -> None:
    """Log Java's lines. Users see only a lack of memory, and the warnings of a cluster."""
    with os.fdopen(descriptor, errors="replace") as lines:
        for line in map(str.rstrip, lines):
            last_lines.append(line)
            is_warning = " WARN " in line or " ERROR " in line
            is_out_of_memory = line.startswith("java.lang.OutOfMemoryError")
            is_shown = is_out_of_memory or (on_cluster and is_warning)
            log.log(logging.WARNING if is_shown else logging.DEBUG, "Spark: %s", line)


def _stop(context: SparkContext, java: "subprocess.Popen[bytes]") -> None:
    """Java would end a moment after this process. Waiting for it leaves nothing behind."""
    if java.poll() is None:
        context.stop()
        java.terminate()
        java.wait()
