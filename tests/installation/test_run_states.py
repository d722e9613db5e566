"""The answers that need no running Airflow. The rest are in the scheduler's suite."""

import socket
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from textknn.installation import daemons, progress
from textknn.installation.environment import passwords_file
from textknn.installation.run_states import ask_private_airflow

RUN = ("textknn_news_retrain", "manual__1")


@pytest.fixture(autouse=True)
def _home(tmp_path, monkeypatch):
    monkeypatch.setenv("TEXTKNN_HOME", str(tmp_path))


def state():
    answer = ask_private_airflow([RUN], [RUN[0]])
    assert answer.problem and not answer.latest
    return answer.state(*RUN)


def test_nothing_is_known_of_the_runs_in_a_users_own_airflow(tmp_path):
    assert state() == "unknown"
    assert not list(tmp_path.iterdir())


def test_without_up_a_run_is_alive_only_while_its_command_is():
    passwords_file()
    now = datetime.now(UTC)
    with progress.following(RUN[0], now), progress.reporting(*RUN, now, "ingest"):
        assert state() == "running"
    assert state() == "stopped"


def test_a_server_that_does_not_answer_is_not_a_missing_run(monkeypatch):
    passwords_file()
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        monkeypatch.setattr(daemons, "running_port", lambda: not_listening.getsockname()[1])
        assert state() == "unknown"


def test_an_event_that_is_half_written_waits_for_its_end():
    now = datetime.now(UTC)
    with (
        progress.following(RUN[0], now) as stream,
        progress.progress_file(RUN[0], now).open("ab", buffering=0) as task,
    ):
        task.write(b'{"notice": "one"}\n{"notice": "t')
        assert list(progress.new_events(stream)) == [{"notice": "one"}]
        task.write(b'wo"}\n')
        assert list(progress.new_events(stream)) == [{"notice": "two"}]


def test_what_a_killed_command_left_is_deleted_by_the_next():
    first, second, third = (datetime(2026, 3, day, tzinfo=UTC) for day in (1, 2, 3))
    with progress.following(RUN[0], first), progress.reporting(*RUN, first, "ingest"):
        abandoned = progress.progress_file(RUN[0], second)
        abandoned.write_text('{"notice": "Ingest: 5 read"}\n')
        with progress.following(RUN[0], third):
            assert not abandoned.exists() and progress.progress_file(RUN[0], first).exists()


def test_asking_does_not_import_airflow():
    code = "import sys, textknn.installation.run_states; print(*sys.modules)"
    assert "airflow" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()
