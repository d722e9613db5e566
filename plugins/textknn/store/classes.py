"""Listing, renaming, merging and retiring a corpus's classes, with a log and an undo.

A change rewrites no label. It adds a row to the log, from which `store.naming` and the views
work out today's names.
"""

import difflib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

from textknn.errors import InputError
from textknn.labels import LEVEL_SEPARATOR, LabelKind
from textknn.languages import _, sentence
from textknn.store import naming
from textknn.store.corpora import Corpus, lock
from textknn.store.database import Database
from textknn.store.typed_labels import typed_class, with_parents

Kind = Literal["rename", "merge", "retire", "undo"]


@dataclass(frozen=True)
class ClassCount:
    name: str
    # The live records that a person gave this class, and the day of the latest.
    records: int
    last_day: date | None
    # The texts that a model gave it.
    answers: int


@dataclass(frozen=True)
class Change:
    number: int
    kind: Kind
    old_names: list[str]
    new_name: str | None
    undoes: int | None
    undone_by: int | None
    changed_by: str
    changed_at: datetime

    @property
    def stands(self) -> bool:
        return self.kind != "undo" and self.undone_by is None

    @property
    def names(self) -> list[str]:
        return [*self.old_names, self.new_name] if self.new_name else self.old_names

    def __str__(self) -> str:
        old = ", ".join(self.old_names)
        return {
            "rename": _("renamed %(old)s to %(new)s", old=old, new=self.new_name),
            "merge": _("merged %(old)s into %(new)s", old=old, new=self.new_name),
            "retire": _("retired %(old)s", old=old),
            "undo": _("undid change %(number)s", number=self.undoes),
        }[self.kind]


@dataclass(frozen=True)
class Remains:
    """What was made while a merge or a retirement stood, and cannot be worked back."""

    # How many corrections gave the merged class.
    corrections: int = 0
    # The champion, if it was trained in that time.
    champion: int | None = None


def listed(db: Database, corpus: Corpus) -> list[ClassCount]:
    """Today's classes, by name."""
    answerable = db.column("champions_classes", corpus=corpus.id)
    return db.all(
        ClassCount,
        "todays_classes",
        corpus=corpus.id,
        name=corpus.name,
        champions_classes=answerable,
    )


def log(db: Database, corpus: Corpus) -> list[Change]:
    """Every change and undo, the oldest first."""
    return db.all(Change, "class_changes", corpus=corpus.id)


def move(db: Database, corpus: Corpus, old_names: Sequence[str], new_name: str, by: str) -> Change:
    """Give classes another name. It is a merge if they are several, or if the name is in use."""
    kind, known = _begin(db, corpus)
    new_name = typed_class(new_name, kind, known)
    moved = [name for name in _existing(corpus, old_names, kind, known) if name != new_name]
    if not moved:
        raise InputError(sentence("The class is named %(name)s already.", name=new_name))
    for name in moved:
        if _is_below(new_name, name, kind):
            raise InputError(
                sentence(
                    "%(name)s cannot move below itself, since a file that said %(new)s would "
                    "then be moved down again.",
                    name=name,
                    new=new_name,
                )
            )
    is_merge = len(moved) > 1 or new_name in known
    return _add(db, corpus, "merge" if is_merge else "rename", moved, new_name, by)


def retire(db: Database, corpus: Corpus, names: Sequence[str], by: str) -> Change:
    """Take classes out of use. A record that has no other class counts as unlabelled."""
    kind, known = _begin(db, corpus)
    retired = _existing(corpus, names, kind, known)

    def all_go(among: Iterable[str]) -> bool:
        return all(
            any(name == each or _is_below(name, each, kind) for each in retired) for name in among
        )

    if all_go(each.name for each in listed(db, corpus)):
        raise InputError(sentence("That would leave %(corpus)s with no class.", corpus=corpus.name))
    if (answerable := db.column("champions_classes", corpus=corpus.id)) and all_go(answerable):
        raise InputError(sentence("That would leave the champion with no class. Retrain first."))
    return _add(db, corpus, "retire", retired, None, by)


