"""Each distinct text of a corpus, stored once in the lake and indexed in Postgres."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textknn.engine.base import Dataset, Engine, empty
from textknn.store import lake, ownership, text_folders
from textknn.store.corpora import Corpus
from textknn.store.database import Database
from textknn.store.lake import LakeDamage
from textknn.store.text_folders import BODIES, SIGNED, STORED, TextFolder
from textknn.text.near_duplicates import signatures
from textknn.text.personal import mask
from textknn.threads import in_background, in_threads

FOLDER_PREFIX = "texts/part"
EXCERPT_CHARACTERS = 300
# Small enough that a correction reads, and an erasure rewrites, a file in a moment.
FILE_BYTES = 16 << 20
# Files below this size are merged, to about twice the size, once there are so many.
SMALL_FILE_BYTES = 2 << 20
MOST_SMALL_FILES = 24


def positions(hashes: np.ndarray, sorted_hashes: np.ndarray) -> np.ndarray:
    """Where each hash is among the sorted ones, or -1."""
    if not len(sorted_hashes):
        return np.full(len(hashes), -1)
    at = np.searchsorted(sorted_hashes, hashes).clip(max=len(sorted_hashes) - 1)
    return np.where(sorted_hashes[at] == hashes, at, -1)


def among(table: pa.Table, hashes: Sequence[int] | np.ndarray) -> pa.ChunkedArray:
    """Whether each row's text is one of these."""
    return pc.is_in(table["text_hash"], pa.array(hashes, pa.int64()))


