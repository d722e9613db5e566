"""Which versions of a corpus are stored, and dropping the others."""

from textknn.store import lake
from textknn.store.corpora import Corpus
from textknn.store.database import Database


def stored_versions(db: Database, corpus: Corpus) -> list[int]:
    """The finished runs whose models are in the lake, oldest first."""
    return db.column("stored_versions", corpus=corpus.id)


def runs_to_prune(db: Database, corpus: Corpus, keep: int) -> list[int]:
    return db.column("runs_to_prune", corpus=corpus.id, keep=keep)


def has_running_runs(db: Database, corpus: Corpus) -> bool:
    return db.value("has_running_runs", corpus=corpus.id)


def discard(db: Database, run_ids: list[int]) -> None:
    """Drop runs' bulk rows and forget their folders, which `sweep` then deletes."""
    db.execute("mark_pruned", runs=run_ids)
    db.execute("delete_run_rows", runs=run_ids)


def sweep(db: Database, corpus: Corpus) -> None:
    """Delete what ended runs left unrecorded. The caller holds the `records` lock."""
    kept = {str(row["id"]): row for row in db.rows("unpruned_runs", corpus=corpus.id)}
    lake.sweep(corpus.location("runs"), kept)
    for name, run in kept.items():
        if run["status"] == "finished":
            lake.sweep(corpus.location(f"runs/{name}"), run["paths"])
