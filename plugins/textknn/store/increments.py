"""The ranges that a corpus's source in Postgres has been cut into, by a column that only grows."""

from collections.abc import Collection
from typing import NamedTuple

from textknn.store.corpora import Corpus
from textknn.store.database import Database


class Series(NamedTuple):
    """What is being cut. If any of these changes, the cutting starts again from the first row."""

    source: str
    relation: str
    growing_column: str


class Increment(NamedTuple):
    number: int
    after: str | None
    up_to: str
    # Whether rows may still come into it, so that it must be looked at again.
    is_open: bool


def of(db: Database, corpus: Corpus, series: Series, recheck_hours: float) -> list[Increment]:
    """The increments of a series, in order."""
    given = series._asdict()
    return db.all(Increment, "increments", corpus=corpus.id, hours=recheck_hours, **given)


def add(db: Database, corpus: Corpus, series: Series, up_to: str) -> None:
    db.execute("add_increment", corpus=corpus.id, up_to=up_to, **series._asdict())


def note_checked(db: Database, corpus: Corpus, numbers: Collection[int]) -> None:
    db.execute("note_increments_checked", corpus=corpus.id, numbers=list(numbers))
