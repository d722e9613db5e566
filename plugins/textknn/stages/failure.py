"""What a DAG's failure callback does, so that `textknn status` and the pages show the failure."""

from typing import cast

from textknn.errors import InputError
from textknn.settings.corpus import CorpusSettings, corpus_file, load_corpus
from textknn.store import outcomes, runs
from textknn.store.corpora import lookup, register
from textknn.store.database import connect


def record(corpus: str, kind: str, key: str, reason: str) -> None:
    """Record that the run `key` of a corpus's `ingest`, `retrain` or `classify` DAG failed.

    A corpus that has been purged stays so: its failure is not recorded.
    """
    # Postgres can hold neither a NUL nor the stand-in for a bad byte in a file's name.
    reason = reason.replace("\0", "").encode(errors="replace").decode()
    with connect() as db:
        stored = register(db, corpus) if corpus_file(corpus).exists() else lookup(db, corpus)
        if stored is None:
            return
        if kind == "retrain":
            runs.fail(db, stored, key, reason, _settings_or_defaults(corpus))
        else:
            outcomes.failed(db, stored, cast(outcomes.Kind, kind), key, reason)


def _settings_or_defaults(corpus: str) -> CorpusSettings:
    """The settings to file a failed run under. A broken file may be the very reason it failed."""
    try:
        return load_corpus(corpus)
    except InputError:
        return CorpusSettings.parse({"source": "unknown"})
