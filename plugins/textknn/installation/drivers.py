"""Finding and ending this machine's shared Spark drivers. Each has a slot with a state file."""

import json
import shutil
import socket
from contextlib import suppress
from pathlib import Path

import psutil

from textknn.installation.private import private_folder
from textknn.installation.processes import end
from textknn.settings.site import home


def stop_all() -> None:
    """End this machine's drivers."""
    for state in slots_folder().glob("*.json"):
        stop(state.with_suffix(""))


def slots_folder() -> Path:
    """Machines may share a home folder, but not a process."""
    return private_folder(private_folder(home() / "drivers") / socket.gethostname())


def stop(slot: Path) -> None:
    """End a slot's driver, if it has one, and delete the driver's temporary folder."""
    # With no state file, or one that a crash cut short, there is no process that we could name.
    with suppress(FileNotFoundError, ValueError):
        state = json.loads(slot.with_suffix(".json").read_text())
        # The driver may have ended, and its id may now be another program's.
        with suppress(psutil.Error):
            if state["folder"] in (driver := psutil.Process(state["pid"])).cmdline():
                end(driver)
        shutil.rmtree(state["folder"], ignore_errors=True)
    slot.with_suffix(".json").unlink(missing_ok=True)
