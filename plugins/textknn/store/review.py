"""The documents most worth a person's look, and the labels that people give them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from textknn.errors import InputError
from textknn.labels import label_of
from textknn.store import classes, naming, texts
from textknn.store.corpora import Corpus
from textknn.store.database import Database, Window
from textknn.store.typed_labels import typed_classes, with_parents

NAMED_IN_ERRORS = 10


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
    # None if its class is retired.
    label: str | None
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
    """A run's classes and those that corrections have added, under today's names and sorted."""
    return sorted(db.column("classes_on_offer", corpus=corpus.id, run=run_id))


def correct(db: Database, corpus: Corpus, labels: Mapping[int, str], by: str) -> int:
    """Give texts, known by their hashes, a label that overrides the source's and the model's.

    The labels are as `spelled` gives them.
    """
    naming.lock(db, corpus)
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
        raise InputError(
            f"{corpus.name} has no record with the id {', '.join(missing[:NAMED_IN_ERRORS])}."
        )
    return found


def known_labels(db: Database, corpus: Corpus) -> list[str]:
    """The labels of the live records and of the corrections, under their old and new names."""
    return db.column("known_labels", corpus=corpus.id)


def spelled(
    db: Database,
    corpus: Corpus,
    typed: Iterable[str],
    known: Iterable[str] | None = None,
    new_classes: bool = False,
) -> dict[str, str]:
    """The label that each of these stands for, under today's names.

    A sheet or a page may be older than a rename, so a former name means what it does in files.
    A name that is not among the `known` classes, by default all of the corpus's, is more often a
    slip than a new class, and is refused unless `new_classes`.
    """
    naming.lock(db, corpus)
    kind = naming.label_kind(db, corpus)
    if known is None:
        known = [each.name for each in classes.listed(db, corpus)]
    known = with_parents(known, kind)
    parts = {label: typed_classes(label, kind, known) for label in set(typed)}
    unknown = {name for names in parts.values() for name in names} - known
    former = naming.renamed(db, corpus, unknown)
    if retired := sorted(name for name, today in former.items() if today is None):
        raise InputError(
            f"The class {retired[0]} is retired. `textknn classes log` has the change."
        )
    if not new_classes and (
        new := sorted(name for name in unknown if former.get(name) not in known)
    ):
        hint = " Divide a text's classes by |." if kind.several else ""
        raise InputError(
            f"{corpus.name} has no class named {', '.join(new[:NAMED_IN_ERRORS])}. "
            f"Fix the spelling, or pass --new-classes.{hint}"
        )
    return {
        label: label_of(former.get(name) or name for name in names) or ""
        for label, names in parts.items()
    }
