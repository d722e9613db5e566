"""Encoding texts on an engine."""

import pyarrow as pa

from textknn.encoder import VECTOR, Encoder
from textknn.encoder.vectors import to_column
from textknn.engine.base import Dataset


def encode_texts(texts: Dataset, encoder: Encoder) -> Dataset:
    """Each text's hash, and its vector."""
    schema = pa.schema([texts.schema.field("text_hash"), VECTOR])
    return texts.select("text_hash", "text").map(_keyed_vectors, schema, encoder)


def _keyed_vectors(batch: pa.Table, encoder: Encoder) -> pa.Table:
    return batch.append_column(VECTOR, to_column(encoder.encode(batch["text"])))
