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

from textknn.atomic import atomic_file
from textknn.errors import InputError
from textknn.filesystem import is_remote, local_path
from textknn.installation import daemons, progress
from textknn.installation.environment import airflow_home, environment, log_file
from textknn.installation.processes import end, python_module
from textknn.settings.corpus import (
    RUN_FIELDS,
    WORD_FILES,
    RunSettings,
    check_overrides,
    corpus_file,
    save_corpus,
)
from textknn.settings.databases import is_database, keep_password, password_file
from textknn.settings.site import dag_id
from textknn.settings.stages import STAGES

log = logging.getLogger(__name__)

POLL_SECONDS = 0.1
# How long an interrupted run may take to end by itself.
INTERRUPT_SECONDS = 15
# Notices line up under the stage's name, which follows the time.
NOTICE_INDENT = " " * len("[  0 s] ")


class Finished(NamedTuple):
    """A DAG run that ended well."""

    key: str
    report: str | None
    # Why its last task had nothing to do, if so.
    skipped: str | None


class _LateInputError(InputError):
    """Bad input that was found once the source had been ingested."""


class Follower:
    """Prints what the tasks of a retraining and of its classification tell, and keeps track."""

    def __init__(self, corpus: str, stack: ExitStack) -> None:
        # The moment also identifies the runs, whose ids Airflow has not yet chosen.
        self.run_after = datetime.now(UTC)
        self.retraining, self.classification = progress.Progress(), progress.Progress()
        self._began = time.monotonic()
        self._runs = [
            (run, stack.enter_context(progress.following(dag_id(corpus, kind), self.run_after)))
            for kind, run in (("retrain", self.retraining), ("classify", self.classification))
        ]

    def catch_up(self) -> None:
        for run, stream in self._runs:
            for event in progress.new_events(stream):
                run.add(event)
                self._show(event)

    def _show(self, event: dict[str, Any]) -> None:
        stage = STAGES.get(event.get("task", ""))
        if stage and stage.progress:
            log.info("[%3.0f s] %s", time.monotonic() - self._began, stage.progress)
        for line in event.get("notice", "").splitlines():
            log.info("%s%s", NOTICE_INDENT, line)

    def failure(self) -> Exception:
        """The error to raise for runs that did not succeed."""
        run = self.classification if self.classification.run_id else self.retraining
        if run.bad_input:
            return (InputError if run.task == "ingest" else _LateInputError)(run.error)
        # Java puts its whole stack in a message.
        problem = (run.error or "the run failed or was stopped").partition("\n\tat ")[0]
        return OSError(f"{run.task}: {problem}\nSee the logs in {log_file('run').parent}")


def run_once(source: str, corpus: str, values: dict[str, Any]) -> Finished:
    """Ingest, retrain and classify. `values` stay as the corpus's settings, except on a trial."""
    if (
        not (is_database(source) or is_remote(source))
        and not local_path(source).expanduser().exists()
    ):
        raise InputError(f"{source} does not exist")
    conf, lasting = _split(values)
    log.info("Starting")
    with ExitStack() as stack:
        stack.enter_context(daemons.start_lock())
        port = daemons.running_port()
        if port:
            # The scheduler keeps runs apart, so others need not wait for this one.
            stack.close()
        stack.enter_context(_configured(corpus, {**lasting, "source": source}))
        check_overrides(corpus, conf)
        follower = Follower(corpus, stack)
        if port:
            succeeded = _run_by_scheduler(corpus, conf, follower, port)
        else:
            succeeded = _run_in_child(corpus, conf, follower)
        if not corpus_file(corpus).exists():
            raise InputError(f"{corpus} was removed while it ran.")
        if not succeeded:
            raise follower.failure()
    retraining = follower.retraining
    return Finished(retraining.run_id, retraining.results.get("report"), retraining.error)


def _split(values: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The values for this run alone, and those that the corpus keeps."""
    is_trial = not values.get("promote", True)
    for_this_run = RUN_FIELDS if is_trial else RunSettings.model_fields
    conf = {name: value for name, value in values.items() if name in for_this_run}
    for name in WORD_FILES:
        if conf.get(name):
            conf[name] = str(Path(conf[name]).expanduser().resolve())
    return conf, {name: value for name, value in values.items() if name not in conf}


@contextmanager
def _configured(corpus: str, values: dict[str, Any]) -> Iterator[None]:
    """Save a corpus's settings. Refused ones are taken back, or they would fail every night."""
    file = corpus_file(corpus)
    before, password_before = _content(file), _content(password_file(file))
    save_corpus(corpus, values)
    saved = _content(file)
    try:
        yield
    except InputError as error:
        if _content(file) != saved:
            # Someone has changed or removed the corpus since, and the later act stands.
            raise
        if before is not None:
            with atomic_file(file) as output:
                output.write(before)
            if password_before is not None:
                keep_password(file, password_before.decode())
        elif not isinstance(error, _LateInputError):
            file.unlink()
            password_file(file).unlink(missing_ok=True)
        raise


def _content(file: Path) -> bytes | None:
    return file.read_bytes() if file.exists() else None


def _run_in_child(corpus: str, conf: dict[str, Any], follower: Follower) -> bool:
    """Run the DAGs in a child process, whose output goes to a log. Say whether they succeeded."""
    arguments = (corpus, follower.run_after.isoformat(), json.dumps(conf))
    with log_file("run").open("w") as output:
        child = psutil.Popen(
            python_module("textknn.installation.dag_run", *arguments),
            env=environment(),
            cwd=airflow_home(),
            # The child ends when this pipe closes, so it cannot outlive us even if we are killed.
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
        )
    with child:
        try:
            while child.poll() is None:
                follower.catch_up()
                time.sleep(POLL_SECONDS)
        finally:
            # A task that is running would take SIGTERM as a notice, and carry on.
            end(child, INTERRUPT_SECONDS, signal.SIGINT)
    follower.catch_up()
    return child.returncode == 0


def _run_by_scheduler(corpus: str, conf: dict[str, Any], follower: Follower, port: int) -> bool:
    """A running scheduler would take up a child's tasks too, so it is given the runs instead."""
    from textknn.installation.scheduled import ScheduledCorpus

    dags = ScheduledCorpus(corpus, port)
    dags.await_dags("retrain", "classify")
    if dags.is_paused("retrain"):
        raise _LateInputError(
            f"{dag_id(corpus, 'retrain')} is paused in Airflow. "
            "Unpause it, or run `textknn down` first."
        )
    if not dags.run("retrain", follower.run_after, conf, follower.catch_up):
        return False
    if not follower.retraining.has_unanswered_records:
        return True
    if dags.is_paused("classify"):
        log.warning("No record is classified while %s is paused.", dag_id(corpus, "classify"))
        return True
    # Assets start this DAG too. Its runs take turns, so when ours ends every record has its answer.
    return dags.run("classify", follower.run_after, {}, follower.catch_up)
