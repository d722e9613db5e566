"""The folders under a corpus's `texts/`: those that Postgres names, and those that it does not."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textknn import filesystem
from textknn.store import lake
from textknn.store.corpora import Corpus
from textknn.store.database import Database
from textknn.store.lake import HASHES, LakeDamage
from textknn.text.hashing import text_hashes
from textknn.text.personal import PLACEHOLDERS

log = logging.getLogger(__name__)

BODIES = HASHES.append(pa.field("text", pa.string()))
SIGNED = HASHES.append(pa.field("signature", pa.binary()))
STORED = BODIES.append(SIGNED.field("signature"))
PLACES = HASHES.append(pa.field("text_file_id", pa.int64()))
FOLDER_PREFIX = "texts/part"
# A page reads a row group for each text that it shows from the lake.
ROW_GROUP_BYTES = 512 << 10


@dataclass(frozen=True)
class TextFolder:
    """A folder's path within the corpus's part of the lake, and how many texts it must hold."""

    path: str
    texts: int


def named(db: Database, corpus: Corpus) -> list[TextFolder]:
    """The folders that Postgres names, oldest first."""
    return db.all(TextFolder, "text_folders", corpus=corpus.id)


def paths(db: Database, corpus: Corpus) -> list[str]:
    return [folder.path for folder in named(db, corpus)]


def write(root: str, table: pa.Table) -> str:
    """Write rows in STORED as a new folder under a corpus's `root`, and give its path.

    They are sorted by hash, so that the range of each row group tells where a text is.
    """
    path = lake.new_name(FOLDER_PREFIX)
    lake.write_table(f"{root}/{path}", table.cast(STORED).sort_by("text_hash"), ROW_GROUP_BYTES)
    lake.check_rows(f"{root}/{path}", table.num_rows)
    return path


def read(corpus: Corpus, folder: TextFolder, schema: pa.Schema) -> pa.Table:
    """All of a folder's rows. Raises LakeDamage rather than give fewer."""
    location = corpus.location(folder.path)
    table = lake.read_table(location, schema)
    lake.check_rows(location, folder.texts, table.num_rows)
    return table


def counted(corpus: Corpus, folders: list[TextFolder]) -> list[str]:
    """The folders' locations, once each is seen to have as many rows as it must."""
    locations = [corpus.location(folder.path) for folder in folders]
    for folder, location in zip(folders, locations, strict=True):
        lake.check_rows(location, folder.texts)
    return locations


def hashes_by_path(db: Database, corpus: Corpus) -> dict[str, np.ndarray]:
    """The texts that Postgres says each folder holds."""
    places = db.table("stored_texts", PLACES, corpus=corpus.id).sort_by("text_file_id")
    hashes, files = (column.to_numpy() for column in places.columns)
    parts = defaultdict(list)
    for file in db.rows("text_files", corpus=corpus.id):
        start, end = np.searchsorted(files, [file["id"], file["id"] + 1])
        parts[file["path"]].append(hashes[start:end])
    return {path: np.concatenate(each) for path, each in parts.items()}


def stored_hashes(db: Database, corpus: Corpus) -> np.ndarray:
    """The texts that Postgres says the lake holds, sorted."""
    return np.sort(db.table("stored_texts", PLACES, corpus=corpus.id)["text_hash"].to_numpy())


def lost_texts(db: Database, corpus: Corpus) -> pa.Table:
    """The texts that no folder holds any more, in BODIES with only their excerpts, by hash."""
    return db.table("lost_texts", BODIES, corpus=corpus.id)


def texts_in_corrections(db: Database, corpus: Corpus) -> pa.Table:
    """The copy that each correction keeps of its text, in BODIES."""
    return db.table("texts_in_corrections", BODIES, corpus=corpus.id)


def replace_in_corrections(db: Database, corpus: Corpus, bodies: pa.Table) -> None:
    """Put texts, in BODIES, in place of the copies that their corrections keep."""
    db.execute(
        "replace_texts_in_corrections",
        corpus=corpus.id,
        hashes=bodies["text_hash"].to_pylist(),
        texts=bodies["text"].to_pylist(),
    )


def give_up(db: Database, corpus: Corpus, damaged: Collection[TextFolder]) -> None:
    """Stop naming some folders. Their texts are lost until they are stored again."""
    if damaged:
        db.execute("lose_text_folders", corpus=corpus.id, paths=[each.path for each in damaged])


def unnamed(db: Database, corpus: Corpus) -> list[str]:
    """The paths that the lake has and Postgres does not name."""
    return sorted(_listed(corpus) - set(paths(db, corpus)))


def check_present(db: Database, corpus: Corpus) -> None:
    """Raise LakeDamage if a folder that Postgres names is not there."""
    missing = set(paths(db, corpus)) - _listed(corpus)
    if missing and not filesystem.exists(corpus.location("")):
        raise LakeDamage(
            corpus.location(""),
            "is missing. If the lake is elsewhere or not mounted, mend that or the `lake` "
            "setting. Otherwise the whole folder is lost",
        )
    if missing:
        raise LakeDamage(corpus.location(min(missing)), "is missing")


def check_no_lost_text_is_at_hand(db: Database, corpus: Corpus) -> None:
    """Raise LakeDamage if an unnamed folder has a lost text, as when a backup was put back."""
    lost = lost_texts(db, corpus)["text_hash"].to_numpy()
    if not len(lost):
        return
    for path in unnamed(db, corpus):
        for batch in readable(corpus, path, BODIES):
            if np.isin(intact(batch)["text_hash"].to_numpy(), lost).any():
                raise LakeDamage(corpus.location(path), "holds texts that are counted as lost")


def _listed(corpus: Corpus) -> set[str]:
    return {f"texts/{name}" for name in filesystem.list_folder(corpus.location("texts"))}


def readable(corpus: Corpus, path: str, schema: pa.Schema) -> Iterator[pa.Table]:
    """The rows of a folder that may be damaged or half written, as far as they can be read."""
    try:
        yield from lake.batches(corpus.location(path), schema)
    except LakeDamage as damage:
        log.debug("Passed over %s, which %s", damage.location, damage.problem)


def readable_hashes(corpus: Corpus, folders: list[str]) -> np.ndarray:
    """The distinct texts that can be read in such folders."""
    found = [
        batch["text_hash"].to_numpy()
        for path in folders
        for batch in readable(corpus, path, HASHES)
    ]
    return np.unique(np.concatenate([np.empty(0, np.int64), *found]))


def intact(table: pa.Table) -> pa.Table:
    """The rows whose texts still have their hashes. A masked text cannot be tested, and passes."""
    passed = text_hashes(table["text"]) == table["text_hash"].to_numpy()
    for placeholder in PLACEHOLDERS:
        passed |= np.asarray(pc.match_substring(table["text"], placeholder).fill_null(False))
    return table.filter(passed)
