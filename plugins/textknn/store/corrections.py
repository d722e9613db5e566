"""Saving the labels that people give, undoing a save, and a record's labels over time.

Each save adds a *revision* to its text. The last revision that is not undone stands.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import pyarrow as pa

from textknn.errors import InputError
from textknn.knn.label_sets import classes_in
from textknn.languages import sentence
from textknn.store import label_kinds, naming, predictions, texts
from textknn.store.corpora import Corpus
from textknn.store.database import Database
from textknn.store.lake import HASHES

# On a `clash` nothing is written, because the text has changed since the editor saw it.
Outcome = Literal["saved", "unchanged", "clash"]


@dataclass(frozen=True)
class Standing:
    """A text's last revision that is not undone. The defaults are for a text that has none."""

    revision: int = 0
    # None if the correction was withdrawn, or its class is retired.
    label: str | None = None
    by: str | None = None
    at: datetime | None = None
    is_correction: bool = False


@dataclass(frozen=True)
class Edit:
    text_hash: int
    # As `review.spelled` gives it. None withdraws the text's correction.
    label: str | None
    # The revision that the editor was shown. With None, the edit replaces any.
    seen: int | None = None


@dataclass(frozen=True)
class Saved:
    """What became of an edit, or of an undo."""

    text_hash: int
    outcome: Outcome
    before: Standing
    now: Standing


@dataclass(frozen=True)
class Event:
    """A label that the source or a person gave, or that someone took back."""

    kind: Literal["source", "corrected", "withdrawn", "undone"]
    label: str | None
    # A person, or the source's file.
    by: str
    at: datetime


def standing(db: Database, corpus: Corpus, hashes: Collection[int]) -> dict[int, Standing]:
    """What stands for each of these texts."""
    found = dict.fromkeys(hashes, Standing())
    for row in db.rows("standing_revisions", corpus=corpus.id, hashes=list(hashes)):
        text_hash = row.pop("text_hash")
        found[text_hash] = Standing(**row)
    return found


def save(db: Database, corpus: Corpus, edits: Sequence[Edit], by: str) -> list[Saved]:
    """Give texts labels that overrule the source's and the model's. Sent twice, it saves once."""
    naming.lock(db, corpus)
    labels = _labels_by_text(edits)
    if missing := labels.keys() - texts.keep_excerpts(db, corpus, list(labels)).keys():
        raise InputError(
            sentence(
                "%(corpus)s has no text with the hash %(hash)s.",
                corpus=corpus.name,
                hash=min(missing),
            )
        )
    before = standing(db, corpus, labels)
    outcomes = {edit.text_hash: _outcome(edit, before[edit.text_hash]) for edit in edits}
    changed = [text for text, outcome in outcomes.items() if outcome == "saved"]
    db.execute(
        "add_revisions",
        corpus=corpus.id,
        hashes=changed,
        labels=[labels[text] for text in changed],
        naming=naming.current(db, corpus),
        champion=db.value("champion", corpus=corpus.id),
        by=by,
    )
    now = before | _restate(db, corpus, {text: before[text] for text in changed})
    hashes = (edit.text_hash for edit in edits)
    return [Saved(text, outcomes[text], before[text], now[text]) for text in hashes]


def _labels_by_text(edits: Sequence[Edit]) -> dict[int, str | None]:
    """Several records may share a text, which can have only one label."""
    labels: dict[int, str | None] = {}
    for edit in edits:
        if labels.setdefault(edit.text_hash, edit.label) != edit.label:
            raise InputError(
                sentence("Two of these records have the same text, and different labels.")
            )
    return labels


def _outcome(edit: Edit, current: Standing) -> Outcome:
    if edit.label == current.label and current.is_correction == (edit.label is not None):
        return "unchanged"
    return "saved" if edit.seen in (None, current.revision) else "clash"


def revert(db: Database, corpus: Corpus, revisions: Sequence[int], by: str) -> list[Saved]:
    """Undo saves: each text gets back the correction that it had before, or none.

    A save that another has since replaced is a `clash`, and stays.
    """
    naming.lock(db, corpus)
    rows = db.rows("revisions_by_id", corpus=corpus.id, revisions=list(revisions))
    text_of = {row["id"]: row["text_hash"] for row in rows}
    if missing := set(revisions) - text_of.keys():
        raise InputError(
            sentence(
                "%(corpus)s has no saved label with the number %(number)s.",
                corpus=corpus.name,
                number=min(missing),
            )
        )
    before = standing(db, corpus, set(text_of.values()))
    outcomes: dict[int, Outcome] = {
        row["id"]: "unchanged" if row["is_undone"] else "clash" for row in rows
    }
    undone = [revision for revision, text in text_of.items() if before[text].revision == revision]
    outcomes.update(dict.fromkeys(undone, "saved"))
    db.execute("undo_revisions", corpus=corpus.id, revisions=undone, by=by)
    changed = [text_of[revision] for revision in undone]
    restored = standing(db, corpus, changed).values()
    label_kinds.admit(db, corpus, [each.label for each in restored if each.label])
    now = before | _restate(db, corpus, {text: before[text] for text in changed})
    results = ((text_of[revision], outcomes[revision]) for revision in revisions)
    return [Saved(text, outcome, before[text], now[text]) for text, outcome in results]


def _restate(db: Database, corpus: Corpus, before: dict[int, Standing]) -> dict[int, Standing]:
    """Put into effect what stands now for some texts, in place of `before`, and give that."""
    now = standing(db, corpus, before)
    corrected = [text for text in now if now[text].is_correction]
    bodies = texts.fetch_few(db, corpus, corrected).to_pydict()
    db.execute("drop_corrections", corpus=corpus.id, hashes=list(now.keys() - set(corrected)))
    db.execute(
        "restate_corrections",
        corpus=corpus.id,
        revisions=[now[text].revision for text in bodies["text_hash"]],
        texts=bodies["text"],
    )
    label_kinds.follow_corrections(db, corpus)
    _drop_echoes(db, corpus, {text: each for text, each in before.items() if each.label})
    return now


def _drop_echoes(db: Database, corpus: Corpus, ended: dict[int, Standing]) -> None:
    """Drop the stored answers that only repeat corrections which have ended.

    That can take seconds, so it comes after the commit, and keeps no other editor waiting.
    """
    if ended:
        excerpts = list(texts.excerpts(db, corpus, list(ended)).values())
        classes = classes_in(each.label for each in ended.values() if each.label)
        since = min(each.at for each in ended.values() if each.at)
        db.after_commit(predictions.drop_echoes, corpus, excerpts, classes, since)


def texts_corrected(db: Database, corpus: Corpus) -> pa.Table:
    """The texts that have a correction, in HASHES."""
    return db.table("corrected_hashes", HASHES, corpus=corpus.id)


def history(db: Database, corpus: Corpus, record_id: str) -> list[Event]:
    """The labels that a record has had, under today's names, the oldest first."""
    return db.all(Event, "label_history", corpus=corpus.id, id=record_id)
