"""Answering texts on an engine."""

from collections.abc import Iterable, Iterator

import pyarrow as pa

from textknn.encoder import VECTOR
from textknn.engine.base import Dataset, Engine
from textknn.knn.answers import answer_schema
from textknn.knn.model import Model
from textknn.settings.training import AnswerSettings

TEXT = pa.schema({"text": pa.string()})


def classify_texts(texts: Dataset, model: Model, settings: AnswerSettings) -> Dataset:
    """Each text's hash, and its answer."""
    schema = answer_schema(settings, model.kind).insert(0, texts.schema.field("text_hash"))
    columns = [name for name in ("text_hash", "text", VECTOR.name) if name in texts.schema.names]
    return texts.select(*columns).map(_keyed_answers, schema, model, settings)


def classify_records(
    records: Iterable[pa.Table], engine: Engine, model: Model, settings: AnswerSettings
) -> Iterator[tuple[pa.Table, pa.Table]]:
    """Batches of records beside their answers, in order."""
    schema = answer_schema(settings, model.kind)
    return engine.stream(records, TEXT, _answers, schema, model, settings)


def _answers(batch: pa.Table, model: Model, settings: AnswerSettings) -> pa.Table:
    vectors = batch[VECTOR.name] if VECTOR.name in batch.column_names else None
    return model.answer(batch["text"], settings, vectors)


def _keyed_answers(batch: pa.Table, model: Model, settings: AnswerSettings) -> pa.Table:
    return _answers(batch, model, settings).append_column("text_hash", batch["text_hash"])
