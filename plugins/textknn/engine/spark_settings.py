"""The Spark settings and the environment variables that a session starts with."""

import os
import sys
from pathlib import Path

import pyspark

from textknn.engine.java import java_home
from textknn.errors import InputError
from textknn.settings.site import LOOPBACK, SiteSettings

EVERYWHERE = {
    "spark.app.name": "textknn",
    "spark.driver.memory": "2g",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.python.daemon.module": "textknn.engine.spark_worker",
    # One value can be a whole batch of ours. By default Java's streams hold on to a hundred values,
    # outside Spark's memory budget.
    "spark.serializer.objectStreamReset": "1",
    "spark.memory.fraction": "0.4",
}
ON_ONE_MACHINE = {
    "spark.authenticate": "true",
    "spark.driver.host": LOOPBACK,
    "spark.driver.bindAddress": LOOPBACK,
    # Java only moves bytes for us, so a quick start matters more than its best machine code.
    "spark.driver.defaultJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseParallelGC",
    "spark.executorEnv.PYTHONSAFEPATH": "1",
}


def is_local(site: SiteSettings) -> bool:
    """Whether the master is `local`, `local[4]` or the like."""
    return site.spark_master.partition("[")[0] == "local"


def configuration(site: SiteSettings) -> dict[str, str]:
    """Our defaults, overridden by the user's `spark_conf`."""
    if site.spark_master.startswith("sc://"):
        raise InputError("spark_master: Spark Connect has no broadcasts. Name the cluster's master")
    conf = {**EVERYWHERE, "spark.master": site.spark_master}
    if is_local(site):
        conf |= ON_ONE_MACHINE
        conf["spark.executorEnv.PYTHONPATH"] = os.pathsep.join(sys.path)
    return conf | site.spark_conf


def set_environment(site: SiteSettings) -> None:
    """Override the variables that a shell profile may have set for some other Spark."""
    os.environ["JAVA_HOME"] = str(java_home())
    os.environ["SPARK_HOME"] = str(_spark_home(site))
    os.environ["PYSPARK_PYTHON"] = site.spark_conf.get("spark.pyspark.python", sys.executable)
    os.environ.pop("SPARK_REMOTE", None)
    if is_local(site):
        os.environ["SPARK_LOCAL_IP"] = LOOPBACK


def _spark_home(site: SiteSettings) -> Path:
    """The installed `pyspark`, or else the cluster's own Spark if it has the same version."""
    inherited = os.environ.get("SPARK_HOME")
    core_jar = f"jars/spark-core_*-{pyspark.__version__}*.jar"
    if inherited and not is_local(site) and any(Path(inherited).glob(core_jar)):
        return Path(inherited)
    return Path(pyspark.__file__).parent
