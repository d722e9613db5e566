"""Each distinct text of a corpus, stored once in the lake and indexed in Postgres."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textknn.engine.base import Dataset, Engine, empty
from textknn.engine.parquet import read_batches
from textknn.store import lake
from textknn.store.corpora import Corpus
from textknn.store.database import Database
from textknn.text.near_duplicates import signatures

HASHES = pa.schema([("text_hash", pa.int64())])
BODIES = HASHES.append(pa.field("text", pa.string()))
SIGNED = HASHES.append(pa.field("signature", pa.binary()))
STORED = BODIES.append(SIGNED.field("signature"))
EXCERPT_CHARACTERS = 300
# Small enough that a correction reads, and an erasure rewrites, a file in a moment.
FILE_BYTES = 16 << 20
SMALL_FILE_BYTES, MOST_SMALL_FILES = 2 << 20, 24


def positions(hashes: np.ndarray, sorted_hashes: np.ndarray) -> np.ndarray:
    """Where each hash is among the sorted ones, or -1."""
    if not len(sorted_hashes):
        return np.full(len(hashes), -1)
    at = np.searchsorted(sorted_hashes, hashes).clip(max=len(sorted_hashes) - 1)
    return np.where(sorted_hashes[at] == hashes, at, -1)


class TextWriter:
    """Stores the texts that a corpus lacks. The caller holds the `records` lock."""

    def __init__(self, db: Database, corpus: Corpus) -> None:
        self.db, self.corpus = db, corpus
        self.known = db.table("text_hashes", HASHES, corpus=corpus.id)["text_hash"].to_numpy()
        self.waiting: list[pa.Table] = []

    def add(self, records: pa.Table) -> None:
        hashes, first = np.unique(records["text_hash"].to_numpy(), return_index=True)
        new = positions(hashes, self.known) < 0
        if not new.any():
            return
        self.known = np.insert(self.known, np.searchsorted(self.known, hashes[new]), hashes[new])
        self.waiting.append(records.select(BODIES.names).take(first[new]))
        if sum(table.nbytes for table in self.waiting) > FILE_BYTES:
            self.flush()

    def flush(self) -> None:
        if not self.waiting:
            return
        table, self.waiting = pa.concat_tables(self.waiting).combine_chunks(), []
        text = table["text"].chunk(0)
        path = _write(self.corpus, table.append_column("signature", signatures(text)))
        starts = pc.utf8_slice_codeunits(text, 0, EXCERPT_CHARACTERS)
        self.db.copy(
            "texts",
            table.select(HASHES.names).append_column("excerpt", starts).sort_by("text_hash"),
            corpus_id=self.corpus.id,
            text_file_id=self.db.value("add_text_file", corpus=self.corpus.id, path=path),
        )


def _write(corpus: Corpus, table: pa.Table) -> str:
    path = lake.new_name("texts/part")
    lake.write_table(corpus.location(path), table.cast(STORED))
    return path


def folders(db: Database, corpus: Corpus) -> list[str]:
    return [corpus.location(path) for path in db.column("text_paths", corpus=corpus.id)]


def folders_by_id(db: Database, corpus: Corpus, text_file_ids: list[int]) -> list[str]:
    return [corpus.location(path) for path in db.column("text_paths_by_id", files=text_file_ids)]


def excerpts(db: Database, corpus: Corpus, hashes: Sequence[int]) -> dict[int, str]:
    """The start of each text, by hash."""
    rows = db.rows("excerpts", corpus=corpus.id, hashes=list(hashes))
    return {row["text_hash"]: row["excerpt"] for row in rows}


def dataset(engine: Engine, locations: Sequence[str], wanted: pa.Table) -> Dataset:
    """The rows of `wanted` with a `text` column added. Only `wanted` is broadcast."""
    schema = wanted.schema.append(BODIES.field("text"))
    wanted = wanted.sort_by("text_hash").combine_chunks()
    return engine.read(locations, BODIES).map(_joined, schema, wanted)


def _joined(batch: pa.Table, wanted: pa.Table) -> pa.Table:
    at = positions(batch["text_hash"].to_numpy(), wanted["text_hash"].to_numpy())
    return wanted.take(at[at >= 0]).append_column("text", batch["text"].filter(at >= 0))


def fetch(db: Database, corpus: Corpus, hashes: Sequence[int]) -> pa.Table:
    """A few whole texts, in BODIES."""
    paths = db.column("text_files_holding", corpus=corpus.id, hashes=list(hashes))
    batches = read_batches([corpus.location(path) for path in paths], BODIES)
    return pa.concat_tables([empty(BODIES), *(b.filter(among(b, hashes)) for b in batches)])


def stored_signatures(db: Database, corpus: Corpus, hashes: np.ndarray) -> pa.Array:
    """The near-duplicate keys of sorted hashes, in their order."""
    batches = read_batches(folders(db, corpus), SIGNED)
    found = (b.filter(positions(b["text_hash"].to_numpy(), hashes) >= 0) for b in batches)
    table = pa.concat_tables([empty(SIGNED), *found]).sort_by("text_hash")
    return table["signature"].combine_chunks()


def among(table: pa.Table, hashes: Sequence[int]) -> pa.ChunkedArray:
    return pc.is_in(table["text_hash"], pa.array(hashes, pa.int64()))


def remove(db: Database, corpus: Corpus, hashes: Sequence[int]) -> None:
    """Write anew, without these texts, the files that hold them. `sweep` deletes the old ones."""
    for path in db.column("text_files_holding", corpus=corpus.id, hashes=list(hashes)):
        _rewrite(db, corpus, [path], hashes)
    db.execute("delete_texts", corpus=corpus.id, hashes=list(hashes))


def compact(db: Database, corpus: Corpus) -> None:
    """Merge small files. Hourly ingests leave thousands a year, and each stage opens them all."""
    sizes = {p: lake.size(corpus.location(p)) for p in db.column("text_paths", corpus=corpus.id)}
    small = [path for path, size in sizes.items() if size < SMALL_FILE_BYTES]
    if len(small) < MOST_SMALL_FILES:
        return
    groups = np.cumsum([sizes[path] for path in small]) // (2 * SMALL_FILE_BYTES)
    for group in np.unique(groups):
        _rewrite(db, corpus, [small[at] for at in np.flatnonzero(groups == group)])


def _rewrite(db: Database, corpus: Corpus, old: list[str], without: Sequence[int] = ()) -> None:
    table = pa.concat_tables(lake.read_table(corpus.location(path), STORED) for path in old)
    path = _write(corpus, table.filter(pc.invert(among(table, without))))
    db.execute("move_text_files", corpus=corpus.id, old=old, path=path)


def sweep(db: Database, corpus: Corpus) -> None:
    """Delete the text files that Postgres does not name. The caller holds the `records` lock."""
    lake.sweep(corpus.location("texts"), db.column("text_paths", corpus=corpus.id))
