"""A corpus's records, derived from the rows of its published files.

docs/ingest.md states the rules, and include/sql/records.sql has a query for each. The caller holds
the `records` lock.

A *placed* row has no id of the user's, and is known by its file and row. The temporary table `news`
holds the rows of the ingest being applied, and `scope` the ids that are being derived again.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from typing import NamedTuple

from textknn.store.corpora import Corpus, lock
from textknn.store.database import ROWS_WORTH_ANALYZING, Database

# With fewer records than this, any plan is quick.
FEWEST_TO_ANALYZE = 100


@dataclass
class Changes:
    """How many live records something added, gave another text or label, or removed."""

    added: int = 0
    changed: int = 0
    # Records that had no label and now have one, and the reverse.
    labelled: int = 0
    lost_label: int = 0
    relabelled: int = 0
    removed: int = 0
    # Versions of records that a newer one took the place of.
    replaced: int = 0

    def include(self, more: "Changes") -> None:
        for field in fields(self):
            setattr(self, field.name, getattr(self, field.name) + getattr(more, field.name))


class _Event(NamedTuple):
    """How many records a file version affected in one way, which is a field of `Changes`."""

    version: int
    event: str
    records: int


class _Ingest(NamedTuple):
    ingest: int
    # The files that the source no longer had at that time.
    gone: Collection[str]


def apply(
    db: Database, corpus: Corpus, ingest: int, gone: Collection[str]
) -> tuple[Changes, list[str]]:
    """Bring the records up to date with a new ingest's published files.

    Gives what changed, and which of the files that are `gone` turned out to have moved.
    """
    db.execute("create_work_tables")
    db.execute("load_news", ingest=ingest, first_ingest=_first_ingest(db, corpus))
    db.execute("analyze_news")
    events, moved = _apply_news(db, corpus, _Ingest(ingest, gone), with_placed_rows=True)
    by_version: dict[int, Counter[str]] = defaultdict(Counter)
    for version, event, records in events:
        by_version[version][event] += records
    counts = [{"version": key, **vars(Changes(**each))} for key, each in by_version.items()]
    db.execute("count_in_versions", counts=json.dumps(counts))
    total: Counter[str] = Counter()
    for each in by_version.values():
        total.update(each)
    return Changes(**total), moved


@contextmanager
def revising(db: Database, corpus: Corpus, versions: list[int]) -> Iterator[Changes]:
    """Around a change to the state or contents of past file versions.

    Afterwards the records are as if the versions had always been so, and the `Changes` that this
    yields is filled in. Only the ids that the versions can affect are derived again.
    """
    db.execute("create_work_tables")
    db.execute("clear_scope")
    db.execute("add_versions_to_scope", versions=versions)
    first_before = _first_ingest(db, corpus)
    changes = Changes()
    yield changes
    first_now = _first_ingest(db, corpus)
    if first_now != first_before:
        # The days of their undated rows depend on which of the two is first.
        versions = versions + db.column("versions_of_ingests", ingests=[first_before, first_now])
    db.execute("add_versions_to_scope", versions=versions)
    with_placed_rows = db.value("scope_has_placed_rows", corpus=corpus.id, versions=versions)
    if with_placed_rows:
        db.execute("add_placed_rows_to_scope", corpus=corpus.id)
    db.execute("take_out_records", corpus=corpus.id)
    for past in db.all(_Ingest, "ingests_to_replay", corpus=corpus.id):
        db.execute("load_news", ingest=past.ingest, first_ingest=first_now)
        db.execute("narrow_news_to_scope", corpus=corpus.id)
        if db.value("analyze_news") or with_placed_rows:
            _apply_news(db, corpus, past, with_placed_rows)
    changes.include(*db.all(Changes, "count_replay", corpus=corpus.id))
    db.execute("keep_former_records", corpus=corpus.id)
    lock(db, corpus, "answers")
    db.execute("drop_answers_of_former_records", corpus=corpus.id)


def _first_ingest(db: Database, corpus: Corpus) -> int | None:
    """The first ingest with a published text. Its undated rows are visible on every day."""
    return db.value("first_ingest", corpus=corpus.id)


def _apply_news(
    db: Database, corpus: Corpus, ingest: _Ingest, with_placed_rows: bool
) -> tuple[list[_Event], list[str]]:
    """Apply the rows in the table `news`. Gives what they did, and the files that moved.

    Without `with_placed_rows`, `news` lacks the rows that have no id, whose records must then
    not be taken for deleted.
    """
    here = {"corpus": corpus.id, "ingest": ingest.ingest}
    events: list[_Event] = []
    moved: list[str] = []
    if with_placed_rows and ingest.gone:
        moved = db.column("remove_moved_files", gone=list(ingest.gone), **here)
    if db.value("files_come_again", **here):
        if with_placed_rows:
            db.execute("keep_labels_of_placed_rows", **here)
            events += db.all(_Event, "remove_deleted_rows", **here)
        db.execute("load_what_files_said_before", **here)
        db.execute("drop_unchanged_rows", **here)
        db.execute("blank_unchanged_labels", **here)
    db.execute("take_out_late_labels")
    events += _add_versions(db, here)
    if db.execute("make_late_labels_news", **here):
        db.execute("analyze_news")
        events += _add_versions(db, here)
    return events, moved


def _add_versions(db: Database, here: dict[str, int]) -> list[_Event]:
    """Make each row in `news` a version of its record, unless it only repeats the live one."""
    any_revised = db.value("find_revised_ids", **here)
    if any_revised:
        db.execute("drop_repeats", **here)
        db.execute("withdraw_misdated_versions", **here)
    if _outdates_statistics(db, here["corpus"], db.execute("insert_news", **here)):
        db.execute("analyze_records")
    if any_revised:
        db.execute("link_versions", **here)
    return db.all(_Event, "count_news", **here)


def _outdates_statistics(db: Database, corpus_id: int, added: int) -> bool:
    """Whether so many new records are many, or double their corpus.

    Autovacuum overlooks a small corpus beside a large one, and plans then take it to be empty.
    """
    if added >= ROWS_WORTH_ANALYZING:
        return True
    return added >= FEWEST_TO_ANALYZE and 2 * added >= db.value("rows_ever_read", corpus=corpus_id)
