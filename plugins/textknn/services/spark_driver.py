"""A process that outlives tasks and runs their stages, so that Spark starts once for many.

A task takes a slot by locking its file, starts the slot's driver if there is none, and sends a
function's name over a socket in a private folder. The driver ends when it has been idle, when a
call fails on a fault, and the moment its caller dies, which cancels that task's work.

The driver answers with (kind, content) messages: "accepted", any number of "log", and then "result"
or "error".
"""

import fcntl
import itertools
import json
import logging
import os
import pkgutil
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from textknn.errors import InputError, Skip
from textknn.installation import drivers
from textknn.installation.processes import python_module
from textknn.no_pandas import hide_pandas
from textknn.settings.site import SiteSettings, home
from textknn.store.address import database_url

MODULE = "textknn.services.spark_driver"
log = logging.getLogger(MODULE)

SLOT_POLL_SECONDS = 0.2


def call(function: str, *args: Any) -> Any:
    """The result of `module:function`, run in a shared driver, with its log in this process's."""
    site = SiteSettings.load()
    # An Airflow Connection can be read only here, inside the task.
    request = (function, args, database_url())
    with _slot(site.spark_drivers) as slot:
        connection, (kind, content) = _hand_over(slot, site, request)
        with connection:
            while kind in ("accepted", "log"):
                if kind == "log":
                    logger, level, message = content
                    logging.getLogger(logger).log(level, "%s", message)
                try:
                    kind, content = connection.recv()
                except (EOFError, ConnectionError):
                    raise RuntimeError(f"The Spark driver died. See {slot}.log") from None
    if kind == "error":
        raise content
    return content


@contextmanager
def _slot(count: int) -> Iterator[Path]:
    """Hold one of `count` slots, trying each in turn until one is free."""
    for attempt in itertools.count():
        slot = drivers.slots_folder() / str(attempt % count)
        with slot.with_suffix(".lock").open("a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                if attempt == count - 1:
                    log.info("Waiting for Spark, which another task is using")
                time.sleep(SLOT_POLL_SECONDS)
                continue
            yield slot
            return


def _hand_over(slot: Path, site: SiteSettings, request: Any) -> tuple[Connection, Any]:
    """Send a request to the slot's driver, and return the connection and the first message."""
    settings = site.model_dump_json(exclude={"postgres"})
    # There may be no driver yet, or one that is just ending because it was idle.
    with suppress(OSError, EOFError, ValueError):
        state = json.loads(slot.with_suffix(".json").read_text())
        if state["settings"] == settings:
            return _send(state["folder"], request)
    drivers.stop(slot)
    return _send(_start(slot, settings), request)


def _send(folder: str, request: Any) -> tuple[Connection, Any]:
    if Path(folder).stat().st_uid != os.geteuid():
        raise PermissionError(f"{folder} is no longer ours")
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(f"{folder}/socket")
        connection = Connection(client.detach())
    connection.send(request)
    return connection, connection.recv()


def _start(slot: Path, settings: str) -> str:
    """Start a driver for a slot, and return the folder that holds its socket."""
    # Not under the home folder, whose path may be too long for a socket.
    folder = tempfile.mkdtemp(prefix="textknn-driver-")
    with socket.socket(socket.AF_UNIX) as listener, slot.with_suffix(".log").open("w") as output:
        listener.bind(f"{folder}/socket")
        listener.listen()
        driver = subprocess.Popen(
            python_module(MODULE, folder, str(listener.fileno())),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            cwd="/",
            env={**os.environ, "TEXTKNN_HOME": str(home()), "TMPDIR": folder},
            pass_fds=[listener.fileno()],
            start_new_session=True,
        )
    state = {"pid": driver.pid, "folder": folder, "settings": settings}
    slot.with_suffix(".json").write_text(json.dumps(state))
    return folder


class Caller(logging.Handler):
    """The driver's end of a connection, which takes log records and then the outcome."""

    def __init__(self, connection: Connection) -> None:
        super().__init__(logging.INFO)
        self.connection = connection

    def send(self, kind: str, content: Any = None) -> None:
        assert self.lock
        # If the caller has died, this process is about to end too.
        with self.lock, suppress(OSError):
            self.connection.send((kind, content))

    def emit(self, record: logging.LogRecord) -> None:
        self.send("log", (record.name, record.levelno, self.format(record)))


def _answer(connection: Connection, folder: str) -> bool:
    """Run one call, and say whether this process can be trusted with another."""
    function, args, postgres_url = connection.recv()
    os.environ["TEXTKNN_POSTGRES"] = postgres_url
    caller, done = Caller(connection), threading.Event()
    caller.send("accepted")

    def leave_with_caller() -> None:
        # The caller sends nothing more, so this returns only when its end closes.
        connection.poll(None)
        if not done.is_set():
            shutil.rmtree(folder, ignore_errors=True)
            os._exit(1)

    watcher = threading.Thread(target=leave_with_caller, daemon=True)
    watcher.start()
    logging.getLogger("textknn").addHandler(caller)

    try:
        kind, content = "result", pkgutil.resolve_name(function)(*args)
    except InputError as error:
        # Errors travel as the base classes, since a subclass may not survive pickling.
        kind, content = "error", InputError(str(error))
    except Skip as reason:
        kind, content = "error", Skip(str(reason))
    except Exception as error:
        log.error("%s", traceback.format_exc())
        kind, content = "error", RuntimeError(f"{type(error).__name__}: {error}")
    logging.getLogger("textknn").removeHandler(caller)
    done.set()
    caller.send(kind, content)
    watcher.join()
    return not isinstance(content, RuntimeError)


def serve(folder: str, descriptor: int) -> None:
    """Answer calls on the inherited socket, one at a time, until idle or after a fault."""
    logging.getLogger("textknn").setLevel(logging.INFO)
    # Java must not inherit the socket, or a caller could queue at a driver that is gone.
    os.set_inheritable(descriptor, False)
    with socket.socket(fileno=descriptor) as listener, suppress(TimeoutError, EOFError):
        listener.settimeout(SiteSettings.load().spark_idle_seconds)
        healthy = True
        while healthy:
            with Connection(listener.accept()[0].detach()) as connection:
                healthy = _answer(connection, folder)
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    hide_pandas()
    serve(sys.argv[1], int(sys.argv[2]))
