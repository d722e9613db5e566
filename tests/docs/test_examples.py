"""Every example in the manual runs. docs/architecture.md has the rules for writing one."""

import os
import shutil
from urllib.parse import urlsplit

import pytest
from tests.docs.examples import write_files
from tests.docs.pages import PAGES
from tests.docs.running import Reader, needs_airflow, needs_postgres, needs_spark, steps
from tests.fixtures.postgres import execute
from tests.fixtures.site import Site

from textknn.installation.postgres import PrivatePostgres
from textknn.installation.postgres_programs import postgres_programs
from textknn.installation.private import free_port

# test_text.py holds the Chinese README's commands to those of the English one.
WITH_STEPS = [page for page in PAGES if steps(page) and page.path.name != "README.zh-CN.md"]
ANALYSTS = "DO $$ BEGIN CREATE ROLE analysts; EXCEPTION WHEN duplicate_object THEN END $$"


def each_page(condition):
    cases = []
    for page in filter(condition, WITH_STEPS):
        marks = [pytest.mark.spark] * needs_spark(page)
        cases.append(pytest.param(page, id=str(page), marks=marks))
    return pytest.mark.parametrize("page", cases)


@pytest.fixture(scope="module")
def example_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    write_files(folder)
    return folder


@pytest.fixture
def folder(example_files, tmp_path):
    return shutil.copytree(example_files, tmp_path / "work")


def point_psql_at(url, monkeypatch):
    """So that an example which names no server cannot reach one of this machine's."""
    # Where textknn had to fetch Postgres, psql is only among the server's programs.
    monkeypatch.setenv("PATH", os.pathsep.join([os.environ["PATH"], str(postgres_programs())]))
    parts = urlsplit(url)
    monkeypatch.setenv("PGHOST", parts.hostname)
    monkeypatch.setenv("PGPORT", str(parts.port))
    monkeypatch.setenv("PGUSER", parts.username)
    monkeypatch.setenv("PGPASSWORD", parts.password)
    monkeypatch.setenv("PGDATABASE", parts.path.lstrip("/"))


@each_page(lambda page: not needs_postgres(page))
def test_a_page_that_needs_no_server(page, folder, monkeypatch):
    Reader(folder, None, monkeypatch).follow(page)


@pytest.mark.postgres
@each_page(lambda page: needs_postgres(page) and not needs_airflow(page))
def test_a_page_that_needs_postgres(page, folder, postgres, postgres_server, monkeypatch):
    execute(postgres_server.url(), ANALYSTS)
    point_psql_at(postgres, monkeypatch)
    Reader(folder, postgres, monkeypatch).follow(page)


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    """The private Postgres of one home folder, so that Airflow's tables are made only once."""
    server = PrivatePostgres(tmp_path_factory.mktemp("manual") / "postgres")
    server.hold()
    execute(server.url(), ANALYSTS)
    yield server
    server.release()


@pytest.fixture
def installation(shared_server, monkeypatch):
    """The database's URL. Afterwards the home folder is as if it had never had a corpus."""
    home = shared_server.folder.parent
    monkeypatch.setenv("TEXTKNN_HOME", str(home))
    monkeypatch.setenv("TEXTKNN_WEB_PORT", str(free_port()))
    point_psql_at(shared_server.url(), monkeypatch)
    yield shared_server.url()
    Site(home).cli("down")
    execute(shared_server.url(), "DROP SCHEMA IF EXISTS textknn CASCADE")
    if execute(shared_server.url("airflow"), "SELECT to_regclass('dag_run')") != [(None,)]:
        execute(shared_server.url("airflow"), "TRUNCATE dag_run, backfill CASCADE")
    for name in ("corpora", "lake"):
        if (home / name).exists():
            shutil.rmtree(home / name)
    (home / "textknn.toml").unlink(missing_ok=True)


@pytest.mark.slow
@each_page(needs_airflow)
def test_a_page_that_starts_airflow(page, folder, installation, monkeypatch):
    Reader(folder, installation, monkeypatch).follow(page)
