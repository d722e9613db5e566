"""How tasks tell `textknn run` what they are doing, whichever process runs them.

The command creates a file named after its DAG run, and keeps it locked. A task that finds the file
appends events to it, as JSON lines.
"""

import fcntl
import hashlib
import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO

from textknn.errors import InputError
from textknn.installation.private import private_folder
from textknn.settings.site import home


@dataclass
class Progress:
    """What the tasks of one DAG run have told so far."""

    dag_id: str = ""
    run_id: str = ""
    # The task that started last, and why it failed or was skipped, if it did.
    task: str = "starting"
    error: str | None = None
    bad_input: bool = False
    # What each finished task returned.
    results: dict[str, Any] = field(default_factory=dict)

    def add(self, event: dict[str, Any]) -> None:
        if "task" in event:
            self.dag_id, self.run_id, self.task = event["dag_id"], event["run_id"], event["task"]
            self.error, self.bad_input = None, False
        elif "error" in event:
            self.error, self.bad_input = event["error"], event["bad_input"]
        elif "result" in event:
            self.results[self.task] = event["result"]

    @property
    def has_unanswered_records(self) -> bool:
        """Whether the run's ingest, or its new champion, left records that wait for an answer."""
        ingested, decided = (self.results.get(task) or {} for task in ("ingest", "promote"))
        return bool(ingested.get("unanswered") or decided.get("outgrown_answers"))


def progress_file(dag_id: str, run_after: datetime) -> Path:
    name = hashlib.sha256(f"{dag_id} {run_after.timestamp()}".encode()).hexdigest()
    return _folder() / name


def _folder() -> Path:
    return home() / "airflow" / "progress"


@contextmanager
def following(dag_id: str, run_after: datetime) -> Iterator[BinaryIO]:
    """Create a run's file, for `new_events`. Its lock shows that the command is still alive."""
    private_folder(_folder())
    _delete_abandoned_files()
    file = progress_file(dag_id, run_after)
    file.touch()
    try:
        with file.open("r+b") as stream:
            fcntl.flock(stream, fcntl.LOCK_EX)
            yield stream
    finally:
        file.unlink()


def _delete_abandoned_files() -> None:
    """Delete what killed commands left. An empty file may be a new one, about to be locked."""
    for file in _folder().iterdir():
        with suppress(FileNotFoundError):
            if file.stat().st_size and not _is_locked(file):
                file.unlink()


def new_events(stream: BinaryIO) -> Iterator[dict[str, Any]]:
    """The events since the last call. A line that is still being written is left for the next."""
    while (line := stream.readline()).endswith(b"\n"):
        yield json.loads(line)
    stream.seek(stream.tell() - len(line))


def read(file: Path) -> Progress:
    progress = Progress()
    with file.open("rb") as stream:
        for event in new_events(stream):
            progress.add(event)
    return progress


def followed_runs() -> Iterator[tuple[str, str]]:
    """The DAG's id and the run's id of each run that a living `textknn run` follows."""
    for file in _folder().glob("*"):
        # The file goes when its command ends.
        with suppress(FileNotFoundError):
            if _is_locked(file):
                progress = read(file)
                yield progress.dag_id, progress.run_id


def _is_locked(file: Path) -> bool:
    with file.open("rb") as stream:
        try:
            fcntl.flock(stream, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


class Reporter(logging.Handler):
    """A task's end of the file. As a log handler, it passes on each record as a notice."""

    def __init__(self, file: Path) -> None:
        super().__init__(logging.INFO)
        self.file = file

    def tell(self, **event: Any) -> None:
        if self.file.exists():
            with self.file.open("a") as lines:
                lines.write(json.dumps(event, default=str) + "\n")

    def emit(self, record: logging.LogRecord) -> None:
        self.tell(notice=record.getMessage())


@contextmanager
def reporting(dag_id: str, run_id: str, run_after: datetime, task: str) -> Iterator[Reporter]:
    """Pass on a task's start, its notices and its error."""
    reporter, log = Reporter(progress_file(dag_id, run_after)), logging.getLogger("textknn")
    reporter.tell(dag_id=dag_id, run_id=run_id, task=task)
    log.setLevel(logging.INFO)
    log.addHandler(reporter)
    try:
        yield reporter
    except Exception as error:
        reporter.tell(error=str(error) or repr(error), bad_input=isinstance(error, InputError))
        raise
    finally:
        log.removeHandler(reporter)
