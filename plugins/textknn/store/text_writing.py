"""Storing new texts: folders in the lake, which any worker can write, and their index in Postgres.

The caller holds the `records` lock. A folder counts only once its transaction has committed.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textknn.engine.base import gathered
from textknn.store import ownership, text_folders, texts
from textknn.store.corpora import Corpus
from textknn.store.database import ROWS_WORTH_ANALYZING, Database, array_literals
from textknn.store.text_folders import BODIES, PLACES, STORED
from textknn.text.near_duplicates import signatures
from textknn.text.personal import mask
from textknn.text.utf8 import one_array
from textknn.threads import in_threads

# Small enough that an erasure rewrites a folder in a moment.
FOLDER_BYTES = 16 << 20
# Distinct texts that the lake lacks.
UNWRITTEN = BODIES.append(pa.field("in_backlog", pa.bool_()))
# The texts of a new folder. One that is in a backlog has no excerpt.
WRITTEN = pa.schema({"path": pa.string(), "text_hash": pa.int64(), "excerpt": pa.string()})
# A backlog is listed so many texts at a time. The more there are, the more share a row.
LISTED_AT_ONCE = 2_000_000
# As in the SQL function `bucket_of`.
BUCKET_SHIFT = 49


class Destination(NamedTuple):
    """All that a worker must know to write a corpus's texts."""

    root: str
    masks: bool

    @classmethod
    def of(cls, db: Database, corpus: Corpus) -> "Destination":
        return cls(corpus.location(""), db.value("texts_masked", corpus=corpus.id))


def store(db: Database, corpus: Corpus, batches: Iterable[pa.Table]) -> int:
    """Write and index batches in UNWRITTEN, in this process. Says how many texts they had."""
    destination = Destination.of(db, corpus)
    groups = gathered((batch for batch in batches if batch.num_rows), FOLDER_BYTES)
    written = in_threads(lambda group: write_folder(pa.concat_tables(group), destination), groups)
    return index(db, corpus, written)


def write_folder(unwritten: pa.Table, destination: Destination) -> pa.Table:
    """Write rows in UNWRITTEN as one new folder, and give them in WRITTEN. It needs no database."""
    hashes, as_they_came = unwritten["text_hash"], one_array(unwritten["text"])
    bodies = mask(as_they_came) if destination.masks else as_they_came
    # Like the hash, the signature is that of the unmasked text, so masking moves no text into or
    # out of the held-out fifth.
    stored = pa.table([hashes, bodies, signatures(as_they_came)], schema=STORED)
    path = text_folders.write(destination.root, stored)
    paths = pa.DictionaryArray.from_arrays(np.zeros(len(hashes), np.int8), [path])
    excerpts = texts.excerpts_of(pc.if_else(unwritten["in_backlog"], None, bodies))
    return pa.table([paths, hashes, excerpts], names=WRITTEN.names)


def index(db: Database, corpus: Corpus, folders: Iterable[pa.Table]) -> int:
    """Record in Postgres what `write_folder` gave, a table for each folder. Counts the texts."""
    lost = text_folders.lost_texts(db, corpus)["text_hash"].to_numpy()
    backlog: list[pa.Table] = []
    count = 0
    for written in folders:
        path = written["path"][0].as_py()
        file = db.value("add_text_file", corpus=corpus.id, path=path, texts=written.num_rows)
        has_excerpt = pc.is_valid(written["excerpt"])
        rows = written.select(["text_hash", "excerpt"])
        _add_rows(db, corpus, file, rows.filter(has_excerpt), lost)
        listed = written["text_hash"].filter(pc.invert(has_excerpt))
        backlog.append(pa.table([listed, pa.repeat(file, len(listed))], schema=PLACES))
        if sum(map(len, backlog)) >= LISTED_AT_ONCE:
            _list_backlog(db, corpus, backlog)
            backlog = []
        count += written.num_rows
    if count:
        _list_backlog(db, corpus, backlog)
        ownership.record_change(db, corpus)
    if count >= ROWS_WORTH_ANALYZING:
        db.execute("analyze_texts")
    return count


def _add_rows(db: Database, corpus: Corpus, file: int, rows: pa.Table, lost: np.ndarray) -> None:
    """Give texts their rows in `texts`. A lost text has its row already."""
    was_lost = texts.among(rows, lost)
    restored = rows.filter(was_lost).to_pydict()
    if hashes := restored["text_hash"]:
        excerpts = restored["excerpt"]
        db.execute("restore_texts", corpus=corpus.id, file=file, hashes=hashes, excerpts=excerpts)
        # A correction that was made meanwhile could copy only what was left of its text.
        corrected = set(hashes).intersection(db.column("corrected_hashes", corpus=corpus.id))
        text_folders.replace_in_corrections(db, corpus, texts.fetch(db, corpus, list(corrected)))
    new = rows.filter(pc.invert(was_lost)).sort_by("text_hash")
    db.copy("texts", new, corpus_id=corpus.id, text_file_id=file)


def _list_backlog(db: Database, corpus: Corpus, parts: list[pa.Table]) -> None:
    """Add a row of `backlog_texts` for each bucket that these texts, in PLACES, fall into."""
    places = pa.concat_tables([PLACES.empty_table(), *parts])
    buckets = (places["text_hash"].to_numpy() >> BUCKET_SHIFT).astype(np.int16)
    in_order = places.take(np.argsort(buckets, kind="stable"))
    numbers, sizes = np.unique(buckets, return_counts=True)
    offsets = np.concatenate([[0], sizes.cumsum()])
    hashes, files = (
        array_literals(pa.ListArray.from_arrays(offsets, column.combine_chunks()))
        for column in in_order.columns
    )
    rows = pa.table({"bucket": numbers, "text_hashes": hashes, "text_file_ids": files})
    db.copy("backlog_texts", rows, corpus_id=corpus.id)
