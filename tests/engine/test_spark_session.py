"""How Spark starts: whose installation it uses, and what other users of the machine can see."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from textknn.settings.site import SiteSettings

pytestmark = pytest.mark.spark

PROGRAM = """
import json, pathlib, psutil, pyarrow as pa, sys
from tests.engine.batch_functions import lengths_of
from textknn.engine import open_engine
from textknn.no_pandas import hide_pandas

hide_pandas()
with open_engine("spark") as engine:
    texts = pa.table({"text": ["路灯"]})
    lengths = engine.load([texts], texts.schema).map(lengths_of, pa.schema({"length": pa.int64()}))
    print(json.dumps({
        "lengths": lengths.cache().collect()["length"].to_pylist(),
        "secret": engine.spark.conf.get("spark.hadoop.some.password"),
        "commands": [child.cmdline() for child in psutil.Process().children()],
        "modes": [path.stat().st_mode & 0o777 for path in pathlib.Path(sys.argv[1]).iterdir()],
    }))
"""


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    """A job run from a shell that was set up for some other Spark, and what it saw."""
    spills = tmp_path_factory.mktemp("spills")
    conf = {"spark.hadoop.some.password": "hunter2", "spark.local.dir": str(spills)}
    variables = {
        "SPARK_HOME": str(tmp_path_factory.mktemp("other-spark")),
        "PYSPARK_PYTHON": "/bin/false",
        "TEXTKNN_SPARK_CONF": json.dumps(conf),
    }
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM, spills],
        cwd=Path(__file__).parents[2],
        env=os.environ | variables,
        capture_output=True,
        text=True,
        umask=0o022,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout) | {"stderr": done.stderr}


def test_another_sparks_variables_are_overridden(job):
    assert job["lengths"] == [2]


def test_a_secret_reaches_spark_but_not_its_command_line(job):
    assert job["secret"] == "hunter2"
    assert "spark.app.name=textknn" in str(job["commands"])
    assert "hunter2" not in str(job["commands"])


def test_java_prints_nothing(job):
    assert job["stderr"] == ""


def test_what_spark_spills_is_private(job):
    assert set(job["modes"]) == {0o700}


@pytest.mark.parametrize("matches", [True, False])
def test_a_clusters_own_spark_is_used_if_its_version_matches(tmp_path, monkeypatch, matches):
    import pyspark

    from textknn.engine.spark_settings import set_environment

    (tmp_path / "jars").mkdir()
    version = pyspark.__version__ if matches else "3.5.1"
    (tmp_path / f"jars/spark-core_2.13-{version}.jar").touch()
    monkeypatch.setattr(os, "environ", {**os.environ, "SPARK_HOME": str(tmp_path)})
    set_environment(SiteSettings(spark_master="yarn"))
    assert Path(os.environ["SPARK_HOME"]) == (tmp_path if matches else Path(pyspark.__path__[0]))
