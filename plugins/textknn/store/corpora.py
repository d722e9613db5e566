"""A corpus's row in Postgres, and the locks that order the work on it."""

import uuid
from dataclasses import dataclass
from typing import Literal, get_args

from textknn.errors import InputError
from textknn.settings.corpus import corpus_file
from textknn.store import lake
from textknn.store.database import Database

# `records` covers ingest and the lake's text files, `gate` the champion, `answers` the predictions,
# `vectors` the lake's files of vectors, and `owner` the lake's owner mark.
Lock = Literal["records", "gate", "answers", "vectors", "owner"]
LOCKS: tuple[Lock, ...] = get_args(Lock)


@dataclass(frozen=True)
class Corpus:
    id: int
    name: str
    folder: str
    # Whether promotion is stopped after a rollback. This has nothing to do with held files.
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


def stored(db: Database) -> list[Corpus]:
    """Every corpus that has a row, configured or not, by name."""
    return db.all(Corpus, "stored_corpora")


def register(db: Database, name: str) -> Corpus:
    """The corpus's row, which is added if the corpus is configured."""
    if corpus := lookup(db, name):
        return corpus
    # A purge deletes the corpus's file under this lock, so a task that outlives it stops here.
    lock_name(db, name)
    if not corpus_file(name).exists():
        raise InputError(f"There is no corpus {name!r}. Add it with `textknn corpus add`.")
    # The suffix keeps apart two databases that share a lake and a corpus name.
    db.execute("add_corpus", name=name, folder=f"{name}-{uuid.uuid4().hex[:8]}")
    return find(db, name)


def lock_name(db: Database, name: str) -> None:
    """Keep others from registering or purging a corpus of this name until the transaction ends."""
    db.execute("lock_corpus_name", name=name)


def lock(db: Database, corpus: Corpus, *locks: Lock) -> None:
    """Wait for locks, which last as long as the transaction. One order rules out deadlock."""
    for name in sorted(locks, key=LOCKS.index):
        db.execute("lock_corpus", corpus=corpus.id, lock=f"textknn {name}")
    check_exists(db, corpus)


def try_to_lock(db: Database, corpus: Corpus, name: Lock) -> bool:
    """Take a lock if it is free, and say whether it was."""
    return db.value("try_to_lock_corpus", corpus=corpus.id, lock=f"textknn {name}")


def exists(db: Database, corpus: Corpus) -> bool:
    """Whether a corpus that was looked up in an earlier transaction is in this one's database."""
    return db.value("has_corpus", corpus=corpus.id, folder=corpus.folder)


def check_exists(db: Database, corpus: Corpus) -> None:
    if not exists(db, corpus):
        raise InputError(
            f"The corpus {corpus.name} is no longer in the database. Either it has just been "
            "purged, or the `postgres` setting now leads to another database."
        )
