"""The names that the DAGs, their tasks and the scheduler's listener share."""

import re

from textknn.settings.corpus import corpus_names
from textknn.settings.site import dag_id

# Each corpus has a DAG of each kind.
DAG_KINDS = ("ingest", "retrain", "classify")
# The tag of the DAGs of a corpus whose file cannot be read.
BROKEN_TAG = "broken"
# The entry of a run's conf that names the backfill which the run is part of.
BACKFILL_KEY = "textknn_backfill"


def is_corpus_dag(dag: str) -> bool:
    """Whether an id has the form of ours. This needs no home folder, which a scheduler may lack."""
    return any(re.fullmatch(dag_id(".+", kind), dag) for kind in DAG_KINDS)


def corpus_and_kind(dag: str) -> tuple[str, str] | None:
    """What a DAG's id stands for, or None if no configured corpus has that DAG."""
    for corpus in corpus_names():
        for kind in DAG_KINDS:
            if dag_id(corpus, kind) == dag:
                return corpus, kind
    return None
