"""What `textknn status` and the Overview show of each corpus."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from textknn.settings.corpus import corpus_names
from textknn.store.corpora import Corpus
from textknn.store.database import Database, Window
from textknn.store.runs import describe_applied


@dataclass(frozen=True)
class CorpusSummary:
    """A corpus and its champion. The champion's fields are None until there is one."""

    name: str
    has_records: bool
    # Whether a rollback keeps challengers out.
    held: bool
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
    """A run as the lists of runs show it."""

    id: int
    # The id of its DAG run, and whether no later run has the same.
    key: str
    is_last_try: bool
    day: date
    status: str
    started_at: datetime
    training: int
    words_added: int | None
    words_removed: int | None
    accuracy: float | None
    outcome: str | None
    reason: str | None
    # Why a task failed after the run had ended.
    late_failure: str | None
    # False for a run that failed before its settings were read.
    has_begun: bool
    trial: bool
    forced: bool
    overrides: dict[str, Any] | None

    @property
    def result(self) -> str:
        """The gate's outcome for a finished run, and otherwise its status."""
        return self.outcome if self.status == "finished" and self.outcome else self.status

    @property
    def applied(self) -> str | None:
        return describe_applied(self.trial, self.forced, self.overrides) if self.has_begun else None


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
    """Each corpus that has a file or stored data, by name."""
    return db.all(CorpusSummary, "corpus_summaries", configured=corpus_names())


def holdings(db: Database, name: str) -> Holdings:
    """How many live records a corpus has, and when a file last came."""
    (found,) = db.all(Holdings, "holdings", name=name)
    return found


def last_runs(db: Database, name: str, window: Window) -> list[RunLine]:
    """A corpus's runs as they recorded themselves, the latest first."""
    return db.all(RunLine, "last_runs", name=name, **window._asdict())


def labels_waiting_since(db: Database, corpus: Corpus) -> datetime | None:
    """When the first label came that the champion has not learnt. None if there is none."""
    return db.value("labels_waiting_since", corpus=corpus.id)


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
