"""Fail, in turn, each call that a task makes to the lake and to Postgres, and try it again."""

import errno
import re
import shutil
from contextlib import contextmanager
from pathlib import Path

import psycopg2
import pytest
from psycopg2.extensions import connection
from psycopg2.extras import RealDictCursor
from tests.fixtures.lake import (
    copy_database,
    cut_short,
    lengthened,
    places_holding,
    stored_texts,
    switch_database,
    text_files,
)
from tests.fixtures.postgres import execute
from tests.fixtures.records import labelled

from textknn.checking.damage import check
from textknn.checking.repair import repair
from textknn.erasure.records import erase
from textknn.filesystem import local
from textknn.stages import prune
from textknn.store import texts

pytestmark = [pytest.mark.postgres, pytest.mark.slow]
ROWS = labelled("a", 24)
MOST_CALLS = 2000
READS = ("entry", "list_entries", "open_to_read", "mode")
CHANGES = ("make_folder", "set_mode", "move", "delete")


class Faults:
    """Counts the calls to the lake and to Postgres, and fails the one whose number is `failing`.

    A call that changes something counts twice: it can fail before it takes effect, or after.
    """

    def __init__(self, lake, failing):
        self.lake, self.failing = str(lake), failing
        self.calls = []
        self.writing_commits = 0

    def call(self, name, error):
        self.calls.append(name)
        if len(self.calls) == self.failing:
            raise error

    def lake_call(self, name, location):
        if location.startswith(self.lake):
            self.call(f"{name} {location}", OSError(errno.EIO, "Input/output error", location))

    def postgres_call(self, name):
        self.call(name, psycopg2.OperationalError("server closed the connection unexpectedly"))

    @contextmanager
    def installed(self):
        with pytest.MonkeyPatch.context() as patch:
            for name in (*READS, *CHANGES):
                patch.setattr(local, name, self._failing(name, getattr(local, name)))
            patch.setattr(local, "open_to_write", self._failing_write(local.open_to_write))
            patch.setattr(psycopg2, "connect", self._failing_connect(psycopg2.connect))
            yield

    def _failing(self, name, function):
        def call(location, *arguments, **options):
            self.lake_call(name, location)
            result = function(location, *arguments, **options)
            if name in CHANGES:
                self.lake_call(f"after {name}", location)
            return result

        return call

    def _failing_write(self, open_to_write):
        @contextmanager
        def call(location):
            self.lake_call("write", location)
            with open_to_write(location) as file:
                yield file
            try:
                self.lake_call("half way through writing", location)
            except OSError:
                cut_short(Path(location))
                raise
            self.lake_call("after writing", location)

        return call

    def _failing_connect(self, connect):
        faults = self

        class Cursor(RealDictCursor):
            def execute(self, query, values=None):
                faults.postgres_call(query.strip()[:80])
                return super().execute(query, values)

            def copy_expert(self, *arguments, **options):
                faults.postgres_call("copy")
                return super().copy_expert(*arguments, **options)

        class Connection(connection):
            def commit(self):
                faults.postgres_call("commit")
                with self.cursor(cursor_factory=RealDictCursor) as cursor:
                    cursor.execute("SELECT pg_current_xact_id_if_assigned() IS NOT NULL AS wrote")
                    wrote = cursor.fetchone()["wrote"]
                super().commit()
                faults.writing_commits += wrote
                faults.postgres_call("after commit")

        def call(url, **options):
            faults.postgres_call("connect")
            return connect(
                url, **options | {"cursor_factory": Cursor}, connection_factory=Connection
            )

        return call


def shape(lake):
    """What the lake holds, with each file's size and without the random parts of names."""
    return tuple(
        sorted(
            (re.sub("[0-9a-f]{16,}", "", str(path)), path.is_file() and path.stat().st_size)
            for path in lake.rglob("*")
        )
    )


