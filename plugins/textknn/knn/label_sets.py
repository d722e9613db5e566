"""Labels that are sets of classes.

The examples and the index number each distinct label, as they do where a label is one class. A
sparse table, `sets`, has a row for each of those labels, whose columns are its classes.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from textknn.features.rows import Rows
from textknn.labels import ancestors_of, classes_of


def classes_in(labels: Iterable[str]) -> list[str]:
    """Every class that is in any of the labels, sorted."""
    return sorted({name for label in labels for name in classes_of(label)})


def sets_of(labels: Sequence[str], numbers: dict[str, int]) -> Rows:
    """The table of these labels, given each class's number."""
    return _table([[numbers[name] for name in classes_of(label)] for label in labels])


def left_open(labels: Sequence[str], classes: Sequence[str]) -> Rows | None:
    """For each label of paths, the classes under those of its paths that stop early.

    The label says nothing for or against those. None if no label leaves any open.
    """
    under: dict[str, list[int]] = {name: [] for name in classes}
    for number, name in enumerate(classes):
        for ancestor in ancestors_of(name)[:-1]:
            under.setdefault(ancestor, []).append(number)
    rows = []
    for label in labels:
        paths = classes_of(label)
        continued = {ancestor for path in paths for ancestor in ancestors_of(path)[:-1]}
        rows.append([number for path in paths if path not in continued for number in under[path]])
    return _table(rows) if any(rows) else None


def _table(members: list[list[int]]) -> Rows:
    offsets = np.cumsum([0, *map(len, members)], dtype=np.int64)
    columns = np.array([number for row in members for number in row], np.int32)
    return Rows(offsets, columns, np.ones(len(columns), np.float32))


def singletons(classes: int) -> Rows:
    """The table of single labels, in which label i is class i."""
    offsets = np.arange(classes + 1, dtype=np.int64)
    return Rows(offsets, np.arange(classes, dtype=np.int32), np.ones(classes, np.float32))


def pairs(sets: Rows, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each class of each of the labels: the label's place in `labels`, and the class."""
    taken = sets.take(labels)
    return np.repeat(np.arange(len(labels)), np.diff(taken.offsets)), taken.columns


def membership(sets: Rows, labels: np.ndarray, classes: int) -> np.ndarray:
    """Whether each of the labels has each class, label by class."""
    table = np.zeros((len(labels), classes), bool)
    table[pairs(sets, labels)] = True
    return table


def class_totals(sets: Rows, labels: np.ndarray, weights: np.ndarray, classes: int) -> np.ndarray:
    """Query by class: the sum of the weights of those of a query's labels that have the class.

    `labels` and `weights` have a row for each query.
    """
    queries, width = labels.shape
    places, own_classes = pairs(sets, labels.ravel())
    cells = places // width * classes + own_classes
    return np.bincount(cells, weights.ravel()[places], queries * classes).reshape(queries, classes)
