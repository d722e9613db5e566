"""Taking records out of everything that is stored, for good."""

from collections.abc import Sequence

from textknn.erasure.scrubbing import scrub
from textknn.errors import InputError
from textknn.store import erasures, retention, runs, texts
from textknn.store.corpora import LOCKS, Corpus, find, lock
from textknn.store.database import Database, connect


def erase(name: str, ids: Sequence[str]) -> list[str]:
    """Erase records, and return their ids with those of all others that had the same text.

    If it is interrupted, calling it again finishes the work.
    """
    with connect() as db:
        corpus = find(db, name)
        lock(db, corpus, *LOCKS)
        if unknown := erasures.unknown_ids(db, corpus, list(ids)):
            raise InputError(f"{name} has no record with the id {', '.join(unknown[:10])}.")
        hashes = erasures.hashes_to_erase(db, corpus, list(ids))
        erased = _erase_texts(db, corpus, list(ids), hashes) if hashes else []
    with connect() as db:
        lock(db, corpus, "records")
        texts.sweep(db, corpus)
        retention.sweep(db, corpus)
    return sorted({*ids, *erased})


def _erase_texts(db: Database, corpus: Corpus, ids: list[str], hashes: list[int]) -> list[str]:
    # A run under way may hold the text in memory, and would store it again.
    retention.discard(db, erasures.stop_runs(db, corpus))
    bodies = texts.fetch(db, corpus, hashes)
    for run_id in retention.stored_versions(db, corpus):
        scrub(db, runs.load_run(db, run_id), bodies)
    texts.remove(db, corpus, hashes)
    return erasures.erase_records(db, corpus, ids, hashes)
