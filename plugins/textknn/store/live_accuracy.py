"""How the answers that records had compare with the labels that came later."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from textknn.store.corpora import Corpus
from textknn.store.database import Database


@dataclass(frozen=True)
class LiveDay:
    """The records of one day that got their label in one way, after a model had seen them."""

    day: date
    label_from: Literal["source", "correction"]
    records: int
    # Those that the model gave a label, and those that it gave the right one.
    answered: int
    correct: int


def last_days(db: Database, corpus: Corpus, days: int) -> list[LiveDay]:
    """So many days up to the last that the source has labelled, and all since. Oldest first.

    The source's labels may come weeks late, and a correction of a new record must not push them
    out. If it has sent none, every day is given, since corrections are few.
    """
    last_day = db.value("last_day_labelled_by_source", corpus=corpus.id) or date.min
    return db.all(LiveDay, "live_days", name=corpus.name, last_day=last_day, days=days)


def lock_alert(db: Database, corpus: Corpus) -> None:
    """Keep other tasks from sending an alert on a fall until the transaction ends."""
    db.execute("lock_corpus", corpus=corpus.id, lock="textknn fall")


def alerted_until(db: Database, corpus: Corpus) -> date | None:
    """The last day that an alert on a fall has covered."""
    return db.value("fall_alerted_until", corpus=corpus.id)


def mark_alerted(db: Database, corpus: Corpus, until: date) -> None:
    db.execute("set_fall_alerted_until", corpus=corpus.id, day=until)
