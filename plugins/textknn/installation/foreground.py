"""`textknn run`: one retraining through Airflow, followed from the terminal."""

import json
import logging
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from textknn.errors import InputError
from textknn.filesystem import is_remote
from textknn.installation import daemons
from textknn.installation.environment import airflow_home, environment, log_file
from textknn.installation.private import private_folder
from textknn.installation.processes import end, python_module
from textknn.installation.progress import progress_file
from textknn.settings.corpus import (
    RUN_FIELDS,
    WORD_FILES,
    RunSettings,
    check_overrides,
    corpus_file,
    save_corpus,
)
from textknn.settings.site import dag_id
from textknn.settings.stages import STAGES

log = logging.getLogger(__name__)


class Finished(NamedTuple):
    """A DAG run that ended well."""

    key: str
    report: str | None
    # Why its last task had nothing to do, if so.
    skipped: str | None


def run_once(source: str, corpus: str, values: dict[str, Any]) -> Finished:
    """Ingest and retrain. `values` stay as the corpus's settings, except on a trial."""
    if not is_remote(source) and not Path(source.removeprefix("file://")).expanduser().exists():
        raise InputError(f"{source} does not exist")
    for_this_run = RunSettings.model_fields if values.get("promote", True) else RUN_FIELDS
    conf = {name: value for name, value in values.items() if name in for_this_run}
    conf |= {name: str(Path(conf[name]).resolve()) for name in WORD_FILES if conf.get(name)}
    lasting = {name: value for name, value in values.items() if name not in conf}
    log.info("Starting")
    private_folder(airflow_home() / "progress")
    with ExitStack() as exclusive:
        exclusive.enter_context(daemons.start_lock())
        port = daemons.running_port()
        if port:
            exclusive.close()
        with _configured(corpus, {**lasting, "source": source}):
            check_overrides(corpus, conf)
            outcome = _execute(corpus, conf, port)
            if not outcome.get("succeeded") and outcome.get("bad_input"):
                kind = InputError if outcome["task"] == "ingest" else _LateInputError
                raise kind(outcome["error"])
    if not outcome.get("succeeded"):
        # Java puts its whole stack in a message.
        problem = (outcome.get("error") or "Airflow failed").partition("\n\tat ")[0]
        raise OSError(f"{outcome['task']}: {problem}\nSee the logs in {log_file('run').parent}")

    return Finished(outcome["key"], outcome["report"], outcome["error"])


class _LateInputError(InputError):
    """Bad input that was found once the source had been ingested."""


@contextmanager
def _configured(corpus: str, values: dict[str, Any]) -> Iterator[None]:
    """Refused settings must not stay behind, to fail every night."""
    file = corpus_file(corpus)
    before = file.read_bytes() if file.exists() else None
    save_corpus(corpus, values)
    try:
        yield
    except InputError as error:
        if before is not None:
            file.write_bytes(before)
        elif not isinstance(error, _LateInputError):
            file.unlink()
        raise


def _execute(corpus: str, conf: dict[str, Any], port: int | None) -> dict[str, Any]:
    """Run the DAG in a child process, whose output goes to a log, and return its last events."""
    now = datetime.now(UTC)
    files = [progress_file(dag_id(corpus, kind), now) for kind in ("retrain", "classify")]
    arguments = ("scheduler" if port else "alone", corpus, now.isoformat(), json.dumps(conf))
    with ExitStack() as stack:
        for file in files:
            file.touch()
            stack.callback(file.unlink)
        output = stack.enter_context(log_file("run").open("w"))
        child = psutil.Popen(
            python_module("textknn.installation.dag_run", *arguments),
            env=environment(port),
            cwd=airflow_home(),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        # A task that is running would take SIGTERM as a notice, and carry on.
        stack.callback(end, child, 15, signal.SIGINT)
        return _follow(child, [stack.enter_context(file.open()) for file in files])


def _follow(child: psutil.Popen, streams: list[Any]) -> dict[str, Any]:
    outcome: dict[str, Any] = {"task": "starting"}
    began, running = time.monotonic(), True
    while running:
        running = child.poll() is None
        for event in (json.loads(line) for stream in streams for line in stream):
            outcome |= event
            stage = STAGES.get(event.get("task"))
            if stage and stage.progress:
                log.info("[%3.0f s] %s", time.monotonic() - began, stage.progress)
            elif "notice" in event:
                log.info("        %s", event["notice"].replace("\n", "\n        "))
        time.sleep(0.1)
    return outcome
