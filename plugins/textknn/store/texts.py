"""Each distinct text of a corpus, stored once in the lake and indexed in Postgres."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textknn.engine.base import Dataset, Engine
from textknn.store import lake, ownership, text_folders
from textknn.store.corpora import Corpus
from textknn.store.database import Database
from textknn.store.lake import LakeDamage
from textknn.store.text_folders import BODIES, STORED, TextFolder
from textknn.threads import in_threads

EXCERPT_CHARACTERS = 300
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


def replace(db: Database, corpus: Corpus, old: list[TextFolder], table: pa.Table) -> None:
    """Put one new folder, holding `table`, in place of some old ones, which await a sweep."""
    path = text_folders.write(corpus.location(""), table)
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
    """The start of each stored text, by hash. Those of a backlog are read from the lake."""
    kept = _kept_excerpts(db, corpus, hashes)
    return kept | _read_excerpts(db, corpus, set(hashes) - kept.keys())


def keep_excerpts(db: Database, corpus: Corpus, hashes: Sequence[int]) -> dict[int, str]:
    """Like `excerpts`, and gives each of the texts a row in `texts`, for others to refer to."""
    kept = _kept_excerpts(db, corpus, hashes)
    if not (others := set(hashes) - kept.keys()):
        return kept
    lock_backlog(db, corpus)
    read = _read_excerpts(db, corpus, others)
    db.execute(
        "take_from_backlog", corpus=corpus.id, hashes=list(read), excerpts=list(read.values())
    )
    return kept | read


def lock_backlog(db: Database, corpus: Corpus) -> None:
    """Keep others from copying excerpts out of the lake until the transaction ends."""
    db.execute("lock_corpus", corpus=corpus.id, lock="textknn backlog")


def _kept_excerpts(db: Database, corpus: Corpus, hashes: Sequence[int]) -> dict[int, str]:
    rows = db.rows("excerpts", corpus=corpus.id, hashes=list(hashes))
    return {row["text_hash"]: row["excerpt"] for row in rows}


def _read_excerpts(db: Database, corpus: Corpus, hashes: Collection[int]) -> dict[int, str]:
    found: dict[int, str] = {}
    for bodies in _in_lake(db, corpus, hashes):
        starts = excerpts_of(bodies["text"]).to_pylist()
        found.update(zip(bodies["text_hash"].to_pylist(), starts, strict=True))
    return found


def dataset(engine: Engine, locations: Sequence[str], wanted: pa.Table) -> Dataset:
    """The rows of `wanted` with a `text` column added. Only `wanted` is broadcast."""
    schema = wanted.schema.append(BODIES.field("text"))
    hashes = wanted["text_hash"].to_numpy()
    # Sorting takes three times the memory.
    if (hashes[1:] < hashes[:-1]).any():
        wanted = wanted.sort_by("text_hash")
    return engine.read(locations, BODIES).map(joined, schema, wanted.combine_chunks())


def joined(batch: pa.Table, wanted: pa.Table) -> pa.Table:
    """The rows of `wanted`, sorted by hash, whose texts are in the batch, with those texts."""
    at = positions(batch["text_hash"].to_numpy(), wanted["text_hash"].to_numpy())
    return wanted.take(at[at >= 0]).append_column("text", batch["text"].filter(at >= 0))


def fetch(db: Database, corpus: Corpus, hashes: Sequence[int]) -> pa.Table:
    """A few whole texts, in BODIES. Of a lost text only the excerpt is left, so that is given."""
    lost = text_folders.lost_texts(db, corpus)
    return pa.concat_tables([lost.filter(among(lost, hashes)), *_in_lake(db, corpus, hashes)])


def _in_lake(db: Database, corpus: Corpus, hashes: Collection[int]) -> Iterator[pa.Table]:
    """Those of some texts that the lake holds, in BODIES, a folder at a time."""
    if not len(hashes):
        return iter(())
    holding = db.rows("text_folders_holding", corpus=corpus.id, hashes=list(hashes))
    return in_threads(lambda row: _read(corpus.location(row["path"]), row["hashes"]), holding)


def _read(location: str, hashes: Sequence[int]) -> pa.Table:
    """Some of a folder's texts, in BODIES."""
    table = lake.rows_of_texts(location, BODIES, hashes)
    if table.num_rows != len(hashes):
        raise LakeDamage(location, "lacks texts that it should hold")
    return table


def fetch_few(db: Database, corpus: Corpus, hashes: Sequence[int]) -> pa.Table:
    """Like `fetch`, but quicker: the lake is read only for texts that may outrun their excerpts."""
    found = _kept_excerpts(db, corpus, hashes)
    whole = {text: body for text, body in found.items() if len(body) < EXCERPT_CHARACTERS}
    table = pa.table([list(whole), list(whole.values())], schema=BODIES)
    longer = list(set(hashes) - whole.keys())
    return pa.concat_tables([table, fetch(db, corpus, longer)]) if longer else table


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
