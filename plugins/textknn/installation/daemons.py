"""`textknn up` and `down`: Postgres, Airflow and `textknn serve`, kept alive by supervisord."""

import configparser
import json
import logging
import shlex
import subprocess
import time
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from textknn.atomic import atomic_file
from textknn.errors import InputError
from textknn.installation import drivers
from textknn.installation.environment import (
    add_command_account,
    airflow_home,
    environment,
    log_file,
    web_url,
)
from textknn.installation.postgres import stop_if_unused
from textknn.installation.private import is_free, is_listening, locked
from textknn.installation.processes import end, is_alive, python_module

log = logging.getLogger(__name__)

START_SECONDS = 600
STOP_SECONDS = 120
POLL_SECONDS = 0.2


class Serving(NamedTuple):
    """The corpus that is answered over HTTP, and on which port."""

    corpus: str
    port: int


def _programs(port: int, serving: Serving | None) -> dict[str, list[str]]:
    """Each daemon's command, in the order of starting, which is the reverse of stopping."""
    programs = {
        "postgres": python_module("textknn.installation.postgres_keeper"),
        "api-server": python_module("airflow", "api-server"),
        "dag-processor": python_module("airflow", "dag-processor"),
        "scheduler": python_module("textknn.installation.scheduler", str(port)),
    }
    if serving:
        flags = f"--corpus={serving.corpus}", f"--port={serving.port}"
        programs["serve"] = python_module("textknn", "serve", *flags)
    return programs


def start_lock() -> AbstractContextManager[None]:
    """Held while starting or stopping, and by a run that does without the scheduler."""
    return locked(airflow_home() / "start.lock", "Waiting for another `run`, `up` or `down`")


def running_port() -> int | None:
    """The UI's port, if `up` is running."""
    return _state()["port"] if _supervisor() else None


def running_serving() -> Serving | None:
    """What `up` answers over HTTP, if it is running and was told to."""
    serving = _state().get("serving") if _supervisor() else None
    return Serving(*serving) if serving else None


def up(port: int, serving: Serving | None = None) -> str:
    """Start what is not running, and return the UI's address once all of it answers."""
    with start_lock():
        if running := running_port():
            if serving and serving != running_serving():
                raise InputError("`up` is running with other flags. Run `textknn down` first.")
            return web_url(running)
        if not is_free(port):
            raise InputError(f"Port {port} is taken by another program. Choose one with --port.")
        if serving and (serving.port == port or not is_free(serving.port)):
            raise InputError(f"Port {serving.port} is taken. Choose one with --serve-port.")
        log.info("Starting Postgres")
        variables = environment(port)
        add_command_account()
        log.info("Starting Airflow")
        with log_file("up").open("w") as output:
            launch: dict[str, Any] = {
                "env": variables,
                "cwd": airflow_home(),
                "stdout": output,
                "stderr": output,
            }
            if subprocess.call(python_module("textknn.installation.airflow_cli"), **launch):
                raise OSError(f"Airflow's database could not be prepared. See {log_file('up')}")
            configuration = _write_configuration(_programs(port, serving))
            supervisor = psutil.Popen(
                python_module("supervisor.supervisord", "-c", str(configuration)),
                stdin=subprocess.DEVNULL,
                start_new_session=True,
                **launch,
            )
        try:
            state = {"pid": supervisor.pid, "port": port, "serving": serving}
            with atomic_file(_state_file()) as file:
                file.write(json.dumps(state).encode())
            _wait_for("Airflow", port, supervisor)
            if serving:
                _wait_for("`textknn serve`", serving.port, supervisor)
        except BaseException:
            end(supervisor)
            raise
    return web_url(port)


def down() -> bool:
    """Stop everything, and say whether anything was running."""
    with start_lock():
        supervisor = _supervisor()
        # First, because a driver would hold up the task that holds up the scheduler.
        drivers.stop_all()
        if supervisor:
            end(supervisor, patience=STOP_SECONDS)
            drivers.stop_all()
        _state_file().unlink(missing_ok=True)
        stop_if_unused()
    return supervisor is not None


def _wait_for(server: str, port: int, supervisor: psutil.Process) -> None:
    deadline = time.monotonic() + START_SECONDS
    while not is_listening(port):
        if _a_daemon_cannot_start() or not is_alive(supervisor) or time.monotonic() > deadline:
            raise OSError(f"{server} did not start. See the logs in {log_file('up').parent}")
        time.sleep(POLL_SECONDS)


def _a_daemon_cannot_start() -> bool:
    file = log_file("supervisor")
    return file.exists() and "gave up" in file.read_text()


def _state_file() -> Path:
    return airflow_home() / "up.json"


def _state() -> dict[str, Any]:
    return json.loads(_state_file().read_text())


def _supervisor() -> psutil.Process | None:
    """The running supervisord. After a reboot, the recorded id may be another program's."""
    with suppress(FileNotFoundError, ValueError, psutil.Error):
        process = psutil.Process(_state()["pid"])
        if str(airflow_home() / "supervisord.conf") in process.cmdline():
            return process
    return None


def _write_configuration(programs: dict[str, list[str]]) -> Path:
    """Write supervisord's configuration, whose paths are relative to Airflow's home.

    It has no control socket or port, as signals are enough.
    """
    log_file("supervisor").unlink(missing_ok=True)
    sections = configparser.ConfigParser(interpolation=None)
    sections["supervisord"] = {
        "nodaemon": "true",
        "silent": "true",
        "logfile": "logs/supervisor.log",
        "childlogdir": "logs",
    }
    for priority, (name, command) in enumerate(programs.items()):
        sections[f"program:{name}"] = {
            "command": shlex.join(command).replace("%", "%%"),
            "priority": str(priority),
            "autorestart": "true",
            "startsecs": "1",
            "stopwaitsecs": "20",
            "killasgroup": "true",
            "redirect_stderr": "true",
            "stdout_logfile": f"logs/{name}.log",
            "stdout_logfile_maxbytes": "20MB",
            "stdout_logfile_backups": "2",
        }
    file = airflow_home() / "supervisord.conf"
    with file.open("w") as text:
        sections.write(text)
    return file
