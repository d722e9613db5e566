"""All that textknn uses of Airflow beyond its public interface, for want of a public way.

pyproject.toml caps Airflow at the minor version that this was tested with. Every Airflow process
imports this module through the plugin, so each function imports what it needs itself.
"""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from typing import Any

from airflow.listeners import hookimpl

from textknn.settings.dags import BACKFILL_KEY, is_corpus_dag


@hookimpl
def on_dag_run_running(dag_run: Any, msg: str) -> None:
    """Adjust a corpus's run as the scheduler starts it.

    Listeners are public, but changing the row that they are given is not.
    """
    if not is_corpus_dag(dag_run.dag_id):
        return
    if dag_run.backfill_id is not None:
        _name_its_backfill(dag_run)
    if dag_run.logical_date and dag_run.logical_date > datetime.now(UTC):
        _drop_logical_date(dag_run)


def _name_its_backfill(dag_run: Any) -> None:
    """Airflow tells a task that it is in a backfill, but not in which, so this goes in the conf."""
    backfill = dag_run.backfill
    # The id alone would come round again if Airflow's database were made anew.
    name = f"backfill {backfill.id} of {backfill.created_at:%Y-%m-%dT%H:%M:%S}"
    dag_run.conf = {**(dag_run.conf or {}), BACKFILL_KEY: name}


def _drop_logical_date(dag_run: Any) -> None:
    """Airflow would leave the run idle until that date, while it holds the DAG's only slot."""
    note = (
        f"The logical date {dag_run.logical_date:%Y-%m-%d %H:%M %Z} was in the future, "
        "so textknn ran this at once, for the day on which it was triggered."
    )
    dag_run.note = f"{dag_run.note}\n\n{note}" if dag_run.note else note
    dag_run.logical_date = dag_run.data_interval_start = dag_run.data_interval_end = None


def login_dependency() -> Callable[..., Any]:
    """The FastAPI dependency that gives the logged-in user, and refuses a request without one."""
    from airflow.api_fastapi.core_api.security import get_user

    return get_user


def auth_manager() -> Any:
    """The API server's auth manager. Its methods are public, but this way to reach it is not."""
    from airflow.api_fastapi.app import get_auth_manager

    return get_auth_manager()


def signing_key() -> str:
    """The API server's secret key, which Airflow generates if none is configured."""
    from airflow.api_fastapi.auth.tokens import get_signing_key

    return get_signing_key("api", "secret_key")


def teams_of(dag_ids: Iterable[str]) -> dict[str, str | None]:
    """The team that owns each DAG, which an auth manager needs in a multi-team Airflow."""
    from airflow.models.dag import DagModel

    return DagModel.get_dag_id_to_team_name_mapping(list(dag_ids))


def read_dag_run(dag_id: str, run_id: str | None = None) -> dict[str, Any] | None:
    """A run, or else the DAG's latest, with the REST API's field names. None if there is none.

    This is for the pages. They are inside the API server, and cannot log in to its REST API.
    """
    from airflow.models.dagrun import DagRun
    from airflow.utils.session import create_session
    from sqlalchemy import select
    from sqlalchemy.exc import SQLAlchemyError

    query = select(
        DagRun.dag_id,
        DagRun.run_id.label("dag_run_id"),
        DagRun.state,
        DagRun.start_date,
        DagRun.end_date,
    ).where(DagRun.dag_id == dag_id)
    if run_id is not None:
        query = query.where(DagRun.run_id == run_id)
    try:
        with create_session(scoped=False) as session:
            row = session.execute(query.order_by(DagRun.id.desc()).limit(1)).mappings().first()
    except SQLAlchemyError as error:
        # The error's own text names hosts and users, which a page must not show.
        raise ConnectionError("Airflow's database does not answer") from error
    return dict(row) if row else None
