"""Each text's vector, kept in the lake so that no text is encoded twice."""

import logging

import numpy as np
import pyarrow as pa

from textknn.encoder import VECTOR, Encoder
from textknn.encoder.vectors import in_order_of, to_column
from textknn.store import corpora, ownership, vector_files
from textknn.store.corpora import Corpus
from textknn.store.database import Database, connect
from textknn.store.lake import HASHES
from textknn.store.ownership import NotOwner
from textknn.store.texts import among, positions
from textknn.store.vector_files import VECTORS

log = logging.getLogger(__name__)


class StoredVectors:
    """Which file has each of an encoder's vectors.

    Unless the caller holds the `vectors` lock, a sweep may make some of them seem to be missing.
    """

    def __init__(self, corpus: Corpus, encoder: Encoder) -> None:
        self._files = list(vector_files.sizes(vector_files.folder_of(corpus, encoder.key)))
        tables = [vector_files.readable(file, HASHES) for file in self._files]
        hashes = pa.concat_tables([HASHES.empty_table(), *tables])["text_hash"].to_numpy()
        file_numbers = np.repeat(np.arange(len(tables)), [table.num_rows for table in tables])
        self.hashes, firsts = np.unique(hashes, return_index=True)
        self._file_numbers = file_numbers[firsts]

    def attach(self, texts: pa.Table, wanted: np.ndarray) -> pa.Table:
        """The texts with a column `vector`, null but for those among the sorted hashes `wanted`."""
        hashes = texts["text_hash"].to_numpy()
        at = positions(hashes[positions(hashes, wanted) >= 0], self.hashes)
        at = at[at >= 0]
        found = [VECTORS.empty_table()]
        for number in np.unique(self._file_numbers[at]):
            table = vector_files.readable(self._files[number], VECTORS)
            found.append(table.filter(among(table, self.hashes[at])))
        return texts.append_column(VECTOR, in_order_of(texts, pa.concat_tables(found)))


def note_encoder(db: Database, run_id: int, encoder: Encoder) -> None:
    """Keep an encoder's vectors for as long as this run's models are kept."""
    db.execute("add_run_encoder", run=run_id, encoder=encoder.key)


def save(db: Database, corpus: Corpus, encoder: Encoder, vectors: pa.Table) -> None:
    """Store VECTORS, except those of texts that were erased while they were being encoded."""
    corpora.lock(db, corpus, "vectors")
    ownership.verify(db, corpus)
    hashes = vectors["text_hash"].to_pylist()
    known = db.column("known_among_texts", corpus=corpus.id, hashes=hashes)
    vector_files.write(
        vector_files.folder_of(corpus, encoder.key), vectors.filter(among(vectors, known))
    )


def with_vectors(corpus: Corpus, encoder: Encoder | None, texts: pa.Table) -> pa.Table:
    """A few texts, each with its `vector` if there is an encoder. New ones are encoded here."""
    if encoder is None or not texts.num_rows:
        return texts
    wanted = np.unique(texts["text_hash"].to_numpy())
    attached = StoredVectors(corpus, encoder).attach(texts, wanted)
    is_new = attached[VECTOR.name].is_null()
    if not is_new.to_numpy().any():
        return attached
    complete = texts.append_column(VECTOR, to_column(encoder.vectors_of(attached)))
    _save_if_possible(corpus, encoder, complete.select(VECTORS.names).filter(is_new))
    return complete


def _save_if_possible(corpus: Corpus, encoder: Encoder, vectors: pa.Table) -> None:
    """The caller may hold any lock, so this waits for none. A server may only read the lake."""
    try:
        with connect() as db:
            if corpora.try_to_lock(db, corpus, "vectors"):
                save(db, corpus, encoder, vectors)
    except (NotOwner, OSError) as error:
        log.warning("New vectors were not kept, and will be computed again: %s", error)
