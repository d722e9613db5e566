"""Each corpus's retraining DAG for Airflow."""

from airflow.sdk import chain

from textknn.services import tasks
from textknn.services.dag_factory import Corpus, for_each_corpus
from textknn.services.form import retraining_form
from textknn.settings.stages import RUN_STAGES


@for_each_corpus(
    schedule=lambda corpus: corpus.timetable(corpus.settings.schedule), form=retraining_form
)
def retrain(corpus: Corpus) -> None:
    """Train a challenger on the records dated up to the run's day, and let the gate judge it.

    The run is skipped when nothing has changed. The form's values apply to that run alone: turn
    **Promote** off to try settings without touching the champion. The last task looks for rising
    words, even if the others are skipped.

    A backfill uses the form's values only if **Override parameters on existing runs** is ticked.
    """
    ingested = tasks.ingest(corpus.name)
    run = tasks.start(corpus.name)
    stages = {name: tasks.stage.override(task_id=name)(name, run) for name in RUN_STAGES}
    trends = tasks.trends.override(trigger_rule="none_failed")(corpus.name)
    chain(ingested, run, *stages.values(), trends)
    tasks.announce_records.override(outlets=[corpus.records])(ingested)
    tasks.announce_champion.override(outlets=[corpus.champion])(stages["promote"])
