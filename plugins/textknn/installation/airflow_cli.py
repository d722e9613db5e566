"""Preparing the private Airflow with its command line. Run in the private `environment`."""

import runpy
import sys
from importlib.metadata import version

from textknn.installation.private import locked
from textknn.settings.site import home


def migrate() -> None:
    """Create or upgrade Airflow's tables. Even a check takes seconds, so a file remembers."""
    marker = home() / "postgres" / f"airflow-{version('apache-airflow-core')}"
    with locked(home() / "postgres" / "airflow.lock"):
        if not marker.exists():
            _airflow("db", "migrate")
            marker.touch()


def _airflow(*arguments: str) -> None:
    """Run `python -m airflow` in this process, which saves importing Airflow again."""
    own_arguments, sys.argv = sys.argv, ["airflow", *arguments]
    try:
        runpy.run_module("airflow", run_name="__main__")
    finally:
        sys.argv = own_arguments


if __name__ == "__main__":
    migrate()
    # So that the corpora's DAGs are there when the UI first answers.
    _airflow("dags", "reserialize")
