"""A corpus's row in Postgres, and the locks that order the work on it."""

import uuid
from dataclasses import dataclass
from typing import Literal

from textknn.errors import InputError
from textknn.store import lake
from textknn.store.database import Database

# `records` covers ingest and the lake's text files, `gate` the champion, `answers` the predictions.
Lock = Literal["records", "gate", "answers"]
LOCKS: tuple[Lock, ...] = ("records", "gate", "answers")


@dataclass(frozen=True)
class Corpus:
    id: int
    name: str
    folder: str
    held: bool

    def location(self, path: str) -> str:
        """Where a path within this corpus's part of the lake is."""
        return lake.location(f"{self.folder}/{path}")

    def report_location(self, run_id: int) -> str:
        return self.location(f"reports/{run_id}.html")


def lookup(db: Database, name: str) -> Corpus | None:
    return db.first(Corpus, "corpus", name=name)


def find(db: Database, name: str) -> Corpus:
    if corpus := lookup(db, name):
        return corpus
    raise InputError(f"Nothing has been ingested for a corpus named {name!r}.")


def register(db: Database, name: str) -> Corpus:
    # The suffix keeps apart two databases that share a lake and a corpus name.
    db.execute("add_corpus", name=name, folder=f"{name}-{uuid.uuid4().hex[:8]}")
    return find(db, name)


def lock(db: Database, corpus: Corpus, *locks: Lock) -> None:
    """Wait for locks, which last as long as the transaction. One order rules out deadlock."""
    for name in sorted(locks, key=LOCKS.index):
        db.execute("lock_corpus", corpus=corpus.id, lock=f"textknn {name}")


def remove(db: Database, corpus: Corpus) -> None:
    """Delete all that is stored for a corpus. If it fails part-way, it can be called again."""
    lock(db, corpus, *LOCKS)
    db.execute("delete_run_rows", runs=db.column("run_ids", corpus=corpus.id))
    db.execute("remove_corpus", corpus=corpus.id)
    lake.delete(corpus.location(""))
