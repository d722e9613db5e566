"""The Postgres side of erasing: what has been erased, and removing its traces."""

from textknn.store.corpora import Corpus
from textknn.store.database import Database
from textknn.store.runs import Run


def erased_hashes(db: Database, corpus: Corpus) -> list[int]:
    return db.column("erased_hashes", corpus=corpus.id)


def unknown_ids(db: Database, corpus: Corpus, ids: list[str]) -> list[str]:
    """The ids that no record has, and that no erased record had."""
    return db.column("unknown_ids", corpus=corpus.id, ids=ids)


def hashes_to_erase(db: Database, corpus: Corpus, ids: list[str]) -> list[int]:
    """The texts of every version of these records."""
    return db.column("hashes_to_erase", corpus=corpus.id, ids=ids)


def stop_runs(db: Database, corpus: Corpus) -> list[int]:
    """Stop the unfinished runs for good, and give their ids."""
    return db.column("stop_runs", corpus=corpus.id)


def erase_records(db: Database, corpus: Corpus, ids: list[str], hashes: list[int]) -> list[str]:
    """Delete the records, answers and quotations of some texts. Gives the live records' ids."""
    db.execute("erase_traces", corpus=corpus.id, hashes=hashes)
    return db.column("erase_records", corpus=corpus.id, ids=ids, hashes=hashes)


def discovered_counts(db: Database, run: Run) -> dict[str, int]:
    """How often each word that a run discovered occurred in its texts."""
    return {row["word"]: row["count"] for row in db.rows("discovered_counts", run=run.id)}


def erase_words(db: Database, run: Run, words: list[str]) -> None:
    db.execute("erase_words", corpus=run.corpus.id, run=run.id, words=words)


def erase_terms(db: Database, run: Run, terms: list[str]) -> list[int]:
    """Delete terms from a run's features. Gives the runs whose reports show any of them."""
    db.execute("erase_terms", run=run.id, terms=terms)
    return db.column("erase_top_features", corpus=run.corpus.id, terms=terms)
