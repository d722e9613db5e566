"""Each corpus's ingest DAG for Airflow."""

from textknn.services import tasks
from textknn.services.dag_factory import Corpus, for_each_corpus


@for_each_corpus(schedule=lambda corpus: corpus.timetable(corpus.settings.ingest_schedule))
def ingest(corpus: Corpus) -> None:
    """Read the source's new and changed files into the lake.

    The source is never moved or edited. Records that wait for a label start the classify DAG.
    """
    tasks.announce_records.override(outlets=[corpus.records])(tasks.ingest(corpus.name))
