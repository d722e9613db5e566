"""The whole job with its source and lake on HDFS, on a standalone Spark cluster."""

import json
import subprocess
from functools import partial

import pytest
from tests.fixtures.corpus import export, outcome, retrain_directly
from tests.fixtures.hdfs import modes, put
from tests.fixtures.postgres import execute
from tests.fixtures.site import TEXTKNN, Site

from textknn.filesystem import list_folder
from textknn.settings.site import home

pytestmark = pytest.mark.slow


def test_it_gives_the_local_results_though_a_worker_is_killed(
    hdfs, cluster, postgres, demo_rows, tmp_path
):
    source = export(tmp_path / "source/all.jsonl", demo_rows)
    put(f"{hdfs}/语料/all#1.jsonl", (source / "all.jsonl").read_bytes())
    conf = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.hadoop.dfs.replication": "1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "spark.scheduler.minRegisteredResourcesRatio": "1",
        "spark.cores.max": "2",
    }
    site = Site(
        tmp_path / "site",
        TEXTKNN_POSTGRES=postgres,
        TEXTKNN_LAKE=f"{hdfs}/lake",
        TEXTKNN_SPARK_MASTER=cluster.url,
        TEXTKNN_SPARK_CONF=json.dumps(conf),
        TEXTKNN_SPARK_INGEST_MEGABYTES="0",
    )
    command = [TEXTKNN, "run", f"{hdfs}/语料", "--corpus", "remote", "--settle-seconds=0", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=site.env, **pipes) as job:
        said = []
        for line in job.stderr:
            said.append(line)
            if "Selecting features" in line:
                doomed = cluster.workers[0]
                for process in (*doomed.children(recursive=True), doomed):
                    process.kill()
        printed = job.stdout.read()
    assert job.returncode == 0, "".join(said)
    assert not any("cannot reach" in line for line in said)
    assert any("Lost executor" in line for line in said)
    for worker in ("one", "two"):
        logs = (cluster.folder / worker).rglob("stderr")
        assert any("Finished task" in log.read_text() for log in logs)
    assert json.loads(printed)["report"].startswith(f"{hdfs}/lake/")
    lake = modes(f"{hdfs}/lake")
    assert any("/matrix-" in path and path.endswith(".parquet") for path in lake)
    assert {path: mode for path, mode in lake.items() if mode not in (0o700, 0o600)} == {}
    assert list_folder(f"{hdfs}/lake/scratch") == []
    assert not any("/staged" in path for path in lake)
    assert not (site.home / "lake").exists()

    Site(home()).configure("local", source=source, engine="local")
    retrain_directly("local")
    sql = partial(execute, postgres)
    assert outcome(sql, "remote") | {"day": None} == outcome(sql, "local") | {"day": None}
