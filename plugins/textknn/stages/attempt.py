"""One try at one stage of a run: it writes under a new name, and the first try to commit wins."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from textknn.engine import open_engine
from textknn.engine.base import Dataset, Engine
from textknn.errors import Skip
from textknn.store import corpora, lake, ownership, picking, runs, sweeping
from textknn.store.database import Database, connect
from textknn.store.runs import Role, Run, load_run, new_path

Result = dict[str, Any]


class _Superseded(Exception):
    """Another attempt has committed this stage, or the run was stopped."""


class Attempt:
    def __init__(self, run: Run, stage: str) -> None:
        self.run, self.stage = run, stage
        # The folders that it has begun to write, by name.
        self.paths: dict[str, str] = {}

    def engine(self) -> Engine:
        return open_engine(self.run.settings.engine)

    def texts(self, engine: Engine, *roles: Role, labels: bool = False) -> Dataset:
        """The run's texts in some roles with their hashes, and with `labels` their ids too."""
        members = self.run.members(*roles)
        wanted = members if labels else members.select(["text_hash"])
        with connect() as db:
            return picking.dataset(db, self.run.corpus, engine, wanted)

    def folder(self, name: str | None = None) -> str:
        """A new lake location, which the run has once the stage commits.

        The run knows it by the stage's name. A stage's further folders need a `name` each.
        """
        name = name or self.stage
        self.paths[name] = new_path(self.run.id, name)
        return self.run.corpus.location(self.paths[name])

    @contextmanager
    def commit(self, **result: Any) -> Iterator[Database]:
        """The one transaction that stores the stage's rows and records it as done."""
        with connect() as db:
            self.claim(db, result)
            yield db

    def claim(self, db: Database, result: Result) -> None:
        """Lock the run's row until the transaction ends, and record the stage as done."""
        if not runs.resume(db, self.run.id):
            raise _Superseded
        if not runs.add_stage(db, self.run.id, self.stage, self.paths.get(self.stage), result):
            raise _Superseded
        for name in self.paths.keys() - {self.stage}:
            runs.add_stage(db, self.run.id, name, self.paths[name], {})
        if self.paths:
            ownership.confirm(db, self.run.corpus)
            ownership.record_change(db, self.run.corpus)


Work = Callable[[Attempt], None]


def stage(name: str) -> Callable[[Work], Callable[[int], Result]]:
    """Turn a stage's work into `run(run_id)`, which gives the same result however often called.

    `name` is stored in Postgres and in the lake's paths, so it must never change.
    """

    def decorate(work: Work) -> Callable[[int], Result]:
        @functools.wraps(work, assigned=("__module__", "__name__", "__qualname__", "__doc__"))
        def run(run_id: int) -> Result:
            return _run_once(work, run_id, name)

        return run

    return decorate


def _run_once(work: Work, run_id: int, name: str) -> Result:
    """The stage's stored result. The work is done first, unless an attempt has committed it."""
    attempt = Attempt(_current(run_id), name)
    if name in attempt.run.results:
        return attempt.run.results[name]
    try:
        with lake.reading():
            _check_matrix(attempt.run)
            work(attempt)
    except Exception:
        corpus = attempt.run.corpus
        for path in attempt.paths.values():
            with connect() as db:
                sweeping.delete_attempt(db, corpus, run_id, path)
        with connect() as db:
            corpora.check_exists(db, corpus)
            now = load_run(db, run_id)
        # A commit can fail after it took effect, so Postgres says whether the stage is done.
        if name not in now.results and not now.is_stopped:
            raise
    return _current(run_id).results[name]


def _check_matrix(run: Run) -> None:
    """Spark writes the matrix as several files, and would not notice that one has gone."""
    if "matrix" in run.results and "build" not in run.results:
        lake.check_rows(run.location("matrix"), run.members("training").num_rows)


def _current(run_id: int) -> Run:
    """The run as it stands. Raises Skip if it has been stopped."""
    with connect() as db:
        run = load_run(db, run_id)
    if run.is_stopped:
        raise Skip(run.reason)
    return run
