"""A corpus's first labels: how many more a model needs, and when they also score it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from textknn.knn.label_sets import classes_in
from textknn.store import naming
from textknn.store.corpora import Corpus
from textknn.store.database import Database

FEWEST_CLASSES = 2
# One text of each class to learn from, and one to hold out.
FEWEST_TEXTS = FEWEST_CLASSES + 1


@dataclass(frozen=True)
class Wanted:
    # The labelled texts so far, and their classes.
    labelled: int
    classes: int
    # 0 if the next retraining has enough.
    more: int

    @classmethod
    def of(cls, texts_by_label: Mapping[str, int], min_documents: int) -> Self:
        labelled, classes = sum(texts_by_label.values()), len(classes_in(texts_by_label))
        least = max(min_documents, FEWEST_TEXTS)
        return cls(labelled, classes, max(least - labelled, FEWEST_CLASSES - classes, 0))

    @property
    def needs_second_class(self) -> bool:
        return self.classes < FEWEST_CLASSES


def first_labels_score(first_labels: int, labelled: int) -> bool:
    """Whether labels that were first given in review are held out like the source's.

    They are once they are most of the labels, since the others then make too small a fifth.
    """
    return 2 * first_labels > labelled


def labels_wanted(db: Database, corpus: Corpus, min_documents: int) -> Wanted:
    """What a retraining would wait for now. It counts every label, so ask only with no champion."""
    several = naming.label_kind(db, corpus).several
    rows = db.rows("labels_so_far", corpus=corpus.id, several=several)
    return Wanted.of({row["label"]: row["texts"] for row in rows}, min_documents)
