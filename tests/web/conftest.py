"""The pages, served by Airflow's own API server through the plugin's entry point."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from tests.fixtures.postgres import execute, new_database
from tests.fixtures.records import StoredCorpus
from tests.web.api_server import Client, api_server
from tests.web.newsroom import retrain, write_source

from textknn.installation.private import free_port
from textknn.settings.corpus import save_corpus
from textknn.stages import classify, ingest
from textknn.store.purging import purge

ROLES = {"editor": "user", "viewer": "viewer", "outsider": "user"}
# Under a prefix, as behind a company's proxy.
PREFIX = "/airflow"


@pytest.fixture(scope="session")
def stored(postgres_server, tmp_path_factory):
    """`news` has two champions and predictions, `secret` has one, and `waiting` has no model."""
    folder, url = tmp_path_factory.mktemp("pages"), new_database(postgres_server)
    env = {"TEXTKNN_POSTGRES": url, "TEXTKNN_HOME": str(folder / "home")}
    source = write_source(folder / "source")
    with patch.dict(os.environ, env):
        for name in ("news", "secret", "waiting"):
            save_corpus(name, {"source": source, "engine": "local", "settle_seconds": 0})
        first, second = retrain("news", "first"), retrain("news", "second", force=True)
        classify.run("news")
        ingest.run("waiting")
        return SimpleNamespace(
            env=env,
            first=first,
            second=second,
            secret=retrain("secret", "only"),
            sql=lambda query: execute(url, "SET search_path = textknn", query),
        )


@pytest.fixture
def beside_the_server(stored, monkeypatch):
    """Points this process at the server's database and lake, as a task or the CLI would be."""
    for name, value in stored.env.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def visited(stored, beside_the_server, tmp_path):
    """A further corpus on the server, which is purged afterwards."""
    corpus = StoredCorpus("visited", stored.env["TEXTKNN_POSTGRES"], tmp_path)
    yield corpus
    purge("visited")


@pytest.fixture(scope="session")
def users(stored, tmp_path_factory):
    """A client for each account, which holds Airflow's login cookie, and an anonymous one."""
    folder, port = tmp_path_factory.mktemp("airflow"), free_port()
    url = f"http://127.0.0.1:{port}{PREFIX}"
    (folder / "passwords.json").write_text(json.dumps({name: name for name in ROLES}))
    env = os.environ | stored.env
    env |= {
        "PYTHONPATH": str(Path(__file__).parents[2]),
        "AIRFLOW_HOME": str(folder),
        "AIRFLOW__API__BASE_URL": url,
        "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
        "AIRFLOW__CORE__AUTH_MANAGER": "tests.web.accounts.ByDag",
        "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS": ",".join(map(":".join, ROLES.items())),
        "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE": str(folder / "passwords.json"),
        "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": f"sqlite:///{folder}/airflow.db",
    }
    migrate = [sys.executable, "-m", "airflow", "db", "migrate"]
    subprocess.run(migrate, env=env, check=True, capture_output=True)
    log = folder / "server.log"
    with api_server(port, env, log), ExitStack() as stack:
        clients = {name: stack.enter_context(Client.of(url, name, name)) for name in ROLES}
        anonymous = stack.enter_context(Client.of(url))
        yield SimpleNamespace(url=url, log=log, anonymous=anonymous, **clients)
