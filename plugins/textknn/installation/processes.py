"""Starting and ending our own child processes."""

import signal
import sys
import time
from contextlib import suppress

import psutil

POLL_SECONDS = 0.05
# How long a killed process may take to go.
KILL_SECONDS = 10


def python_module(module: str, *arguments: str) -> list[str]:
    """The command that runs a module, with nothing in the working folder shadowing an import."""
    return [sys.executable, "-P", "-m", module, *arguments]


def end(process: psutil.Process, patience: float = 20, sign: int = signal.SIGTERM) -> None:
    """Ask a process to end, then kill what is left of it and of its descendants."""
    family = [process]
    with suppress(psutil.NoSuchProcess):
        family += process.children(recursive=True)
        process.send_signal(sign)
    _wait(family, patience)
    for member in filter(is_alive, family):
        with suppress(psutil.NoSuchProcess):
            member.kill()
    _wait(family, KILL_SECONDS)


def _wait(family: list[psutil.Process], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while any(map(is_alive, family)) and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)


def is_alive(process: psutil.Process) -> bool:
    """In a container with no init process, what has ended stays listed as a zombie."""
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
