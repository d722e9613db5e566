"""Today's names for stored labels, after the renames, merges and retirements made since."""

from collections.abc import Iterable

from textknn.labels import LabelKind
from textknn.store.corpora import Corpus
from textknn.store.database import Database


def renamed(
    db: Database, corpus: Corpus, labels: Iterable[str], run_id: int | None = None
) -> dict[str, str | None]:
    """Today's label for each of these that has changed. None stands for a retired one.

    The labels are a run's, such as its model's classes, or without `run_id` the source's.
    Apply the result once only: after a swap, today's names are among its keys.
    """
    if not current(db, corpus):
        return {}
    rows = db.rows("todays_labels", corpus=corpus.id, run=run_id, labels=list(set(labels)))
    return {row["label"]: row["today"] for row in rows if row["today"] != row["label"]}


def current(db: Database, corpus: Corpus) -> int:
    """The number of the last change to the classes, or 0. An undo has a number too."""
    return db.value("current_naming", corpus=corpus.id)


def lock(db: Database, corpus: Corpus) -> None:
    """Keep corrections and changes of classes apart until the transaction ends. Take it last."""
    db.execute("lock_corpus", corpus=corpus.id, lock="textknn names")


def label_kind(db: Database, corpus: Corpus) -> LabelKind:
    """What the corpus's labels are like, by its recipe."""
    (kind,) = db.all(LabelKind, "corpus_label_kind", corpus=corpus.id)
    return kind
