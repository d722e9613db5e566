"""Taking texts out of everything that is stored, for good."""

from collections.abc import Sequence

from textknn.erasure.scrubbing import scrub
from textknn.erasure.words import vanishing_words
from textknn.errors import InputError
from textknn.languages import sentence
from textknn.store import erasures, lake, ownership, retention, runs, sweeping, texts
from textknn.store.corpora import LOCKS, Corpus, find, lock
from textknn.store.database import Database, connect


def erase(name: str, ids: Sequence[str]) -> list[str]:
    """Erase records, and return their ids with those of all others that had the same text.

    If it is interrupted, calling it again finishes the work.
    """
    with connect() as db:
        corpus = _locked(db, name)
        if unknown := erasures.unknown_ids(db, corpus, list(ids)):
            raise InputError(f"{name} has no record with the id {', '.join(unknown[:10])}.")
        hashes = erasures.hashes_to_erase(db, corpus, list(ids))
        erased = _erase_texts(db, corpus, list(ids), hashes)
    return sorted({*ids, *erased})


def erase_matches(name: str, piece: str, hashes: Sequence[int]) -> list[str]:
    """Erase the texts that were found to contain a piece, and return their live records' ids.

    With no texts it still erases the words that contain the piece, and finishes an erasure that
    was interrupted.
    """
    with connect() as db:
        corpus = _locked(db, name)
        live = erasures.live_ids(db, corpus, list(hashes))
        ids = [record for records in live.values() for record in records]
        return sorted(_erase_texts(db, corpus, ids, list(hashes), piece))


def _locked(db: Database, name: str) -> Corpus:
    """The corpus, kept from all other work, and known to have every text that it should."""
    corpus = find(db, name)
    lock(db, corpus, *LOCKS)
    ownership.confirm(db, corpus)
    texts.folders(db, corpus)  # Raises LakeDamage if any text is missing.
    return corpus


def _erase_texts(
    db: Database, corpus: Corpus, ids: list[str], hashes: list[int], piece: str | None = None
) -> list[str]:
    """Write all that held the texts anew. The old files are deleted after the commit."""
    db.after_commit(sweeping.sweep, corpus)
    bodies = texts.fetch(db, corpus, hashes)
    versions = [runs.load_run(db, run_id) for run_id in retention.stored_versions(db, corpus)]
    words = vanishing_words(db, corpus, versions, bodies, piece)
    if not hashes and not words:
        return []
    # A run under way may hold the text in memory, and would store it again.
    retention.stop_unfinished_runs(db, corpus, sentence("a record was erased during the run"))
    ownership.record_change(db, corpus)

    dictionaries = erasures.erase_words(db, corpus, words)
    terms = set(words)
    with lake.reading():
        for version in versions:
            terms |= scrub(db, version, bodies, words, version.id in dictionaries)
    reports = erasures.erase_top_features(db, corpus, sorted(terms))
    sweeping.delete_reports(db, corpus, reports)

    texts.remove(db, corpus, hashes)
    return erasures.erase_records(db, corpus, ids, hashes)
