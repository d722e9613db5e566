"""The word-document matrix: a row for each labelled text, with its terms and their counts."""

import numpy as np
import pyarrow as pa

from textknn.engine.base import Dataset
from textknn.features.analyzer import Analyzer
from textknn.knn.examples import IDENTITY

MATRIX = pa.schema(
    [*IDENTITY, pa.field("terms", pa.list_(pa.string())), pa.field("counts", pa.list_(pa.int32()))]
)
HASHES = pa.schema({"text_hash": pa.int64()})


def build_matrix(texts: Dataset, analyzer: Analyzer) -> Dataset:
    """The labelled texts in MATRIX."""
    return texts.map(labelled, texts.schema).map(_counted, MATRIX, analyzer)


def labelled(batch: pa.Table) -> pa.Table:
    """The rows that have a label."""
    return batch.filter(batch["label"].is_valid()) if batch["label"].null_count else batch


def among(batch: pa.Table, hashes: np.ndarray) -> pa.Table:
    """The rows of the texts that have these hashes."""
    return batch.filter(np.isin(batch["text_hash"].to_numpy(), hashes))


def _counted(batch: pa.Table, analyzer: Analyzer) -> pa.Table:
    identity = {name: batch[name] for name in IDENTITY.names}
    return pa.table(identity | analyzer.count(batch["text"]).to_arrow())
