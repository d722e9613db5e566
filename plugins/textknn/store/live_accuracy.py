"""How the answers that records had compare with the labels that came later."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from textknn.store import naming
from textknn.store.corpora import Corpus
from textknn.store.database import Database, Row


@dataclass(frozen=True)
class LiveDay:
    """The records of one day that got their label in one way, after a model had seen them."""

    day: date
    label_from: Literal["source", "correction"]
    records: int
    # Those that the model gave a label, and those that it gave the right one.
    answered: int
    correct: int


@dataclass(frozen=True)
class Tally:
    """The compared records of one day, class or model."""

    of: date | str | int | None
    records: int
    answered: int
    correct: int

    @property
    def accuracy(self) -> float | None:
        return self.correct / self.answered if self.answered else None


@dataclass(frozen=True)
class Breakdown:
    by_day: list[Tally]
    # A record with several classes counts under each.
    by_class: list[Tally]
    by_model: list[Tally]


def breakdown(db: Database, corpus: Corpus, days: int, with_corrections: bool) -> Breakdown:
    """The records of `last_days`, added up in three ways, each in ascending order."""
    rows = _tallies(db, corpus, days, with_corrections)

    def by(column: str) -> list[Tally]:
        return [
            Tally(row[column], row["records"], row["answered"], row["correct"])
            for row in rows
            if row["grouped_by"] == column
        ]

    return Breakdown(by("day"), by("label"), by("model_version"))


def last_days(db: Database, corpus: Corpus, days: int) -> list[LiveDay]:
    """So many days up to the last that the source has labelled, and all since. Oldest first.

    The source's labels may come weeks late, and a correction of a new record must not push them
    out. If it has sent none, every day is given, since corrections are few.
    """
    return [
        LiveDay(row["day"], row["label_from"], row["records"], row["answered"], row["correct"])
        for row in _tallies(db, corpus, days, with_corrections=True)
        if row["grouped_by"] == "label_from"
    ]


def _tallies(db: Database, corpus: Corpus, days: int, with_corrections: bool) -> list[Row]:
    return db.rows(
        "live_tallies",
        corpus=corpus.id,
        last_day=db.value("last_day_labelled_by_source", corpus=corpus.id) or date.min,
        days=days,
        with_corrections=with_corrections,
        levels=naming.label_kind(db, corpus).levels,
    )


def lock_alert(db: Database, corpus: Corpus) -> None:
    """Keep other tasks from sending an alert on a fall until the transaction ends."""
    db.execute("lock_corpus", corpus=corpus.id, lock="textknn fall")


def alerted_until(db: Database, corpus: Corpus) -> date | None:
    """The last day that an alert on a fall has covered."""
    return db.value("fall_alerted_until", corpus=corpus.id)


def mark_alerted(db: Database, corpus: Corpus, until: date) -> None:
    db.execute("set_fall_alerted_until", corpus=corpus.id, day=until)
