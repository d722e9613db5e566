"""How tasks tell `textknn run` what they are doing, whichever process runs them.

The command creates a file named after its DAG run. A task that finds one appends JSON lines to it.
"""

import hashlib
import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from textknn.errors import InputError
from textknn.settings.site import home


def progress_file(dag_id: str, run_after: datetime) -> Path:
    name = hashlib.sha256(f"{dag_id} {run_after.timestamp()}".encode()).hexdigest()
    return home() / "airflow" / "progress" / name


def tell(file: Path, **event: Any) -> None:
    if file.exists():
        with file.open("a") as lines:
            lines.write(json.dumps(event) + "\n")


class Forward(logging.Handler):
    def __init__(self, file: Path) -> None:
        super().__init__(logging.INFO)
        self.file = file

    def emit(self, record: logging.LogRecord) -> None:
        tell(self.file, notice=record.getMessage())


@contextmanager
def reporting(dag_id: str, run_after: datetime, task: str) -> Iterator[None]:
    """Pass on a task's start, its notices and its error."""
    file = progress_file(dag_id, run_after)
    handler, log = Forward(file), logging.getLogger("textknn")
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    tell(file, task=task, error=None, bad_input=False)
    try:
        yield
    except Exception as error:
        tell(file, error=str(error) or repr(error), bad_input=isinstance(error, InputError))
        raise
    finally:
        log.removeHandler(handler)
