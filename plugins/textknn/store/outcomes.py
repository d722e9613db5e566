"""When a corpus's ingest and its classification last ended well, and when they last failed."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from textknn.store.corpora import Corpus
from textknn.store.database import Database

Kind = Literal["ingest", "classify"]


@dataclass(frozen=True)
class Outcome:
    succeeded_at: datetime | None = None
    failed_at: datetime | None = None
    # The id of the DAG run that failed.
    failed_key: str | None = None
    reason: str | None = None


def succeeded(db: Database, corpus: Corpus, kind: Kind) -> None:
    """Record a success, which ends any earlier failure."""
    db.execute("record_success", corpus=corpus.id, kind=kind)


def failed(db: Database, corpus: Corpus, kind: Kind, key: str, reason: str) -> None:
    """Record that the DAG run `key` failed. Of two reasons for one run, the first stands."""
    db.execute("record_failure", corpus=corpus.id, kind=kind, key=key, reason=reason)


def last(db: Database, corpus: Corpus, kind: Kind) -> Outcome:
    return db.first(Outcome, "last_outcome", corpus=corpus.id, kind=kind) or Outcome()
