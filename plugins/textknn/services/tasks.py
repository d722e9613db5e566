"""The stages as Airflow tasks. What is heavy is imported when a task runs, not at parsing."""

import functools
import importlib
import logging
import pkgutil
from collections.abc import Callable
from typing import Any

from airflow.providers.common.compat.sdk import AirflowFailException, AirflowSkipException
from airflow.sdk import get_current_context, task

from textknn.errors import InputError, Skip
from textknn.installation import progress
from textknn.services import form, spark_driver
from textknn.settings.corpus import check_overrides, corpus_names, load_corpus
from textknn.settings.site import SiteSettings, dag_id
from textknn.settings.stages import STAGES

log = logging.getLogger(__name__)


def stage_task(function: Callable[..., Any]) -> Any:
    """A task that refuses unknown parameters, never retries bad input, and skips where told to."""

    @functools.wraps(function)
    def guarded(*args: Any, **kwargs: Any) -> Any:

        context = get_current_context()
        run = context["dag_run"]
        try:
            with progress.reporting(run.dag_id, run.run_after, context["ti"].task_id):
                if unknown := sorted(set(run.conf or {}) - set(context["task"].params)):
                    raise InputError(f"No such parameter: {', '.join(unknown)}")
                return function(*args, **kwargs)
        except Skip as reason:
            raise AirflowSkipException(str(reason)) from None
        except InputError as error:
            raise AirflowFailException(str(error)) from None

    return task(multiple_outputs=False)(guarded)


def _call(name: str, *args: Any) -> Any:
    module = f"textknn.stages.{name}"
    if STAGES[name].uses_engine and SiteSettings.load().spark_drivers:
        return spark_driver.call(f"{module}:run", *args)
    return importlib.import_module(module).run(*args)


def _run() -> Any:
    return get_current_context()["dag_run"]


def _moment() -> str:
    """Asset runs and some manual runs have no logical date."""
    return (_run().logical_date or _run().run_after).isoformat()


def _overrides(corpus: str) -> dict[str, Any]:
    overrides = form.overrides(load_corpus(corpus), _run().conf or {})
    check_overrides(corpus, overrides)
    return overrides


@stage_task
def ingest(corpus: str) -> dict[str, Any]:
    # As the first task of a retraining, this is where a bad value in the form should stop it.
    _overrides(corpus)
    return _call("ingest", corpus, _moment())


@stage_task
def start(corpus: str) -> int:
    backfill = "backfill" if _run().run_type == "backfill" else None
    return _call("start", corpus, _run().run_id, _moment(), _overrides(corpus), backfill)


@stage_task
def stage(name: str, run: int) -> Any:
    return _call(name, run)


@stage_task
def report(run: int) -> str | None:
    """For copies of dags/ that wire the report apart from the other stages."""
    return _call("report", run)


@stage_task
def classify(corpus: str) -> dict[str, Any]:
    context = get_current_context()
    params = context["params"]
    batch = _call("classify", corpus, params["relabel"], _run().run_id, params["since"])
    for asset in context["task"].outlets:
        context["outlet_events"][asset].extra = batch
    return batch


@stage_task
def check_configuration(corpus: str) -> None:
    load_corpus(corpus)


@task
def announce_records(ingested: dict[str, Any]) -> None:
    if not ingested["unanswered"]:
        raise AirflowSkipException("No record waits for a label")


@task
def announce_champion(decision: dict[str, Any]) -> None:
    if not decision["changed"]:
        raise AirflowSkipException("The champion is the same")


def notify(context: Any) -> None:
    """Looked up only now, so that a mistake in the setting cannot stop the DAGs from parsing."""
    if path := SiteSettings.load().on_failure:
        pkgutil.resolve_name(path)(context)


def record_failure(context: Any) -> None:
    """Let `textknn status` and the pages show a retraining as failed."""
    from textknn.stages import failure

    ti = context["ti"]
    reason = context.get("exception") or "it was killed"
    for corpus in corpus_names():
        if dag_id(corpus, "retrain") == ti.dag_id:
            failure.record(corpus, "retrain", ti.run_id, f"{ti.task_id} failed: {reason}")
