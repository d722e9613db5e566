"""The size of each class in a word-document matrix."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from textknn.engine.base import Dataset
from textknn.errors import InputError
from textknn.features.rows import Rows
from textknn.knn.examples import class_numbers
from textknn.knn.label_sets import classes_in, sets_of
from textknn.labels import LabelKind, shown
from textknn.readers.limits import check_classes

_SIZES = pa.schema({"label": pa.string(), "texts": pa.int64(), "entries": pa.int64()})


class Classes(NamedTuple):
    """A label is one class or a set of them. With single labels, `labels` and `names` are equal."""

    names: list[str]
    sizes: np.ndarray
    """The number of texts that have each class."""
    labels: list[str]
    sets: Rows
    """The classes of each label."""
    texts: int
    entries: int
    """The number of non-zero cells in the matrix."""

    def numbers(self, labels: pa.ChunkedArray) -> np.ndarray:
        """Each label's position in `labels`."""
        return class_numbers(labels, self.labels)

    def sets_for(self, kind: LabelKind) -> Rows | None:
        """The table of sets that a model of this kind needs. One with single labels needs none."""
        if kind.several:
            return self.sets
        if self.labels != self.names:
            raise InputError(f"Some texts have several labels, but the corpus has {kind}.")
        return None


def count_classes(matrix: Dataset) -> Classes:
    """Raises InputError unless there is something to learn."""
    sizes_by_batch = matrix.select("label", "counts").map(_sizes, _SIZES)
    counted = _by_label(*sizes_by_batch.collect().columns)
    rows = sorted(zip(*counted.to_pydict().values(), strict=True))
    if not rows:
        raise InputError("There are no labelled texts to train on.")
    labels, texts, entries = zip(*rows, strict=True)
    names = classes_in(labels)
    if len(names) == 1:
        raise InputError(f"There is only one class, {names[0]!r}. Training needs two or more.")
    if len(labels) == 1:
        raise InputError(
            f"Every text has the labels {shown(labels[0])}, so there is nothing to learn."
        )
    sets = sets_of(labels, {name: number for number, name in enumerate(names)})
    sizes = np.bincount(sets.columns, np.repeat(texts, np.diff(sets.offsets))).astype(np.int64)
    check_classes(len(names), int(sizes.sum()))
    return Classes(names, sizes, list(labels), sets, sum(texts), sum(entries))


def _sizes(batch: pa.Table) -> pa.Table:
    entries = np.diff(batch["counts"].chunk(0).offsets.to_numpy())
    return _by_label(batch["label"], np.ones_like(entries), entries)


def _by_label(labels: pa.ChunkedArray, *counts: np.ndarray | pa.ChunkedArray) -> pa.Table:
    """The sums of texts and entries in _SIZES. There are too few labels for `sum_by` to pay."""
    numbered = labels.combine_chunks().dictionary_encode()
    sums = [np.bincount(numbered.indices, column).astype(np.int64) for column in counts]
    return pa.table([numbered.dictionary, *sums], schema=_SIZES)
