"""The stages as Airflow tasks. What is heavy is imported when a task runs, not at parsing."""

import functools
import importlib
from collections.abc import Callable
from typing import Any

from airflow.sdk import get_current_context, task
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException

from textknn.errors import InputError, Skip
from textknn.installation import progress
from textknn.services import alerts, form, spark_driver
from textknn.settings.corpus import check_overrides, load_corpus
from textknn.settings.dags import BACKFILL_KEY, corpus_and_kind
from textknn.settings.site import SiteSettings
from textknn.settings.stages import STAGES


def stage_task(function: Callable[..., Any]) -> Any:
    """A task that refuses unknown parameters, never retries bad input, and skips where told to."""

    @functools.wraps(function)
    def guarded(*args: Any, **kwargs: Any) -> Any:
        run, operator = _dag_run(), get_current_context()["task"]
        try:
            with progress.reporting(
                run.dag_id, run.run_id, run.run_after, operator.task_id
            ) as reporter:
                if unknown := sorted(set(_sent_values()) - set(operator.params)):
                    raise InputError(f"No such parameter: {', '.join(unknown)}")
                result = function(*args, **kwargs)
                reporter.tell(result=result)
                return result
        except Skip as reason:
            raise AirflowSkipException(str(reason)) from None
        except InputError as error:
            raise AirflowFailException(str(error)) from None

    return task(multiple_outputs=False)(guarded)


def _call(name: str, *args: Any) -> Any:
    """Run a stage: in the shared Spark driver if it needs Spark, and otherwise in this process."""
    module = f"textknn.stages.{name}"
    may_use_driver = STAGES[name].uses_engine and SiteSettings.load().spark_drivers
    if may_use_driver and _engine(args[0]) == "spark":
        return spark_driver.call(f"{module}:run", *args)
    return importlib.import_module(module).run(*args)


def _ingest(corpus: str, moment: str | None = None, engine: str | None = None) -> dict[str, Any]:
    """Only ingest can tell whether it needs Spark, and most deliveries are too small to."""
    from textknn.stages import ingest as stage

    try:
        return stage.run(
            corpus, moment, engine, may_start_spark=not SiteSettings.load().spark_drivers
        )
    except stage.NeedsSpark:
        return spark_driver.call(f"{stage.__name__}:run", corpus, moment, engine)


def _engine(subject: str | int) -> str:
    """The engine that a stage will open. Its `subject` is a corpus's name or a run's id."""
    if isinstance(subject, str):
        return load_corpus(subject).engine
    from textknn.store import engines

    return engines.of_run(subject)


def _dag_run() -> Any:
    return get_current_context()["dag_run"]


def _sent_values() -> dict[str, Any]:
    """The parameters that the run was triggered with."""
    conf = _dag_run().conf or {}
    return {name: value for name, value in conf.items() if name != BACKFILL_KEY}


def _moment() -> str:
    """The time that the run stands for. Asset runs and some manual runs have no logical date."""
    run = _dag_run()
    return (run.logical_date or run.run_after).isoformat()


def _backfill() -> str | None:
    """The name of the run's backfill, which the plugin's listener put in its conf."""
    run = _dag_run()
    if run.run_type != "backfill":
        return None
    # A run that began before the listener was installed stands alone.
    return (run.conf or {}).get(BACKFILL_KEY, run.run_id)


def _overrides(corpus: str) -> dict[str, Any]:
    """What a retraining's trigger changed of the corpus's settings. Raises if a value is bad."""
    overrides = form.overrides(load_corpus(corpus), _sent_values())
    check_overrides(corpus, overrides)
    return overrides


@stage_task
def ingest(corpus: str) -> dict[str, Any]:
    context = get_current_context()
    # As a retraining's first task, it stops at a bad value in the form.
    is_retraining = corpus_and_kind(context["dag"].dag_id) == (corpus, "retrain")
    overrides = _overrides(corpus) if is_retraining else {}
    counts = _ingest(corpus, _moment(), overrides.get("engine"))
    if counts["held_now"]:
        alerts.notify_of_held_files(corpus, context)
    alerts.notify_of_accuracy_fall(corpus, context)
    return counts


@stage_task
def start(corpus: str) -> int:
    run, backfill = _dag_run(), _backfill()
    # When the run was asked for. In a backfill, `run_after` is the past day that it stands for.
    requested = (run.start_date if backfill else run.run_after).isoformat()
    return _call("start", corpus, run.run_id, _moment(), _overrides(corpus), backfill, requested)


@stage_task
def stage(name: str, run: int) -> Any:
    return _call(name, run)


@stage_task
def report(run: int) -> str | None:
    """For copies of dags/ that wire the report apart from the other stages."""
    return _call("report", run)


@stage_task
def trends(corpus: str) -> dict[str, Any]:
    return _call("trends", corpus, _moment())


@stage_task
def classify(corpus: str) -> dict[str, Any]:
    context = get_current_context()
    params = context["params"]
    batch = _call("classify", corpus, params["relabel"], _dag_run().run_id, params["since"])
    for asset in context["task"].outlets:
        context["outlet_events"][asset].extra = batch
    return batch


@stage_task
def queue(corpus: str) -> dict[str, Any]:
    return _call("queue", corpus)


@stage_task
def check_configuration(corpus: str) -> None:
    """Fail with what is wrong with the corpus's file."""
    load_corpus(corpus)


@task
def announce_records(ingested: dict[str, Any]) -> None:
    """Succeed, and so update the task's asset, only if a record waits for a label."""
    if not ingested["unanswered"]:
        raise AirflowSkipException("No record waits for a label")


@task
def announce_champion(decision: dict[str, Any]) -> None:
    """Succeed, and so update the task's asset, only if the champion changed."""
    if not decision["changed"]:
        raise AirflowSkipException("The champion is the same")
