"""Giving a stage's texts their vectors: those in the lake, and new ones, which are then kept."""

import logging
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from textknn.encoder import VECTOR, Encoder
from textknn.engine.base import Dataset, Engine
from textknn.knn.model import Model
from textknn.pipeline.building import texts_to_encode
from textknn.pipeline.classification import texts_in_doubt
from textknn.pipeline.encoding import encode_in_rounds
from textknn.settings.training import TrainSettings
from textknn.store import corpora, vectors
from textknn.store.corpora import Corpus
from textknn.store.database import connect
from textknn.store.runs import Run
from textknn.store.texts import positions
from textknn.store.vectors import StoredVectors

log = logging.getLogger(__name__)

# A vector is far larger than a short text, so texts are given theirs this many at a time.
ROWS_AT_A_TIME = 16_384


def for_training(engine: Engine, run: Run, texts: Dataset, members: pa.Table) -> Dataset:
    """The texts of `members`, with the vectors that training needs if the run has an encoder."""
    settings = run.settings.part(TrainSettings)
    if settings.encoder is None:
        return texts
    encoder = Encoder.of(settings.encoder)
    with connect() as db:
        vectors.note_encoder(db, run.id, encoder)
    wanted = np.unique(texts_to_encode(members))
    return with_vectors(engine, run.corpus, encoder, texts.cache(), wanted)


def for_answering(engine: Engine, corpus: Corpus, texts: Dataset, model: Model) -> Dataset:
    """The texts, with the vectors that the model needs if it has an encoder."""
    if model.encoder is None:
        return texts
    texts = texts.cache()
    in_doubt = texts_in_doubt(texts, model).select("text_hash").collect()
    wanted = np.unique(in_doubt["text_hash"].to_numpy())
    return with_vectors(engine, corpus, model.encoder, texts, wanted)


def with_vectors(
    engine: Engine, corpus: Corpus, encoder: Encoder, texts: Dataset, wanted: np.ndarray
) -> Dataset:
    """The texts with a column `vector`, which is null but for the sorted hashes `wanted`.

    No other text gets its vector, so that no answer depends on what the lake happens to hold.
    Each round of new vectors is stored at once, and outlives a task that is killed.
    """
    with connect() as db:
        corpora.lock(db, corpus, "vectors")
        new = np.setdiff1d(wanted, StoredVectors(corpus, encoder).hashes)
    if len(new):
        log.info(
            "Texts to encode with %s: %s. Vectors found in the lake: %s",
            encoder.name,
            f"{len(new):,}",
            f"{len(wanted) - len(new):,}",
        )
        for encoded in encode_in_rounds(engine, _only(texts, new), len(new), encoder):
            with connect() as db:
                vectors.save(db, corpus, encoder, encoded)
    with connect() as db:
        corpora.lock(db, corpus, "vectors")
        stored = StoredVectors(corpus, encoder)
        attached = (stored.attach(rows, wanted) for rows in _in_slices(texts))
        return engine.load(attached, texts.schema.append(VECTOR))


def _only(texts: Dataset, sorted_hashes: np.ndarray) -> Iterator[pa.Table]:
    for batch in texts.batches():
        yield batch.filter(positions(batch["text_hash"].to_numpy(), sorted_hashes) >= 0)


def _in_slices(texts: Dataset) -> Iterator[pa.Table]:
    for batch in texts.batches():
        for start in range(0, batch.num_rows, ROWS_AT_A_TIME):
            yield batch.slice(start, ROWS_AT_A_TIME)
