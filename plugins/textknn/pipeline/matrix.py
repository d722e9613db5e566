"""The word-document matrix: a row for each labelled text, with its terms and their counts."""

import pyarrow as pa

from textknn.engine.base import Dataset
from textknn.features.analyzer import Analyzer

MATRIX = pa.schema(
    {
        "text_hash": pa.int64(),
        "id": pa.string(),
        "label": pa.string(),
        "terms": pa.list_(pa.string()),
        "counts": pa.list_(pa.int32()),
    }
)


def build_matrix(texts: Dataset, analyzer: Analyzer) -> Dataset:
    return texts.map(labelled, texts.schema).map(_counted, MATRIX, analyzer)


def labelled(batch: pa.Table) -> pa.Table:
    return batch.filter(batch["label"].is_valid()) if batch["label"].null_count else batch


def _counted(batch: pa.Table, analyzer: Analyzer) -> pa.Table:
    heads = {name: batch[name] for name in MATRIX.names[:3]}
    return pa.table(heads | analyzer.count(batch["text"]).to_arrow())
