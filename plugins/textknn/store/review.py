"""The documents most worth a person's look, and the labels that people give them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from textknn.errors import InputError
from textknn.store import texts
from textknn.store.corpora import Corpus
from textknn.store.database import Database, Window

MAX_LABEL_LENGTH = 200


@dataclass(frozen=True)
class Doubt:
    """An answer of low confidence, or a training label that its neighbours dispute."""

    kind: Literal["unsure", "suspect"]
    id: str
    text_hash: int
    excerpt: str
    label: str | None
    suggested: str | None
    confidence: float | None


@dataclass(frozen=True)
class Correction:
    id: str
    text_hash: int
    excerpt: str
    label: str
    corrected_by: str
    corrected_at: datetime


def unsure(db: Database, corpus: Corpus, window: Window) -> list[Doubt]:
    """The model's answers, the least confident first."""
    return db.all(Doubt, "unsure_predictions", corpus=corpus.id, **window._asdict())


def suspects(db: Database, corpus: Corpus, window: Window) -> list[Doubt]:
    """The champion's training texts whose neighbours dispute their label, the strongest first."""
    return db.all(Doubt, "suspect_labels", corpus=corpus.id, **window._asdict())


def corrections(db: Database, corpus: Corpus, window: Window) -> list[Correction]:
    """The latest first."""
    return db.all(Correction, "corrections", corpus=corpus.id, **window._asdict())


def classes_on_offer(db: Database, corpus: Corpus, run_id: int) -> list[str]:
    """A run's classes and those that corrections have added, sorted."""
    return sorted(db.column("classes_on_offer", corpus=corpus.id, run=run_id))


def correct(db: Database, corpus: Corpus, labels: Mapping[int, str], by: str) -> int:
    """Give texts, known by their hashes, a label that overrides the source's and the model's."""
    labels = {text_hash: label.strip() for text_hash, label in labels.items()}
    for label in labels.values():
        if not 0 < len(label) <= MAX_LABEL_LENGTH or "\0" in label:
            raise InputError(f"A label has 1 to {MAX_LABEL_LENGTH} characters: {label[:40]!r}")
    found = texts.fetch(db, corpus, list(labels)).to_pydict()
    if missing := set(labels) - set(found["text_hash"]):
        raise InputError(f"{corpus.name} has no text with the hash {min(missing)}.")
    return db.execute(
        "correct",
        corpus=corpus.id,
        hashes=found["text_hash"],
        texts=found["text"],
        labels=[labels[text_hash] for text_hash in found["text_hash"]],
        by=by,
    )


def undo(db: Database, corpus: Corpus, hashes: Sequence[int]) -> int:
    return db.execute("undo_corrections", corpus=corpus.id, hashes=list(hashes))


def hashes_of(db: Database, corpus: Corpus, ids: Sequence[str]) -> dict[str, int]:
    """The text that each record has now."""
    rows = db.rows("live_hashes", corpus=corpus.id, ids=list(ids))
    found = {row["id"]: row["text_hash"] for row in rows}
    if missing := [record for record in ids if record not in found]:
        raise InputError(f"{corpus.name} has no record with the id {', '.join(missing[:10])}.")
    return found


def known_labels(db: Database, corpus: Corpus) -> list[str]:
    """The labels of the live records and of the corrections."""
    return db.column("known_labels", corpus=corpus.id)


def check_known(db: Database, corpus: Corpus, labels: Iterable[str]) -> None:
    """A label that the corpus has never had is more often a slip than a new class."""
    known = known_labels(db, corpus)
    if new := sorted({label.strip() for label in labels} - set(known)):
        raise InputError(
            f"{corpus.name} has no class named {', '.join(new[:10])}. "
            "Fix the spelling, or pass --new-classes."
        )
