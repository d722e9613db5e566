"""Opening a run: the texts that it sees, whether it repeats another, and its row."""

from dataclasses import asdict, dataclass
from datetime import date, datetime
from typing import Any

import pyarrow as pa

from textknn.labels import LabelKind
from textknn.settings.corpus import CorpusSettings
from textknn.store.corpora import Corpus
from textknn.store.database import Database

VISIBLE = pa.schema(
    [
        ("text_hash", pa.int64()),
        ("id", pa.string()),
        ("label", pa.string()),
        ("corrected", pa.bool_()),
        ("conflicting", pa.bool_()),
        ("first_label", pa.bool_()),
    ]
)


@dataclass(frozen=True)
class Inputs:
    """What tells one run of a corpus from another."""

    key: str
    day: date
    # A digest of the texts, labels, word decisions and settings.
    fingerprint: str
    trial: bool
    # Names the backfill that it is part of.
    backfill: str | None


@dataclass(frozen=True)
class Request:
    """What a run's trigger asked for."""

    forced: bool
    # The settings that differ from the corpus's own.
    overrides: dict[str, Any]
    requested_at: datetime | None


@dataclass(frozen=True)
class JudgedRun:
    id: int
    # The gate's.
    reason: str


@dataclass(frozen=True)
class Sizes:
    """How many of a run's texts have each part in it."""

    training: int
    held_out: int
    unlabelled: int
    conflicting: int
    # Of the labelled texts, those that had no label until a person gave one in review.
    first_labels: int


@dataclass(frozen=True)
class Census:
    """How much a run for some day sees."""

    texts: int
    # A text can have several, so this is at least the number of labelled texts.
    labels: int


def census(db: Database, corpus: Corpus, day: date) -> Census:
    (counted,) = db.all(Census, "count_visible_texts", corpus=corpus.id, day=day)
    return counted


def first_hashes(db: Database, corpus: Corpus, day: date, limit: int) -> list[int]:
    """The least hashes among a day's records, which are as good as a random sample."""
    return db.column("first_visible_hashes", corpus=corpus.id, day=day, limit=limit)


def visible_texts(
    db: Database, corpus: Corpus, day: date, kind: LabelKind, last_hash: int
) -> pa.Table:
    """The texts that a run for the day sees, under today's names, in VISIBLE, sorted by hash.

    Those that nobody has labelled are given only up to `last_hash`.
    """
    return db.table(
        "visible_texts",
        VISIBLE,
        corpus=corpus.id,
        day=day,
        several=kind.several,
        last_hash=last_hash,
    )


def same_run(db: Database, corpus: Corpus, inputs: Inputs) -> int | None:
    """The run that an earlier try of the same DAG run opened, if its inputs still hold."""
    return db.value("same_run", corpus=corpus.id, **asdict(inputs))


def unchanged_since(db: Database, corpus: Corpus, inputs: Inputs) -> JudgedRun | None:
    """A judged run that was made from the same inputs, so that another is not worth making."""
    return db.first(JudgedRun, "unchanged_since", corpus=corpus.id, **asdict(inputs))


def abandon_earlier_tries(db: Database, corpus: Corpus, key: str) -> list[int]:
    """Stop the unfinished runs of a DAG run that starts again, and give their ids."""
    return db.column("replace_runs", corpus=corpus.id, key=key)


def add_run(
    db: Database,
    corpus: Corpus,
    inputs: Inputs,
    sizes: Sizes,
    *,
    settings: CorpusSettings,
    word_decisions: dict[str, list[Any]],
    request: Request,
    skip_reason: str | None,
) -> int:
    """Open a run, or with `skip_reason` record one that has nothing to do. Gives its id."""
    return db.value(
        "add_run",
        corpus=corpus.id,
        settings=settings.model_dump(mode="json", exclude_unset=True),
        method=settings.method,
        word_decisions=word_decisions,
        reason=skip_reason,
        **asdict(request),
        **asdict(inputs),
        **asdict(sizes),
    )
