"""Each ingest's account: what it read, and what that did to the records."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import NamedTuple

from textknn.store.corpora import Corpus
from textknn.store.database import Database
from textknn.store.records import Changes


@dataclass
class _Rows:
    """The rows are those of the files that went in. A held file counts only as a file."""

    files: int = 0
    held: int = 0
    # Each row that is read is in exactly one of the six counts below it.
    read: int = 0
    kept: int = 0
    duplicate: int = 0
    conflicting: int = 0
    unlabelled: int = 0
    label_rows: int = 0
    set_aside: int = 0


@dataclass
class Account(Changes, _Rows):
    """What an ingest read, and what that changed."""

    # The corpus's labels whose ids have no record yet.
    waiting_labels: int = 0


class Problem(NamedTuple):
    file: str
    row: int | None
    reason: str


def add(db: Database, corpus: Corpus, source: str, day: date, files: int, held: int) -> int:
    """Open an ingest, and give its id."""
    return db.value("add_ingest", corpus=corpus.id, source=source, day=day, files=files, held=held)


def close(db: Database, corpus: Corpus, ingest: int, changes: Changes) -> Account:
    """Count the staged rows, and keep those that were set aside."""
    db.execute("close_ingest", corpus=corpus.id, ingest=ingest, **vars(changes))
    (account,) = db.all(Account, "last_ingest", corpus=corpus.id)
    return account


def last(db: Database, corpus: Corpus) -> Account | None:
    return db.first(Account, "last_ingest", corpus=corpus.id)


def last_arrival(db: Database, corpus: Corpus) -> datetime:
    """When a file last came, or else when the corpus was added."""
    return db.value("last_arrival", corpus=corpus.id)


def problems(db: Database, corpus: Corpus) -> list[Problem]:
    """The rows that the last ingest set aside, the conflicts, and the labels that wait."""
    return db.all(Problem, "ingest_problems", corpus=corpus.id, name=corpus.name)
