"""What `textknn status` and the Overview show of each corpus."""

from dataclasses import dataclass
from datetime import date, datetime

from textknn.store.corpora import Corpus
from textknn.store.database import Database, Window


@dataclass(frozen=True)
class CorpusSummary:
    """A corpus and its champion. The champion's fields are None until there is one."""

    name: str
    held: bool
    last_status: str | None
    champion: int | None
    # Where a rollback goes.
    previous: int | None
    since: datetime | None
    day: date | None
    method: str | None
    training: int | None
    dictionary_words: int | None
    accuracy: float | None
    macro_f1: float | None


@dataclass(frozen=True)
class Holdings:
    records: int
    last_arrival: datetime | None


@dataclass(frozen=True)
class RunLine:
    id: int
    day: date
    status: str
    started_at: datetime
    training: int
    words_added: int | None
    words_removed: int | None
    accuracy: float | None
    outcome: str | None
    reason: str | None


@dataclass(frozen=True)
class Quality:
    model_version: int
    day: date
    accuracy: float
    macro_f1: float


@dataclass(frozen=True)
class Drift:
    day: date
    texts: int
    mean_confidence: float | None
    unknown_share: float
    unanswered_share: float


@dataclass(frozen=True)
class ClassDrift:
    day: date
    label: str | None
    texts: int


@dataclass(frozen=True)
class DriftSource:
    """The answers of one model that drift counts, and the batches that stored them."""

    model_version: int
    texts: int
    first_batch: int
    last_batch: int
    classified_at: datetime


def summaries(db: Database) -> list[CorpusSummary]:
    return db.all(CorpusSummary, "corpus_summaries")


def holdings(db: Database, corpus: Corpus) -> Holdings:
    (found,) = db.all(Holdings, "holdings", corpus=corpus.id)
    return found


def last_runs(db: Database, corpus: Corpus, window: Window) -> list[RunLine]:
    """The latest first."""
    return db.all(RunLine, "last_runs", corpus=corpus.id, **window._asdict())


def quality(db: Database, corpus: Corpus, limit: int) -> list[Quality]:
    """The last models that became champion or stand for an earlier day, oldest first."""
    return db.all(Quality, "quality", name=corpus.name, corpus=corpus.id, limit=limit)


def drift(db: Database, corpus: Corpus, days: int) -> list[Drift]:
    """The last days that have classified texts, oldest first."""
    return db.all(Drift, "drift", name=corpus.name, limit=days)


def class_drift(db: Database, corpus: Corpus, since: date) -> list[ClassDrift]:
    """How many texts were given each label, on each day from `since` on."""
    return db.all(ClassDrift, "class_drift", name=corpus.name, since=since)


def drift_sources(db: Database, corpus: Corpus, since: date) -> list[DriftSource]:
    """The models whose answers stand for the days from `since` on, the latest batch first."""
    return db.all(DriftSource, "drift_sources", corpus=corpus.id, since=since)
