"""Preparing the private Airflow's database. Run in the environment of `installation`."""

import time
from contextlib import suppress
from datetime import UTC, datetime
from importlib.metadata import version

from textknn.installation.environment import dags_folder
from textknn.installation.private import locked
from textknn.settings.site import home


def migrate() -> None:
    """Asking Airflow whether there is anything to do takes seconds, so a file remembers."""
    marker = home() / "postgres" / f"airflow-{version('apache-airflow-core')}"
    with locked(home() / "postgres" / "airflow.lock"):
        if not marker.exists():
            from airflow.utils.db import upgradedb

            upgradedb()
            marker.touch()


def register_dags() -> None:
    """Store the corpora's DAGs, so that they are there when the UI first answers."""
    from airflow.cli.cli_parser import get_parser

    arguments = get_parser().parse_args(["dags", "reserialize"])
    arguments.func(arguments)


def fail_interrupted_runs() -> None:
    """Left as running, what `textknn run` did not finish would be resumed by the scheduler."""
    from airflow.models import DagRun
    from airflow.utils.session import create_session
    from airflow.utils.state import DagRunState
    from airflow.utils.types import DagRunTriggeredByType

    with create_session() as session:
        for run in DagRun.find(state=DagRunState.RUNNING, session=session):
            if run.triggered_by == DagRunTriggeredByType.TEST:
                run.set_state(DagRunState.FAILED)


def await_dags(dag_id: str, seconds: float = 600) -> None:
    """Have the running DAG processor read the corpora again. Writing beside it would clash."""
    from airflow.models import DagModel
    from airflow.models.dagbag import DagPriorityParsingRequest
    from airflow.utils.session import create_session
    from sqlalchemy.exc import IntegrityError

    asked = datetime.now(UTC)
    for file in dags_folder().glob("*.py"):
        # The same request may be waiting already.
        with suppress(IntegrityError), create_session() as session:
            session.add(DagPriorityParsingRequest("dags-folder", file.name))
    while (datetime.now(UTC) - asked).total_seconds() < seconds:
        model = DagModel.get_dagmodel(dag_id)
        if model and model.last_parsed_time and model.last_parsed_time > asked:
            return
        time.sleep(0.3)
    raise TimeoutError(f"Airflow's DAG processor has not read {dag_id}")


if __name__ == "__main__":
    migrate()
    fail_interrupted_runs()
    register_dags()
