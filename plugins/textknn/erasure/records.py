"""Taking records out of everything that is stored, for good."""

from collections.abc import Sequence

from textknn.erasure.scrubbing import scrub
from textknn.errors import InputError
from textknn.store import runs, texts
from textknn.store.corpora import LOCKS, Corpus, find, lock
from textknn.store.database import Database, connect


def erase(name: str, ids: Sequence[str]) -> list[str]:
    """Erase records, and return their ids with those of all others that had the same text.

    If it is interrupted, calling it again finishes the work.
    """
    with connect() as db:
        corpus = find(db, name)
        lock(db, corpus, *LOCKS)
        if unknown := db.column("unknown_ids", corpus=corpus.id, ids=list(ids)):
            raise InputError(f"{name} has no record with the id {', '.join(unknown[:10])}.")
        hashes = db.column("hashes_to_erase", corpus=corpus.id, ids=list(ids))
        erased = _erase_texts(db, corpus, list(ids), hashes) if hashes else []
    with connect() as db:
        lock(db, corpus, "records")
        texts.sweep(db, corpus)
        runs.sweep(db, corpus)
    return sorted({*ids, *erased})


def _erase_texts(db: Database, corpus: Corpus, ids: list[str], hashes: list[int]) -> list[str]:
    # A run under way may hold the text in memory, and would store it again.
    runs.discard(db, db.column("stop_runs", corpus=corpus.id))
    bodies = texts.fetch(db, corpus, hashes)
    for run_id in db.column("stored_versions", corpus=corpus.id):
        scrub(db, runs.load_run(db, run_id), bodies)
    texts.remove(db, corpus, hashes)
    db.execute("erase_traces", corpus=corpus.id, hashes=hashes)
    return db.column("erase_records", corpus=corpus.id, ids=ids, hashes=hashes)
