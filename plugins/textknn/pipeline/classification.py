"""Answering texts on an engine."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from textknn.encoder import VECTOR, Encoder
from textknn.encoder.vectors import in_order_of
from textknn.engine.base import Dataset, Engine, gathered, sliced
from textknn.knn.answers import answer_schema
from textknn.knn.model import Model
from textknn.pipeline.encoding import encoded
from textknn.settings.training import AnswerSettings

TEXT = pa.schema({"text": pa.string()})
# With an encoder, records are taken so many at a time, and their vectors are held in memory.
GROUP_BYTES = 32 << 20


def classify_texts(texts: Dataset, model: Model, settings: AnswerSettings) -> Dataset:
    """Each text's hash, and its answer. `texts` may have the vectors of `texts_in_doubt`."""
    if model.encoder and VECTOR.name not in texts.schema.names:
        texts = _with_vectors(texts.cache(), model, model.encoder)
    schema = answer_schema(settings, model.kind).insert(0, texts.schema.field("text_hash"))
    columns = [name for name in ("text_hash", "text", VECTOR.name) if name in texts.schema.names]
    return texts.select(*columns).map(_keyed_answers, schema, model, settings)


def classify_records(
    records: Iterable[pa.Table], engine: Engine, model: Model, settings: AnswerSettings
) -> Iterator[tuple[pa.Table, pa.Table]]:
    """Batches of records beside their answers, in order."""
    if model.encoder:
        return _classify_in_groups(records, engine, model, settings)
    schema = answer_schema(settings, model.kind)
    return engine.stream(records, TEXT, _answers, schema, model, settings)


def texts_in_doubt(texts: Dataset, model: Model) -> Dataset:
    """The texts whose answers take their vectors."""
    return texts.map(_in_doubt, texts.schema, model)


def _in_doubt(batch: pa.Table, model: Model) -> pa.Table:
    return batch.filter(model.wants_encoder(batch["text"]))


def _with_vectors(texts: Dataset, model: Model, encoder: Encoder) -> Dataset:
    """Encoding comes before answering, so that all workers share it and its end can be foreseen."""
    vectors = encoded(texts.engine, texts_in_doubt(texts, model).collect(), encoder)
    batches = (
        batch.append_column(VECTOR, in_order_of(batch, vectors)) for batch in texts.batches()
    )
    return texts.engine.load(batches, texts.schema.append(VECTOR))


def _classify_in_groups(
    records: Iterable[pa.Table], engine: Engine, model: Model, settings: AnswerSettings
) -> Iterator[tuple[pa.Table, pa.Table]]:
    """`classify_records` by way of `classify_texts`. A text's place stands in for its hash."""
    for group in gathered(sliced(records), GROUP_BYTES):
        texts = pa.concat_tables(batch.select(TEXT.names).cast(TEXT) for batch in group)
        texts = texts.append_column("text_hash", pa.array(np.arange(texts.num_rows)))
        answers = classify_texts(engine.load([texts], texts.schema), model, settings).collect()
        answers = answers.sort_by("text_hash").drop_columns("text_hash")
        for batch in group:
            yield batch, answers[: batch.num_rows]
            answers = answers[batch.num_rows :]


def _answers(batch: pa.Table, model: Model, settings: AnswerSettings) -> pa.Table:
    vectors = batch[VECTOR.name] if VECTOR.name in batch.column_names else None
    return model.answer(batch["text"], settings, vectors)


def _keyed_answers(batch: pa.Table, model: Model, settings: AnswerSettings) -> pa.Table:
    return _answers(batch, model, settings).append_column("text_hash", batch["text_hash"])
