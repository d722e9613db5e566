"""What holds for every DAG, checked without a scheduler."""

import os
import runpy
import select
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from tests.fixtures.site import Site

from textknn.installation.environment import dags_folder
from textknn.settings.dags import DAG_KINDS

pytestmark = pytest.mark.airflow


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("TEXTKNN_HOME", str(tmp_path))
    site = Site(tmp_path)
    site.configure("news", source="/data/news", schedule="0 2 * * *", method="knn")
    site.configure("留言", source="hdfs://cluster/留言", ingest_schedule="*/10 * * * *")
    site.configure("typo", source="/data/typo", shedule="0 2 * * *")
    (tmp_path / "corpora/torn.toml").write_text('source = "')
    (tmp_path / "corpora/bad name.toml").write_text('source = "/data"')
    return tmp_path


@pytest.fixture
def dags(home):
    return dags_in(dags_folder())


def dags_in(folder):
    from airflow.sdk import DAG

    spaces = [runpy.run_path(str(file)) for file in folder.glob("*.py")]
    return {dag.dag_id: dag for space in spaces for dag in space.values() if isinstance(dag, DAG)}


def test_each_corpus_has_its_dags_and_a_broken_one_harms_no_other(dags):
    names = ("news", "留言", "typo", "torn")
    shown = {dag.dag_display_name for dag in dags.values()}
    assert shown == {f"textknn_{name}_{kind}" for name in names for kind in DAG_KINDS}
    assert all(map(str.isascii, dags))
    assert "shedule" in dags["textknn_typo_retrain"].description
    assert dags["textknn_typo_retrain"].task_ids == ["check_configuration"]


def test_every_task_has_retries_a_timeout_and_a_failure_callback(dags):
    from airflow.serialization.serialized_objects import DagSerialization

    for dag in dags.values():
        dag.validate()
        DagSerialization.to_dict(dag)
        assert "textknn" in dag.tags and not dag.catchup and (dag.doc_md or dag.description)
        assert dag.on_failure_callback
        for task in dag.tasks:
            assert task.retries > 0 and task.execution_timeout and task.on_failure_callback


def test_the_retraining_runs_every_stage_in_order(dags):
    from textknn.settings.stages import RUN_STAGES

    order = [task.task_id for task in dags["textknn_news_retrain"].topological_sort()]
    assert [name for name in order if name in RUN_STAGES] == list(RUN_STAGES)
    assert order.index("ingest") < order.index("start") < order.index(RUN_STAGES[0])


def test_the_released_copy_of_the_files_gives_the_same_tasks_in_the_same_order(dags):
    def wiring(dags):
        return {
            (name, task.task_id): (task.downstream_task_ids, task.outlets)
            for name, dag in dags.items()
            for task in dag.tasks
        }

    assert wiring(dags_in(Path(__file__).with_name("released"))) == wiring(dags)


def test_parsing_calls_no_database_and_imports_nothing_heavy(home):
    script = "import runpy, sys; [runpy.run_path(f) for f in sys.argv[1:]]; print(*sys.modules)"
    with socket.create_server(("127.0.0.1", 0)) as database:
        place = f"user@127.0.0.1:{database.getsockname()[1]}/db"
        env = os.environ | {
            "TEXTKNN_POSTGRES": f"postgresql://{place}",
            "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": f"postgresql+psycopg2://{place}",
        }
        command = [sys.executable, "-c", script, *dags_folder().glob("*.py")]
        modules = set(subprocess.check_output(command, env=env, text=True, timeout=200).split())
        assert select.select([database], [], [], 0)[0] == []
    assert "textknn.services.dag_factory" in modules
    assert not modules & {"pyspark", "numba", "sklearn", "scipy", "pyarrow"}
