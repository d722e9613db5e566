"""What a DAG's failure callback does, so that `textknn status` and the pages show the failure."""

from textknn.settings.corpus import load_corpus
from textknn.store import runs
from textknn.store.corpora import register
from textknn.store.database import connect


def record(corpus: str, kind: str, key: str, reason: str) -> None:
    """Record a DAG run as failed. A stage that is run again resumes it."""
    if kind == "retrain":
        settings = load_corpus(corpus)
        with connect() as db:
            runs.fail(db, register(db, corpus), key, reason, settings)
