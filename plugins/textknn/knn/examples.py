"""Labelled vectors."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from textknn.features.rows import Rows

# Which text a row stands for, and the row itself.
IDENTITY = pa.schema({"text_hash": pa.int64(), "id": pa.string(), "label": pa.string()})
VECTOR = pa.schema({"columns": pa.list_(pa.int32()), "weights": pa.list_(pa.float32())})
VECTORS = pa.schema([*IDENTITY, *VECTOR])


def vector_table(texts: pa.Table, rows: Rows) -> pa.Table:
    """The texts' rows in VECTORS."""
    columns = [*texts.select(IDENTITY.names).columns, *rows.to_arrow()]
    return pa.table(columns, names=VECTORS.names)


def vector_rows(batch: pa.Table) -> Rows:
    """The rows of a batch that has the columns of VECTOR."""
    columns, weights = (batch[name].combine_chunks() for name in VECTOR.names)
    return Rows.from_arrow(columns.flatten().to_numpy(), weights)


def class_numbers(labels: pa.ChunkedArray, classes: Sequence[str | None]) -> np.ndarray:
    """Each label's position among the classes."""
    positions = {name: position for position, name in enumerate(classes)}
    names = labels.combine_chunks().dictionary_encode()
    numbers = np.array([positions[name] for name in names.dictionary.to_pylist()], np.int32)
    return numbers[names.indices.to_numpy()]


class Examples(NamedTuple):
    """Always in the order of label, then hash, so that no result depends on the input's order."""

    hashes: np.ndarray
    ids: pa.Array
    labels: np.ndarray
    """Class numbers. Where a label is a set, its row in the table of sets."""
    rows: Rows

    @classmethod
    def of(cls, batches: Iterable[pa.Table], classes: Sequence[str | None]) -> "Examples":
        """From batches in VECTORS."""
        identities, parts = [], []
        for batch in batches:
            identities.append(batch.select(IDENTITY.names))
            parts.append(vector_rows(batch))
        texts = pa.concat_tables(identities)
        hashes, labels = texts["text_hash"].to_numpy(), class_numbers(texts["label"], classes)
        order, ids = np.lexsort((hashes, labels)), texts["id"].combine_chunks()
        return cls(hashes[order], ids.take(order), labels[order], Rows.stacked(parts, order))

    def take(self, numbers: np.ndarray) -> "Examples":
        return Examples(
            self.hashes[numbers],
            self.ids.take(numbers),
            self.labels[numbers],
            self.rows.take(numbers),
        )
