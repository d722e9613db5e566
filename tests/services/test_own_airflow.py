"""The DAG files in an Airflow that textknn did not set up."""

import shutil
import subprocess
import sys

import pytest
from tests.fixtures.postgres import execute
from tests.fixtures.site import Site

from textknn.demo import CORPUS
from textknn.installation.environment import dags_folder

pytestmark = pytest.mark.slow


def test_postgres_comes_from_a_connection(postgres, tmp_path):
    site = Site(tmp_path / "textknn", AIRFLOW_HOME=str(tmp_path / "airflow"))
    site.env["AIRFLOW__CORE__LOAD_EXAMPLES"] = "False"
    site.configure("theirs", source=CORPUS, engine="local")
    shutil.copytree(dags_folder(), tmp_path / "airflow/dags")
    uri = postgres.replace("postgresql", "postgres", 1) + "?sslmode=disable&cursor=dictcursor"
    try:
        for command in (
            ["db", "migrate"],
            ["connections", "add", "textknn", "--conn-uri", uri],
            ["dags", "test", "textknn_theirs_retrain"],
        ):
            airflow = [sys.executable, "-m", "airflow", *command]
            subprocess.run(airflow, env=site.env, check=True, timeout=600)
    finally:
        site.cli("down")
    assert execute(postgres, "SELECT corpus FROM textknn.champions") == [("theirs",)]
    assert not (site.home / "postgres/cluster").exists()
