"""The documents most worth a person's look, and the labels that people may give them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from textknn.errors import InputError
from textknn.labels import LabelKind, label_of
from textknn.languages import sentence
from textknn.store import classes, label_kinds, naming, queues, texts
from textknn.store.corpora import Corpus
from textknn.store.corrections import Edit, save, standing
from textknn.store.database import Database, Row, Window
from textknn.store.typed_labels import typed_classes, with_parents

NAMED_IN_ERRORS = 10
MOST_COUNTED = 1000


@dataclass(frozen=True)
class Doubt:
    """A text that waits for a person's label."""

    kind: Literal["sample", "unsure", "unanswered", "suspect", "conflict"]
    id: str
    text_hash: int
    excerpt: str
    # What a save names as `seen`.
    revision: int
    # The model's answer, or a suspect's own label.
    label: str | None = None
    suggested: str | None = None
    confidence: float | None = None
    # Why the model gave no label.
    reason: str | None = None
    # The labels that a conflict's records have.
    disputed: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Correction:
    id: str
    text_hash: int
    excerpt: str
    # None if its class is retired.
    label: str | None
    corrected_by: str
    corrected_at: datetime
    revision: int
    # The label that it replaced, and what gave that. Those of a conflict are joined as a set is.
    earlier: str | None
    earlier_from: Literal["correction", "source", "model"] | None


def queue(db: Database, corpus: Corpus, window: Window) -> list[Doubt]:
    """The unlabelled texts that would teach most, as `review_queue` last ordered them."""
    return _doubts(db, corpus, _queued(db, corpus, window))


def unsure(db: Database, corpus: Corpus, window: Window) -> list[Doubt]:
    """The model's answers, the least confident first."""
    return _doubts(db, corpus, _answers(db, corpus, window, answered=True))


def unanswered(db: Database, corpus: Corpus, window: Window) -> list[Doubt]:
    """The texts in which the model found nothing to go on."""
    return _doubts(db, corpus, _answers(db, corpus, window, answered=False))


def suspects(db: Database, corpus: Corpus, window: Window) -> list[Doubt]:
    """The champion's training texts whose neighbours dispute their label, the strongest first."""
    return _doubts(db, corpus, _suspects(db, corpus, window))


def conflicts(db: Database, corpus: Corpus, window: Window) -> list[Doubt]:
    """The texts whose records have different labels, those with the most records first."""
    return _doubts(db, corpus, _conflicts(db, corpus, window))


def corrections(db: Database, corpus: Corpus, window: Window) -> list[Correction]:
    """The latest first."""
    return db.all(Correction, "corrections", corpus=corpus.id, **window._asdict())


def sizes(db: Database, corpus: Corpus) -> dict[str, int]:
    """The length of each list above, by its function's name, up to MOST_COUNTED."""
    counted = Window(MOST_COUNTED)
    return {
        "queue": len(_queued(db, corpus, counted)),
        "unsure": len(_answers(db, corpus, counted, answered=True)),
        "unanswered": len(_answers(db, corpus, counted, answered=False)),
        "suspects": len(_suspects(db, corpus, counted)),
        "conflicts": len(_conflicts(db, corpus, counted)),
        "corrections": db.value("count_corrections", corpus=corpus.id, limit=MOST_COUNTED),
    }


def _queued(db: Database, corpus: Corpus, window: Window) -> list[Row]:
    return db.rows("queued_doubts", corpus=corpus.id, **window._asdict())


def _answers(db: Database, corpus: Corpus, window: Window, answered: bool) -> list[Row]:
    return db.rows("unsure_predictions", corpus=corpus.id, answered=answered, **window._asdict())


def _suspects(db: Database, corpus: Corpus, window: Window) -> list[Row]:
    return db.rows("suspect_labels", corpus=corpus.id, **window._asdict())