def undo(db: Database, corpus: Corpus, number: int | None, by: str) -> tuple[Change, Remains]:
    """Take back a change, by default the last that stands. Gives it, and what remains of it."""
    lock_for_change(db, corpus)
    kind = naming.label_kind(db, corpus)
    standing = [change for change in log(db, corpus) if change.stands]
    chosen = [change for change in standing if number in (None, change.number)]
    if not chosen:
        which = "change" if number is None else f"change {number}"
        raise InputError(f"{corpus.name} has no {which} to undo. See `textknn classes log`.")
    change = chosen[-1]
    for later in reversed(standing[standing.index(change) + 1 :]):
        if any(_are_related(one, other, kind) for one in change.names for other in later.names):
            raise InputError(
                sentence(
                    "Undo change %(number)s first, which %(change)s.",
                    number=later.number,
                    change=later,
                )
            )
    if change.kind == "rename":
        old_name, new_name = change.names
        _add(db, corpus, "undo", [new_name], old_name, by, undoes=change.number)
        return change, Remains()
    (remains,) = db.all(
        Remains,
        "stored_under_change",
        corpus=corpus.id,
        number=change.number,
        new_name=change.new_name,
    )
    _add(db, corpus, "undo", [], None, by, undoes=change.number)
    return change, remains


def undo_in_words(change: Change, remains: Remains) -> Iterator[str]:
    """What `undo` has done, and what it could not."""
    yield _("Undid change %(number)s, which %(change)s.", number=change.number, change=change)
    if remains.corrections:
        yield _(
            "Corrections that gave %(name)s in the meantime keep it: %(count)s",
            name=change.new_name,
            count=f"{remains.corrections:,}",
        )
    if remains.champion:
        yield _(
            "The champion, version %(version)s, was trained under that change. It answers as it "
            "did until a retraining or a rollback replaces it.",
            version=remains.champion,
        )


def lock_for_change(db: Database, corpus: Corpus) -> None:
    """Wait for all that stores labels, so that each label is stored under a single naming."""
    lock(db, corpus, "records", "gate", "answers")
    naming.lock(db, corpus)


def _begin(db: Database, corpus: Corpus) -> tuple[LabelKind, set[str]]:
    """Lock the corpus, and give its kind of labels and the names that a change may be about."""
    lock_for_change(db, corpus)
    kind = naming.label_kind(db, corpus)
    return kind, with_parents((each.name for each in listed(db, corpus)), kind)


def _existing(corpus: Corpus, typed: Sequence[str], kind: LabelKind, known: set[str]) -> list[str]:
    """The classes that were typed, each once. None may be unknown, or lie below another."""
    names = list(dict.fromkeys(typed_class(name, kind, known) for name in typed))
    for name in names:
        if name not in known:
            close = difflib.get_close_matches(name, sorted(known), n=1)
            hint = sentence("`textknn classes` lists them.")
            if close:
                hint = sentence("Did you mean %(name)s?", name=close[0])
            raise InputError(
                sentence(
                    "%(corpus)s has no class named %(name)s. %(reason)s",
                    corpus=corpus.name,
                    name=name,
                    reason=hint,
                )
            )
        if parents := [other for other in names if _is_below(name, other, kind)]:
            raise InputError(
                sentence(
                    "%(name)s is below %(parent)s, and follows it. Name only one.",
                    name=name,
                    parent=parents[0],
                )
            )
    return names


def _is_below(name: str, parent: str, kind: LabelKind) -> bool:
    return kind.levels and name.startswith(parent + LEVEL_SEPARATOR)


def _are_related(one: str, other: str, kind: LabelKind) -> bool:
    return one == other or _is_below(one, other, kind) or _is_below(other, one, kind)


def _add(
    db: Database,
    corpus: Corpus,
    kind: Kind,
    old_names: list[str],
    new_name: str | None,
    by: str,
    undoes: int | None = None,
) -> Change:
    """Log a change, and bring the views up to date."""
    db.execute(
        "add_class_change",
        corpus=corpus.id,
        kind=kind,
        old_names=old_names,
        new_name=new_name,
        levels=naming.label_kind(db, corpus).levels,
        undoes=undoes,
        by=by,
    )
    db.execute("rename_stored_labels", corpus=corpus.id)
    return log(db, corpus)[-1]
