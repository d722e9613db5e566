"""Each corpus's classification DAG for Airflow."""

from textknn.services import tasks
from textknn.services.dag_factory import Corpus, for_each_corpus
from textknn.services.form import classification_form


@for_each_corpus(schedule=lambda corpus: corpus.records | corpus.champion, form=classification_form)
def classify(corpus: Corpus) -> None:
    """Label the records that wait for one, with the champion.

    It follows new records and new champions. Records that have an answer keep it, unless
    **Relabel** is on. Each finished batch updates the corpus's `predictions` asset.

    The review queue is then made anew, even while there is no champion.
    """
    classified = tasks.classify.override(outlets=[corpus.predictions])(corpus.name)
    classified >> tasks.queue.override(trigger_rule="none_failed")(corpus.name)
