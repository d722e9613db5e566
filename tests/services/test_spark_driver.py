import logging
import sys
from pathlib import Path

import psutil
import pytest
from tests.fixtures.processes import background, until
from tests.fixtures.records import labelled

from textknn.errors import InputError
from textknn.installation.drivers import slots_folder, stop_all
from textknn.installation.processes import is_alive
from textknn.services.spark_driver import call

pytestmark = pytest.mark.postgres
CALLS = "tests.services.driver_calls"


@pytest.fixture(autouse=True)
def _drivers(postgres, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    yield
    stop_all()


def driver():
    return psutil.Process(call(f"{CALLS}:identify")[0])


def test_calls_share_one_process_until_it_is_stopped(postgres, caplog):
    with caplog.at_level(logging.INFO, "textknn"):
        first = driver()
    assert "100% 完成" in caplog.messages
    with pytest.raises(InputError, match="no such column"):
        call(f"{CALLS}:refuse")
    assert call(f"{CALLS}:identify") == (first.pid, postgres)
    stop_all()
    assert not is_alive(first)


def test_a_fault_or_a_new_setting_brings_a_fresh_driver(monkeypatch):
    first = driver()
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        call(f"{CALLS}:crash")
    second = driver()
    monkeypatch.setenv("TEXTKNN_SPARK_MASTER", "local[1]")
    assert len({first.pid, second.pid, driver().pid}) == 3


def test_the_work_of_a_killed_task_ends_with_it(tmp_path):
    mark = tmp_path / "pid"
    script = f"from textknn.services.spark_driver import call; call('{CALLS}:hang', '{mark}')"
    with background([sys.executable, "-c", script], tmp_path / "log") as task:
        working = psutil.Process(int(until(lambda: mark.exists() and mark.read_text(), "the call")))
        task.kill()
        until(lambda: not is_alive(working), "the driver to end", seconds=60)
    assert driver().pid != working.pid


def test_an_idle_driver_ends(monkeypatch):
    monkeypatch.setenv("TEXTKNN_SPARK_IDLE_SECONDS", "1")
    idle = driver()
    until(lambda: not is_alive(idle), "the driver to end", seconds=60)
    assert driver().pid != idle.pid


@pytest.mark.airflow
@pytest.mark.spark
@pytest.mark.slow
def test_ingest_goes_to_the_driver_only_with_much_to_read(new_corpus, monkeypatch):
    from textknn.services.tasks import _ingest

    monkeypatch.setenv("TEXTKNN_SPARK_INGEST_MEGABYTES", "1")
    corpus = new_corpus("tickets", engine="spark")
    corpus.write("small.jsonl", labelled("a"))
    assert _ingest("tickets")["added"] == 90
    assert list(slots_folder().glob("*.json")) == []
    corpus.write("large.jsonl", labelled("b", remark="x" * 12_000))
    assert _ingest("tickets")["added"] == 90
    assert "java" in [child.name() for child in driver().children()]
