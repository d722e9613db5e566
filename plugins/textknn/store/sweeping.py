"""The one module that deletes from the lake.

Each function first has the database show that it owns the corpus's folder, and then asks that same
transaction what to keep. So a database that is empty, outdated or silent deletes nothing.

The transaction must not itself have given up a folder, since it could still fail. Delete in the
next one, or with `Database.after_commit`.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import PurePosixPath

import numpy as np

from textknn import filesystem
from textknn.store import corpora, lake, ownership, text_folders, vector_files
from textknn.store.corpora import Corpus
from textknn.store.database import Database

REPORT_NAME = re.compile(r"(\d+)\.html")
STAGING_FOLDER = "staged"


def sweep(db: Database, corpus: Corpus) -> None:
    """Delete a corpus's folders and reports that Postgres does not name, and needless vectors."""
    corpora.lock(db, corpus, "records")
    sweep_texts(db, corpus)
    _sweep_runs(db, corpus)
    _sweep_reports(db, corpus)
    sweep_vectors(db, corpus)


def sweep_texts(db: Database, corpus: Corpus) -> None:
    """Delete the texts that Postgres does not name. The caller holds the `records` lock.

    While a named folder is lost or cut short, an unnamed one may have the last copy of its texts.
    """
    ownership.confirm(db, corpus)
    filesystem.delete(corpus.location(STAGING_FOLDER))
    text_folders.check_present(db, corpus)
    unnamed = text_folders.unnamed(db, corpus)
    if not unnamed:
        return
    text_folders.counted(corpus, text_folders.named(db, corpus))
    text_folders.check_no_lost_text_is_at_hand(db, corpus)
    for path in unnamed:
        filesystem.delete(corpus.location(path))


@contextmanager
def staging_folder(db: Database, corpus: Corpus) -> Iterator[str]:
    """Where an ingest keeps texts for the length of the block. It holds the `records` lock."""
    ownership.confirm(db, corpus)
    folder = corpus.location(STAGING_FOLDER)
    try:
        yield folder
    finally:
        filesystem.delete(folder)


def _sweep_runs(db: Database, corpus: Corpus) -> None:
    """Delete the folders of discarded runs, and the stage folders that finished runs replaced."""
    kept = {str(run["id"]): run for run in db.rows("unpruned_runs", corpus=corpus.id)}
    for name in filesystem.list_folder(corpus.location("runs")):
        folder = corpus.location(f"runs/{name}")
        if name not in kept:
            filesystem.delete(folder)
        # An unfinished run may have a stage that is writing now.
        elif kept[name]["status"] == "finished":
            stages = {PurePosixPath(path).name for path in kept[name]["paths"]}
            for stage in set(filesystem.list_folder(folder)) - stages:
                filesystem.delete(f"{folder}/{stage}")


def _sweep_reports(db: Database, corpus: Corpus) -> None:
    names = filesystem.list_folder(corpus.location("reports"))
    reported = {int(found[1]) for found in map(REPORT_NAME.fullmatch, names) if found}
    for run_id in reported - set(db.column("runs_with_reports", corpus=corpus.id)):
        filesystem.delete(corpus.report_location(run_id))


def sweep_vectors(db: Database, corpus: Corpus, unwanted: Sequence[int] = ()) -> None:
    """Delete the vectors of unused encoders, of erased texts and of the `unwanted` texts.

    This also merges small files. A vector can be computed again, so it need not wait for a commit.
    """
    corpora.lock(db, corpus, "vectors")
    encoders = vector_files.encoders(corpus)
    if not encoders:
        return
    ownership.confirm(db, corpus)
    in_use = db.column("encoders_in_use", corpus=corpus.id)
    known = db.table("known_texts", lake.HASHES, corpus=corpus.id)["text_hash"].to_numpy()
    kept = known[~np.isin(known, np.array(unwanted, np.int64))]
    for key in encoders:
        folder = vector_files.folder_of(corpus, key)
        for location in vector_files.tidied(folder, kept) if key in in_use else [folder]:
            filesystem.delete(location)


def delete_damaged_vectors(db: Database, corpus: Corpus) -> int:
    """Delete the files of vectors that cannot be read in full, and say how many there were."""
    corpora.lock(db, corpus, "vectors")
    damaged = vector_files.damage(corpus)
    for file in damaged:
        filesystem.delete(file.location)
    return len(damaged)


def delete_reports(db: Database, corpus: Corpus, run_ids: list[int]) -> None:
    """Delete some runs' reports. Postgres has all that a report shows, so nothing is lost."""
    ownership.confirm(db, corpus)
    for run_id in run_ids:
        filesystem.delete(corpus.report_location(run_id))


def delete_attempt(db: Database, corpus: Corpus, run_id: int, path: str) -> None:
    """Delete the folder that a failed attempt at a stage wrote, unless it was committed."""
    if not corpora.exists(db, corpus):
        _delete_attempt_after_purge(corpus, path)
        return
    ownership.confirm(db, corpus)
    # A commit can report failure and still take effect, even a moment later.
    db.execute("wait_for_run", run=run_id)
    if not db.value("has_stage_path", run=run_id, path=path):
        filesystem.delete(corpus.location(path))


def _delete_attempt_after_purge(corpus: Corpus, path: str) -> None:
    """Writing has made the purged folder again. If it has more, this is the wrong database."""
    folder = corpus.location("")
    if filesystem.list_folder(folder) != ["runs"]:
        return
    filesystem.delete(corpus.location(path))
    if not any(filesystem.walk(folder)):
        filesystem.delete(folder)


def delete_purged(db: Database, name: str) -> bool:
    """Delete the folders of purged corpora of this name, and say whether there were any.

    A folder gets into `purged_folders` only from a database that has shown that it owns it.
    """
    folders = db.column("purged_folders", name=name)
    for folder in folders:
        filesystem.delete(lake.location(folder))
        db.execute("forget_purged_folder", folder=folder)
    return bool(folders)