def _conflicts(db: Database, corpus: Corpus, window: Window) -> list[Row]:
    if naming.label_kind(db, corpus).several:
        return []
    hashes = queues.disputed(db, corpus)
    return db.rows("conflicting_labels", corpus=corpus.id, hashes=hashes, **window._asdict())


def _doubts(db: Database, corpus: Corpus, rows: list[Row]) -> list[Doubt]:
    """A list's rows, with their excerpts and revisions.

    A text that has been erased or corrected since the list was read is left out.
    """
    hashes = [row["text_hash"] for row in rows]
    excerpts, revisions = texts.excerpts(db, corpus, hashes), standing(db, corpus, hashes)
    return [
        Doubt(excerpt=excerpts[text], revision=revisions[text].revision, **row)
        for text, row in zip(hashes, rows, strict=True)
        if text in excerpts and revisions[text].label is None
    ]


def classes_on_offer(db: Database, corpus: Corpus, run_id: int | None) -> list[str]:
    """A run's classes, or else the source's, and those that corrections have added.

    They have today's names, and are sorted.
    """
    return sorted(db.column("classes_on_offer", corpus=corpus.id, run=run_id or None))


def correct(db: Database, corpus: Corpus, labels: Mapping[int, str], by: str) -> int:
    """Give texts, known by their hashes, a label, whatever they have now. Says how many changed.

    The labels are as `spelled` gives them.
    """
    saved = save(db, corpus, [Edit(text, label) for text, label in labels.items()], by)
    return sum(each.outcome == "saved" for each in saved)


def undo(db: Database, corpus: Corpus, hashes: Sequence[int], by: str = "") -> int:
    """Withdraw the corrections of texts. Says how many had one."""
    saved = save(db, corpus, [Edit(text, None) for text in dict.fromkeys(hashes)], by)
    return sum(each.outcome == "saved" for each in saved)


def hashes_of(db: Database, corpus: Corpus, ids: Sequence[str]) -> dict[str, int]:
    """The text that each record has now."""
    rows = db.rows("live_hashes", corpus=corpus.id, ids=list(ids))
    found = {row["id"]: row["text_hash"] for row in rows}
    if missing := [record for record in ids if record not in found]:
        raise InputError(
            sentence(
                "%(corpus)s has no record with the id %(ids)s.",
                corpus=corpus.name,
                ids=", ".join(missing[:NAMED_IN_ERRORS]),
            )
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
    slip than a new class, and is refused unless `new_classes` or there is no class yet.
    """
    naming.lock(db, corpus)
    typed = set(typed)
    known = set(known if known is not None else (each.name for each in classes.listed(db, corpus)))
    if new_classes or not known:
        label_kinds.widen(db, corpus, typed - known)
    kind = naming.label_kind(db, corpus)
    is_slip_possible = bool(known) and not new_classes
    known = with_parents(known, kind)
    parts = {label: typed_classes(label, kind, known) for label in typed}
    unknown = {name for names in parts.values() for name in names} - known
    former = naming.renamed(db, corpus, unknown)
    if retired := sorted(name for name, today in former.items() if today is None):
        raise InputError(
            sentence(
                "The class %(name)s is retired. `textknn classes log` has the change.",
                name=retired[0],
            )
        )
    new = sorted(name for name in unknown if former.get(name) not in known)
    if new and is_slip_possible:
        raise InputError(_no_such_classes(corpus, new, kind))
    return {
        label: label_of(former.get(name) or name for name in names) or ""
        for label, names in parts.items()
    }


def _no_such_classes(corpus: Corpus, names: list[str], kind: LabelKind) -> str:
    refusal = sentence(
        "%(corpus)s has no class named %(names)s. Fix the spelling, or pass --new-classes.",
        corpus=corpus.name,
        names=", ".join(names[:NAMED_IN_ERRORS]),
    )
    if not kind.several:
        return refusal
    return sentence("%(reason)s Divide a text's classes by |.", reason=refusal)