@pytest.fixture
def fail_each_call(tickets, postgres_server, monkeypatch):
    """Run a task once for each of its calls, from the same start, with that call failing.

    Many failures leave the same state behind. Each distinct one is retried and checked.
    """

    def run(task, expected_rows, also=lambda: None):
        template, saved_lake = tickets.url, tickets.lake.with_name("saved")
        tickets.lake.mkdir(exist_ok=True)
        shutil.copytree(tickets.lake, saved_lake)
        start = shape(tickets.lake)
        switch_database(monkeypatch, tickets, copy_database(postgres_server, template))
        retried = set()
        for number in range(1, MOST_CALLS):
            faults = Faults(tickets.lake, number)
            try:
                with faults.installed():
                    task()
            except (OSError, psycopg2.OperationalError) as error:
                assert not isinstance(error, ValueError), "An outage was taken for damage."
            else:
                assert len(faults.calls) < number, f"Ignored: {faults.calls[number - 1]}"
                return faults.calls
            state = (faults.writing_commits, shape(tickets.lake))
            is_new = state not in retried
            if is_new:
                retried.add(state)
                task()
                failed = faults.calls[number - 1]
                assert check("tickets").problems == [], failed
                assert stored_texts(tickets) == sorted(row["text"] for row in expected_rows), failed
                assert not tickets.stale_folders(), failed
                also()
            if is_new or faults.writing_commits:
                execute(postgres_server.url(), f"DROP DATABASE {tickets.url.rpartition('/')[2]}")
                switch_database(monkeypatch, tickets, copy_database(postgres_server, template))
            if shape(tickets.lake) != start or is_new or faults.writing_commits:
                shutil.rmtree(tickets.lake)
                shutil.copytree(saved_lake, tickets.lake)
        raise AssertionError("The task never came to its last call.")

    return run


def assert_met(calls, *kinds):
    """The task really made calls of these kinds, so that they were failed."""
    for kind in kinds:
        assert any(call.startswith(kind) for call in calls), kind


def live_ids(corpus):
    return sorted(record for (record,) in corpus.sql("SELECT id FROM live_records"))


@pytest.mark.parametrize("earlier", [0, 3], ids=["first", "later"])
def test_ingest(tickets, fail_each_call, earlier):
    if earlier:
        tickets.add("a.jsonl", ROWS[:earlier])
    tickets.write("b.jsonl", ROWS[earlier:6])

    def has_each_record_once():
        assert live_ids(tickets) == [row["id"] for row in ROWS[:6]]

    calls = fail_each_call(tickets.ingest, ROWS[:6], has_each_record_once)
    assert_met(calls, "list_entries", "half way", "copy", "after commit")


def test_compaction_and_pruning(tickets, fail_each_call, monkeypatch):
    tickets.configure(keep_versions=1)
    for number in range(2):
        tickets.add(f"{number}.jsonl", ROWS[number::2])
    first = tickets.retrain()
    tickets.retrain(force=True)
    last = tickets.start(force=True)
    tickets.finish(last, until="report")
    monkeypatch.setattr(texts, "MOST_SMALL_FILES", 2)

    def is_merged_and_pruned():
        assert len(text_files(tickets)) == 1
        assert tickets.sql("SELECT id FROM runs WHERE pruned") == [(first,)]
        assert not list(tickets.lake.rglob(f"reports/{first}.html"))

    calls = fail_each_call(lambda: prune.run(last), ROWS, is_merged_and_pruned)
    assert_met(calls, "list_entries", "half way", "delete", "after commit")


def test_erasure(tickets, fail_each_call):
    secret = "zhangsanfeng"
    private = [{**row, "text": f"{secret} {row['text']}"} for row in labelled("private", 3)]
    tickets.add("a.jsonl", ROWS + private)
    tickets.retrain()
    assert "model" in places_holding(tickets, secret)

    def is_gone():
        assert places_holding(tickets, secret) == set()

    ids = [row["id"] for row in private]
    calls = fail_each_call(lambda: erase("tickets", ids), ROWS, is_gone)
    assert_met(calls, "list_entries", "half way", "delete", "after commit")


def test_repair(tickets, fail_each_call):
    rows = lengthened(ROWS[:4])
    tickets.add("a.jsonl", rows)
    cut_short(text_files(tickets)[0])
    calls = fail_each_call(lambda: repair("tickets", "ann"), rows)
    assert_met(calls, "half way", "delete", "after commit")
