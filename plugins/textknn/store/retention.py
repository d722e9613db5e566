"""Which versions of a corpus are stored, and dropping the others."""

from dataclasses import dataclass
from datetime import date

from textknn.store.corpora import Corpus
from textknn.store.database import Database


@dataclass(frozen=True)
class Version:
    id: int
    day: date
    method: str
    accuracy: float | None
    macro_f1: float | None
    # What the gate made of it.
    outcome: str | None


def stored_versions(db: Database, corpus: Corpus) -> list[int]:
    """The finished runs whose models are in the lake, oldest first."""
    return db.column("stored_versions", corpus=corpus.id)


def described_versions(db: Database, corpus: Corpus) -> list[Version]:
    """The stored versions with their scores, the latest first."""
    return db.all(Version, "described_versions", versions=stored_versions(db, corpus))


def runs_to_prune(db: Database, corpus: Corpus, keep: int) -> list[int]:
    """Finished runs past the newest `keep`, and unfinished ones over a week old.

    Never the champion, its rollback target, or a run of a backfill that was active in the last day.
    """
    return db.column("runs_to_prune", corpus=corpus.id, keep=keep)


def has_running_runs(db: Database, corpus: Corpus) -> bool:
    return db.value("has_running_runs", corpus=corpus.id)


def runs_with_folders(db: Database, corpus: Corpus) -> list[int]:
    """The stored versions, and the unfinished runs that can still be resumed."""
    return db.column("unpruned_runs", corpus=corpus.id)


def discard(db: Database, run_ids: list[int]) -> None:
    """Drop runs' bulk rows and forget their folders, which a sweep then deletes."""
    db.execute("mark_pruned", runs=run_ids)
    db.execute("delete_run_rows", runs=run_ids)


def stop_unfinished_runs(db: Database, corpus: Corpus, reason: str) -> None:
    """End the running and failed runs for good, because what they have read no longer holds."""
    discard(db, db.column("stop_unfinished_runs", corpus=corpus.id, reason=reason))


def retire(db: Database, run_ids: list[int]) -> None:
    """Discard versions whose files are damaged."""
    db.execute("retire_versions", runs=run_ids)
    discard(db, run_ids)
