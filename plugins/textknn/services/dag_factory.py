"""A DAG of each kind for each configured corpus. Parsing reads only the corpora's TOML files."""

import inspect
import logging
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from urllib.parse import quote

from airflow.sdk import DAG, Asset, CronTriggerTimetable, Param, get_parsing_context

from textknn.services import alerts, tasks
from textknn.settings.corpus import NAME, CorpusSettings, corpus_names, load_corpus
from textknn.settings.dags import BROKEN_TAG
from textknn.settings.site import SiteSettings, dag_id
from textknn.timetable import CorpusTimetable

log = logging.getLogger(__name__)

# How much of a broken corpus's problem its DAGs show as their description.
DESCRIPTION_CHARACTERS = 1000
# Users keep their copies of dags/. By kind of DAG: a task that those lack, and the one before it.
NEWER_TASKS = {"retrain": ("trends", "prune"), "classify": ("queue", "classify")}


@dataclass(frozen=True)
class Corpus:
    """What a DAG file is given to wire one corpus's DAG."""

    name: str
    settings: CorpusSettings

    def timetable(self, cron: str | None) -> CorpusTimetable | None:
        """The schedule for a cron line. With none, the DAG runs only when it is triggered."""
        return None if cron is None else CorpusTimetable(cron, self.settings.time_zone)

    @property
    def records(self) -> Asset:
        return self._asset("records")

    @property
    def champion(self) -> Asset:
        return self._asset("champion")

    @property
    def predictions(self) -> Asset:
        return self._asset("predictions")

    def _asset(self, what: str) -> Asset:
        # Airflow takes only ASCII here.
        name = quote(self.name)
        return Asset(f"textknn/{name}/{what}", f"textknn://corpus/{name}/{what}", group="textknn")


Wiring = Callable[[Corpus], None]


def for_each_corpus(
    schedule: Callable[[Corpus], Any],
    form: Callable[[CorpusSettings], dict[str, Param]] = lambda _: {},
) -> Callable[[Wiring], None]:
    """Make DAGs from a function that wires tasks: its name is their kind, its doc their page."""

    def build(wiring: Wiring) -> None:
        kind = wiring.__name__
        # Set when Airflow reads the file to run a task, and so needs only that DAG.
        wanted = get_parsing_context().dag_id
        for name in corpus_names():
            if not NAME.fullmatch(name):
                log.warning("corpora/%s.toml is ignored: its name cannot name a corpus", name)
            elif wanted in (None, dag_id(name, kind)):
                try:
                    corpus = Corpus(name, load_corpus(name))
                    with _dag(name, kind, schedule(corpus), form(corpus.settings)) as dag:
                        dag.doc_md = inspect.getdoc(wiring)
                        wiring(corpus)
                        _add_newer_task(dag, name, kind)
                except ValueError as error:
                    dag = _broken(name, kind, str(error))
                # Airflow finds a file's DAGs among its globals.
                wiring.__globals__[dag.dag_id] = dag

    return build


def _add_newer_task(dag: DAG, corpus: str, kind: str) -> None:
    """Give the DAG of an earlier release's file the task that it lacks."""
    if kind in NEWER_TASKS:
        name, after = NEWER_TASKS[kind]
        if dag.has_task(after) and not dag.has_task(name):
            dag.get_task(after) >> getattr(tasks, name).override(trigger_rule="none_failed")(corpus)


def _dag(corpus: str, kind: str, schedule: Any, form: dict[str, Param]) -> DAG:
    return DAG(
        dag_id(corpus, kind),
        dag_display_name=f"textknn_{corpus}_{kind}",
        schedule=schedule,
        params=form,
        default_args=_task_policy(SiteSettings.load()),
        on_failure_callback=alerts.record_run_failure,
        tags={"textknn", corpus},
        catchup=False,
        max_active_runs=1,
        auto_register=False,
    )


def _broken(corpus: str, kind: str, problem: str) -> DAG:
    """Left out, a DAG would stop without a word. This one fails daily, and says what to mend."""
    daily = CronTriggerTimetable("@daily", timezone="UTC", run_immediately=True)
    with _dag(corpus, kind, daily, {}) as dag:
        dag.description = problem[:DESCRIPTION_CHARACTERS]
        dag.tags.add(BROKEN_TAG)
        tasks.check_configuration(corpus)
    return dag


def _task_policy(site: SiteSettings) -> dict[str, Any]:
    return {
        "owner": "textknn",
        "retries": site.retries,
        "retry_delay": timedelta(seconds=site.retry_seconds),
        "execution_timeout": timedelta(hours=site.task_hours),
        "on_failure_callback": [alerts.record_task_failure, alerts.notify],
    }
