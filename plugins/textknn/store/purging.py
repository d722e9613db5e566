"""Deleting all that is stored for a corpus."""

from textknn import filesystem
from textknn.errors import InputError
from textknn.languages import sentence
from textknn.settings.corpus import corpus_file
from textknn.store import answer_staging, corpora, ownership, retention, sweeping, text_folders
from textknn.store.corpora import Corpus
from textknn.store.database import Database, connect


def purge(name: str) -> None:
    """Delete a corpus's file, then its rows, then its folder in the lake.

    In this order no task can register it again, and no row outlives the files that it names.
    If it fails part-way, calling it again finishes the work.
    """
    file = corpus_file(name)
    with connect() as db:
        corpora.lock_name(db, name)
        corpus = corpora.lookup(db, name)
        known = corpus is not None or file.exists()
        if corpus:
            corpora.lock(db, corpus, *corpora.LOCKS)
            _check_owner(db, corpus)
        file.unlink(missing_ok=True)
        if corpus:
            # This waits for a stage that is committing, whose rows would outlive the corpus.
            retention.stop_unfinished_runs(
                db, corpus, sentence("the corpus was purged during the run")
            )
            db.execute("delete_run_rows", runs=db.column("run_ids", corpus=corpus.id))
            answer_staging.drop_tables(db, corpus)
            db.execute("remove_corpus", corpus=corpus.id)
    with connect() as db:
        if not sweeping.delete_purged(db, name) and not known:
            raise InputError(f"There is no corpus {name!r}.")


def _check_owner(db: Database, corpus: Corpus) -> None:
    """Like `ownership.confirm`, but a folder that is gone altogether is no obstacle."""
    if ownership.verify(db, corpus) is None and filesystem.exists(corpus.location("")):
        text_folders.check_present(db, corpus)
