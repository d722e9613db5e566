"""What the pages show of a record: where it is from, and what the source and a model said of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Protocol

from textknn.store import texts
from textknn.store.corpora import Corpus
from textknn.store.database import Database


class Mention(Protocol):
    """A row of any list of records."""

    @property
    def id(self) -> str: ...

    @property
    def text_hash(self) -> int: ...


@dataclass(frozen=True)
class RecordVersion:
    id: str
    text_hash: int
    is_live: bool
    # Its date, or else the day of its ingest.
    day: date
    file: str
    row: int | None
    arrived_at: datetime


@dataclass(frozen=True)
class ShownRecord:
    """Every label is under today's names."""

    id: str
    text_hash: int
    excerpt: str
    # None if no record has this id and text any more.
    day: date | None
    source_label: str | None
    # Those of all the live records with this text.
    source_labels: list[str]
    # The stored answer's classes, best first. `version` is None if no model has been asked.
    answer: list[str]
    confidence: float | None
    reason: str | None
    version: int | None


def version_of(
    db: Database, corpus: Corpus, record_id: str | None, text_hash: int | None
) -> RecordVersion | None:
    """The version of a record that an id, a text or both point to: the live one, or the last."""
    return db.first(RecordVersion, "record_version", corpus=corpus.id, id=record_id, hash=text_hash)


def duplicates(db: Database, corpus: Corpus, record: Mention, limit: int) -> list[str]:
    """The ids of other live records with the same text."""
    return db.column(
        "records_with_text", corpus=corpus.id, id=record.id, hash=record.text_hash, limit=limit
    )


def shown(db: Database, corpus: Corpus, mentions: Sequence[Mention]) -> list[ShownRecord]:
    """In the order given. One whose text has been erased is left out."""
    ids, hashes = [each.id for each in mentions], [each.text_hash for each in mentions]
    excerpts = texts.excerpts(db, corpus, hashes)
    return [
        ShownRecord(excerpt=excerpts[row["text_hash"]], **row)
        for row in db.rows("shown_records", corpus=corpus.id, ids=ids, hashes=hashes)
        if row["text_hash"] in excerpts
    ]


def most_given_classes(db: Database, corpus: Corpus, limit: int) -> list[str]:
    """The classes that corrections give most often."""
    return db.column("most_given_classes", corpus=corpus.id, limit=limit)
