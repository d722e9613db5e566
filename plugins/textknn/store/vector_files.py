"""The files under a corpus's `vectors/`, which has a folder for each encoder.

Postgres does not name them. A file counts once it has its name, and a vector that is lost is
computed again. Whoever writes or deletes one holds the `vectors` lock.
"""

import logging
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from textknn import filesystem
from textknn.atomic import atomic_file, is_staging
from textknn.encoder import VECTOR
from textknn.store import lake
from textknn.store.corpora import Corpus
from textknn.store.lake import HASHES, LakeDamage
from textknn.store.texts import positions

log = logging.getLogger(__name__)

VECTORS = HASHES.append(VECTOR)
# Files below this size are merged, to about twice the size, once there are so many.
SMALL_FILE_BYTES = 8 << 20
MOST_SMALL_FILES = 24


def encoders(corpus: Corpus) -> list[str]:
    """The keys of the encoders that have a folder."""
    return [entry.name for entry in _entries(corpus.location("vectors")) if entry.is_folder]


def folder_of(corpus: Corpus, key: str) -> str:
    return corpus.location(f"vectors/{key}")


def sizes(folder: str) -> dict[str, int]:
    """The size of each finished file, by location, oldest first."""
    entries = sorted(_entries(folder), key=lambda entry: entry.mtime)
    return {f"{folder}/{entry.name}": entry.size for entry in entries if not is_staging(entry.name)}


def _entries(folder: str) -> list[filesystem.Entry]:
    """What a folder holds. It is made with its first file."""
    try:
        return filesystem.list_entries(folder)
    except FileNotFoundError:
        return []


def write(folder: str, vectors: pa.Table) -> None:
    """Add a file of VECTORS to an encoder's folder, unless there are none."""
    if not vectors.num_rows:
        return
    filesystem.make_folder(folder, private=True)
    with atomic_file(f"{folder}/{lake.new_name('part')}.parquet") as file:
        # No two vectors are alike, and their digits do not compress.
        pq.write_table(
            vectors.cast(VECTORS),
            file,
            compression="none",
            use_dictionary=False,
            write_statistics=False,
            write_page_checksum=True,
        )


def readable(file: str, schema: pa.Schema) -> pa.Table:
    """A file's rows, or none if it is damaged or has just been swept. An outage is an error."""
    try:
        return lake.read_table(file, schema)
    except LakeDamage as damage:
        if filesystem.exists(file):
            problem = damage.problem.rstrip(".")
            log.warning("Passed over %s, which %s. Run `textknn check --repair`.", file, problem)
        return schema.empty_table()


def damage(corpus: Corpus) -> list[LakeDamage]:
    """What is wrong with each file that cannot be read in full."""
    found = []
    for key in encoders(corpus):
        for file in sizes(folder_of(corpus, key)):
            try:
                lake.read_table(file, VECTORS)
            except LakeDamage as error:
                found.append(error)
    return found


def tidied(folder: str, kept: np.ndarray) -> Iterator[str]:
    """Copy what is worth keeping out of some files, and give each of those, to be deleted.

    They are the files that killed tasks left unfinished, those that are damaged, those with the
    vector of a text that is not among the sorted hashes `kept`, and the small ones.
    """
    yield from (f"{folder}/{name}" for name in filesystem.list_folder(folder) if is_staging(name))
    for file in sizes(folder):
        hashes = readable(file, HASHES)
        if not hashes.num_rows:
            yield file
        elif _only(hashes, kept).num_rows < hashes.num_rows:
            write(folder, _only(readable(file, VECTORS), kept))
            yield file
    for files in lake.groups_to_merge(sizes(folder), SMALL_FILE_BYTES, MOST_SMALL_FILES):
        vectors = pa.concat_tables(readable(file, VECTORS) for file in files)
        # Two tasks may have encoded the same text.
        _, firsts = np.unique(vectors["text_hash"].to_numpy(), return_index=True)
        write(folder, vectors.take(firsts))
        yield from files


def _only(table: pa.Table, sorted_hashes: np.ndarray) -> pa.Table:
    return table.filter(positions(table["text_hash"].to_numpy(), sorted_hashes) >= 0)
