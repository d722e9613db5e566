"""The Postgres side of erasing: what has been erased, and removing its traces."""

from textknn.store import answer_staging
from textknn.store.corpora import Corpus
from textknn.store.database import Database
from textknn.store.runs import Run


def erased_hashes(db: Database, corpus: Corpus) -> list[int]:
    return db.column("erased_hashes", corpus=corpus.id)


def matrix_rows(db: Database, run: Run) -> int:
    """How many rows a run's matrix must have: one for each training text that is not erased."""
    return run.members("training").num_rows - run.count_trained(erased_hashes(db, run.corpus))


def unknown_ids(db: Database, corpus: Corpus, ids: list[str]) -> list[str]:
    """The ids that no record has, and that no erased record had."""
    return db.column("unknown_ids", corpus=corpus.id, ids=ids)


def hashes_to_erase(db: Database, corpus: Corpus, ids: list[str]) -> list[int]:
    """The texts of every version of these records."""
    return db.column("hashes_to_erase", corpus=corpus.id, ids=ids)


def live_ids(db: Database, corpus: Corpus, hashes: list[int]) -> dict[int, list[str]]:
    """The live records that have each text. A text that none has is left out."""
    rows = db.rows("live_ids_of_texts", corpus=corpus.id, hashes=hashes)
    return {row["text_hash"]: row["ids"] for row in rows}


def erase_records(db: Database, corpus: Corpus, ids: list[str], hashes: list[int]) -> list[str]:
    """Delete the records, answers and quotations of some texts. Gives the live records' ids.

    From now on ingest sets aside these texts, and any text that comes under one of `ids`.
    """
    answer_staging.drop_tables(db, corpus)
    db.execute("erase_traces", corpus=corpus.id, hashes=hashes)
    erased = db.column("erase_records", corpus=corpus.id, ids=ids, hashes=hashes)
    db.execute("note_erased_texts", corpus=corpus.id, hashes=hashes)
    return erased


def recorded_words(db: Database, corpus: Corpus) -> set[str]:
    """Every word in the corpus's dictionaries, their history, its decisions and top features."""
    return set(db.column("recorded_words", corpus=corpus.id))


def added_words(db: Database, corpus: Corpus) -> set[str]:
    """The words that a person added, which came from no text."""
    return set(db.column("added_words", corpus=corpus.id))


def erase_words(db: Database, corpus: Corpus, words: list[str]) -> set[int]:
    """Delete words from every dictionary, decision and history. Gives the dictionaries' runs."""
    return set(db.column("erase_words", corpus=corpus.id, words=words))


def erase_terms(db: Database, run: Run, terms: list[str]) -> None:
    """Delete terms from a run's features."""
    db.execute("erase_terms", run=run.id, terms=terms)


def erase_top_features(db: Database, corpus: Corpus, terms: list[str]) -> list[int]:
    """Delete terms from every run's top features. Gives the runs whose reports show any."""
    return db.column("erase_top_features", corpus=corpus.id, terms=terms)