def excerpts_of(texts: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """The start of each text, which Postgres keeps for the pages."""
    return pc.utf8_slice_codeunits(texts, 0, EXCERPT_CHARACTERS)


class TextWriter:
    """Stores the texts that a corpus lacks, or has lost. The caller holds the `records` lock."""

    def __init__(self, db: Database, corpus: Corpus, known: np.ndarray) -> None:
        """`known` is sorted, and has the hashes of the stored texts among those to be added."""
        self.db, self.corpus, self.known = db, corpus, known
        self.lost = text_folders.lost_texts(db, corpus)["text_hash"].to_numpy()
        self.masks = db.value("texts_masked", corpus=corpus.id)
        self.waiting: list[pa.Table] = []

    def add(self, records: pa.Table) -> None:
        """Queue the texts that are not stored yet, and write a folder when enough are waiting."""
        hashes, first = np.unique(records["text_hash"].to_numpy(), return_index=True)
        new = positions(hashes, self.known) < 0
        if not new.any():
            return
        self.known = np.insert(self.known, np.searchsorted(self.known, hashes[new]), hashes[new])
        self.waiting.append(records.select(BODIES.names).take(first[new]).cast(BODIES))
        if sum(table.nbytes for table in self.waiting) > FILE_BYTES:
            self.flush()

    def flush(self) -> None:
        """Write the waiting texts as one folder. Call it after the last `add`."""
        if not self.waiting:
            return
        table, self.waiting = pa.concat_tables(self.waiting).combine_chunks(), []
        hashes, as_they_came = table["text_hash"], table["text"].chunk(0)
        bodies = mask(as_they_came) if self.masks else as_they_came
        path = lake.new_name(FOLDER_PREFIX)

        def write() -> None:
            # Like the hash, the signature is that of the unmasked text, so masking moves no text
            # into or out of the held-out fifth.
            stored = pa.table([hashes, bodies, signatures(as_they_came)], schema=STORED)
            _write(self.corpus, path, stored)

        # Postgres works meanwhile. Its rows count only if the transaction gets past the writing.
        writing = in_background(write)
        try:
            self._index(pa.table({"text_hash": hashes, "excerpt": excerpts_of(bodies)}), path)
        finally:
            writing.result()
        ownership.record_change(self.db, self.corpus)

    def _index(self, rows: pa.Table, path: str) -> None:
        """Record in Postgres which folder has these texts. A lost text has its row already."""
        db, corpus = self.db, self.corpus.id
        file = db.value("add_text_file", corpus=corpus, path=path)
        was_lost = among(rows, self.lost)
        if restored := rows["text_hash"].filter(was_lost).to_pylist():
            db.execute("restore_texts", corpus=corpus, file=file, hashes=restored)
        new = rows.filter(pc.invert(was_lost)).sort_by("text_hash")
        db.copy("texts", new, corpus_id=corpus, text_file_id=file)


def _write(corpus: Corpus, path: str, table: pa.Table) -> None:
    """Write a new text folder, and see that all its rows arrived."""
    lake.write_table(corpus.location(path), table.cast(STORED))
    lake.check_rows(corpus.location(path), table.num_rows)


def replace(db: Database, corpus: Corpus, old: list[TextFolder], table: pa.Table) -> None:
    """Put one new folder, holding `table`, in place of some old ones, which await a sweep."""
    path = lake.new_name(FOLDER_PREFIX)
    _write(corpus, path, table)
    ownership.record_change(db, corpus)
    db.execute("move_text_files", corpus=corpus.id, old=[folder.path for folder in old], path=path)


def folders(db: Database, corpus: Corpus) -> list[str]:
    """Where all of a corpus's texts are. Raises LakeDamage if any is not there."""
    return text_folders.counted(corpus, text_folders.named(db, corpus))


def folders_by_id(db: Database, corpus: Corpus, text_file_ids: list[int]) -> list[str]:
    """Like `folders`, for some rows of `text_files`."""
    paths = set(db.column("text_paths_by_id", files=text_file_ids))
    chosen = [folder for folder in text_folders.named(db, corpus) if folder.path in paths]
    return text_folders.counted(corpus, chosen)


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
    """The rows of `wanted`, sorted by hash, whose texts are in the batch, with those texts."""
    at = positions(batch["text_hash"].to_numpy(), wanted["text_hash"].to_numpy())
    return wanted.take(at[at >= 0]).append_column("text", batch["text"].filter(at >= 0))


def fetch(db: Database, corpus: Corpus, hashes: Sequence[int]) -> pa.Table:
    """A few whole texts, in BODIES. Of a lost text only the excerpt is left, so that is given."""
    lost = text_folders.lost_texts(db, corpus)
    holding = db.rows("text_folders_holding", corpus=corpus.id, hashes=list(hashes))
    found = in_threads(lambda row: _read(corpus.location(row["path"]), row["hashes"]), holding)
    return pa.concat_tables([lost.filter(among(lost, hashes)), *found])


def _read(location: str, hashes: Sequence[int]) -> pa.Table:
    """Some of a folder's texts, in BODIES."""
    parts = [batch.filter(among(batch, hashes)) for batch in lake.batches(location, BODIES)]
    table = pa.concat_tables([empty(BODIES), *parts]).combine_chunks()
    if table.num_rows != len(hashes):
        raise LakeDamage(location, "lacks texts that it should hold")
    return table


def fetch_few(db: Database, corpus: Corpus, hashes: Sequence[int]) -> pa.Table:
    """Like `fetch`, but quicker: the lake is read only for texts that may outrun their excerpts."""
    found = excerpts(db, corpus, hashes)
    whole = {text: body for text, body in found.items() if len(body) < EXCERPT_CHARACTERS}
    table = pa.table([list(whole), list(whole.values())], schema=BODIES)
    longer = list(found.keys() - whole.keys())
    return pa.concat_tables([table, fetch(db, corpus, longer)]) if longer else table


def stored_signatures(db: Database, corpus: Corpus, hashes: np.ndarray) -> pa.Array:
    """The near-duplicate keys of sorted hashes, in their order."""
    found = [empty(SIGNED)]
    for folder in text_folders.named(db, corpus):
        table = text_folders.read(corpus, folder, SIGNED)
        found.append(table.filter(positions(table["text_hash"].to_numpy(), hashes) >= 0))
    table = pa.concat_tables(found).sort_by("text_hash")
    if table.num_rows != len(hashes):
        raise LakeDamage(corpus.location("texts"), "lacks texts that it should hold")
    return table["signature"].combine_chunks()


def remove(db: Database, corpus: Corpus, hashes: Sequence[int]) -> None:
    """Write anew, without these texts, the folders that hold them. The old ones await a sweep."""
    holding = db.column("text_folders_holding", corpus=corpus.id, hashes=list(hashes))
    for folder in text_folders.named(db, corpus):
        if folder.path in holding:
            table = text_folders.read(corpus, folder, STORED)
            replace(db, corpus, [folder], table.filter(pc.invert(among(table, hashes))))
    db.execute("delete_texts", corpus=corpus.id, hashes=list(hashes))


def compact(db: Database, corpus: Corpus) -> None:
    """Merge small files. Hourly ingests leave thousands a year, and each stage opens them all."""
    sizes = {
        folder: lake.size(corpus.location(folder.path)) for folder in text_folders.named(db, corpus)
    }
    for merged in lake.groups_to_merge(sizes, SMALL_FILE_BYTES, MOST_SMALL_FILES):
        tables = (text_folders.read(corpus, folder, STORED) for folder in merged)
        replace(db, corpus, merged, pa.concat_tables(tables))
