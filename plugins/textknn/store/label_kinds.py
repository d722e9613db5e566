"""Sets and levels in a corpus whose source has no labels, and so cannot show their kind."""

from collections.abc import Collection

from textknn.errors import InputError
from textknn.labels import SET_SEPARATOR, SINGLE, LabelKind, shown
from textknn.languages import sentence
from textknn.store import naming
from textknn.store.corpora import Corpus
from textknn.store.database import Database
from textknn.store.typed_labels import kind_of


def by_review(db: Database, corpus: Corpus) -> LabelKind:
    """Whether the corpus has sets, and levels, only because people have typed some."""
    (kind,) = db.all(LabelKind, "kind_by_review", corpus=corpus.id)
    return kind


def widen(db: Database, corpus: Corpus, typed: Collection[str]) -> None:
    """Allow the sets or levels that these new labels have, unless the source has labels."""
    wanted, kind = kind_of(typed), naming.label_kind(db, corpus)
    lacking = LabelKind(wanted.several and not kind.several, wanted.levels and not kind.levels)
    if lacking != SINGLE and not db.value("source_has_labels", corpus=corpus.id):
        _set(db, corpus, united(by_review(db, corpus), lacking))


def admit(db: Database, corpus: Corpus, labels: Collection[str]) -> None:
    """Allow again the kind of the labels that an undo brings back, or else refuse them."""
    widen(db, corpus, labels)
    sets = [label for label in labels if SET_SEPARATOR in label]
    if sets and not naming.label_kind(db, corpus).several:
        raise InputError(
            sentence(
                "That would bring back %(label)s, and a text of %(corpus)s now has only one class.",
                label=shown(sets[0]),
                corpus=corpus.name,
            )
        )


def follow_corrections(db: Database, corpus: Corpus) -> None:
    """Take back what `widen` allowed, if nothing uses it now, as after a slip is undone."""
    allowed = by_review(db, corpus)
    if allowed == SINGLE:
        return
    (used,) = db.all(LabelKind, "kind_of_corrections", corpus=corpus.id)
    needed = LabelKind(allowed.several and used.several, allowed.levels and used.levels)
    if needed != allowed and not db.value("source_has_labels", corpus=corpus.id):
        _set(db, corpus, needed)


def united(one: LabelKind, other: LabelKind) -> LabelKind:
    return LabelKind(one.several or other.several, one.levels or other.levels)


def _set(db: Database, corpus: Corpus, kind: LabelKind) -> None:
    db.execute("set_kind_by_review", corpus=corpus.id, several=kind.several, levels=kind.levels)
