"""Encoding texts on an engine."""

import time
from collections.abc import Iterable, Iterator

import pyarrow as pa

from textknn.encoder import VECTOR, Encoder
from textknn.encoder.progress import Progress
from textknn.encoder.vectors import in_order_of, to_column
from textknn.engine.base import BATCH_BYTES, Dataset, Engine, gathered

BODIES = pa.schema({"text_hash": pa.int64(), "text": pa.string()})
# A round is as much as a killed task loses, and Spark takes a second to start one.
ROUND_SECONDS = 30
FEWEST_IN_A_ROUND = 64
MOST_IN_A_ROUND = 20_000


def encode_texts(texts: Dataset, encoder: Encoder) -> Dataset:
    """Each text's hash, and its vector."""
    schema = pa.schema([texts.schema.field("text_hash"), VECTOR])
    return texts.select("text_hash", "text").spread().map(_keyed_vectors, schema, encoder)


def _keyed_vectors(batch: pa.Table, encoder: Encoder) -> pa.Table:
    return batch.append_column(VECTOR, to_column(encoder.encode(batch["text"], quietly=True)))


def encode_in_rounds(
    engine: Engine, texts: Iterable[pa.Table], count: int, encoder: Encoder
) -> Iterator[pa.Table]:
    """The hashes and vectors of `count` texts, a round's at a time.

    Progress is logged here between the rounds, since the log of Spark's workers reaches nobody.
    """
    size = FEWEST_IN_A_ROUND
    with Progress().job(count) as advance:
        for group in gathered((batch.select(BODIES.names) for batch in texts), BATCH_BYTES):
            waiting = pa.concat_tables(batch.cast(BODIES) for batch in group)
            while waiting.num_rows:
                started = time.monotonic()
                vectors = encode_texts(engine.load([waiting[:size]], BODIES), encoder).collect()
                waiting = waiting[size:]
                texts_a_second = vectors.num_rows / (time.monotonic() - started)
                size = int(texts_a_second * ROUND_SECONDS)
                size = min(max(size, FEWEST_IN_A_ROUND), MOST_IN_A_ROUND)
                yield vectors
                advance(vectors.num_rows)


def encoded(engine: Engine, texts: pa.Table, encoder: Encoder) -> pa.Table:
    """The table with a `vector` in every row. Those that it has already are kept."""
    if VECTOR.name not in texts.column_names:
        texts = texts.append_column(VECTOR, pa.nulls(texts.num_rows, VECTOR.type))
    is_new = texts[VECTOR.name].is_null()
    new = texts.filter(is_new)
    vectors = [texts.filter(texts[VECTOR.name].is_valid()).select(["text_hash", VECTOR.name])]
    vectors += encode_in_rounds(engine, [new], new.num_rows, encoder)
    column = in_order_of(texts, pa.concat_tables(vectors, promote_options="default"))
    return texts.drop_columns(VECTOR.name).append_column(VECTOR, column)
