"""The size of each class in a word-document matrix."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from textknn.engine.base import Dataset
from textknn.errors import InputError
from textknn.knn.examples import class_numbers
from textknn.readers.limits import check_classes

_SIZES = pa.schema({"label": pa.string(), "texts": pa.int64(), "entries": pa.int64()})


class Classes(NamedTuple):
    names: list[str]
    sizes: np.ndarray
    entries: int
    """The number of non-zero cells in the matrix."""

    def numbers(self, labels: pa.ChunkedArray) -> np.ndarray:
        return class_numbers(labels, self.names)


def count_classes(matrix: Dataset) -> Classes:
    """Raises InputError unless there is something to learn."""
    sizes = matrix.select("label", "counts").map(_sizes, _SIZES).sum_by("label").collect()
    rows = sorted(zip(*sizes.to_pydict().values(), strict=True))
    if not rows:
        raise InputError("There are no labelled texts to train on.")
    if len(rows) == 1:
        raise InputError(f"There is only one class, {rows[0][0]!r}. Training needs two or more.")
    names, texts, entries = zip(*rows, strict=True)
    check_classes(len(names), sum(texts))
    return Classes(list(names), np.array(texts), sum(entries))


def _sizes(batch: pa.Table) -> pa.Table:
    entries = np.diff(batch["counts"].chunk(0).offsets.to_numpy()).astype(np.int64)
    return pa.table([batch["label"], np.ones_like(entries), entries], schema=_SIZES)
