"""The pages, served by Airflow's own API server through the plugin's entry point."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import httpx
import pytest
from selectolax.lexbor import LexborHTMLParser
from tests.fixtures.postgres import execute, new_database
from tests.fixtures.processes import background, until
from tests.web.newsroom import retrain, write_source

from textknn.installation.private import free_port
from textknn.settings.corpus import save_corpus
from textknn.stages import classify, ingest

ROLES = {"editor": "user", "viewer": "viewer", "outsider": "user"}
# Under a prefix, as behind a company's proxy.
PREFIX = "/airflow"


class Client(httpx.Client):
    def page(self, url, **query):
        answer = self.get(url, params=query or None)
        assert answer.status_code == 200, answer.text[-500:]
        return LexborHTMLParser(answer.text)

    def token(self):
        return self.page("news/try").css_first("[name=token]").attributes["value"]

    def submit(self, url, **fields):
        answer = self.post(url, data={"token": self.token(), **fields}, follow_redirects=True)
        assert answer.status_code == 200, answer.text[-500:]
        return LexborHTMLParser(answer.text)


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
    airflow = [sys.executable, "-m", "airflow"]
    subprocess.run([*airflow, "db", "migrate"], env=env, check=True, capture_output=True)
    command = [*airflow, "api-server", "--apps", "core", "-H", "127.0.0.1", "-p", str(port)]
    with ExitStack() as stack:
        server = stack.enter_context(background(command, folder / "server.log", env))
        until(lambda: _listens(server, port), "the API server")
        clients = {}
        for name in (*ROLES, "anonymous"):
            client = Client(base_url=f"{url}/textknn/", timeout=300, trust_env=False)
            clients[name] = stack.enter_context(client)
            if name in ROLES:
                login = client.post(f"{url}/auth/token", json={"username": name, "password": name})
                client.cookies["_token"] = login.json()["access_token"]
        yield SimpleNamespace(url=url, **clients)


def _listens(server, port):
    assert server.poll() is None, "the API server ended"
    try:
        return httpx.get(f"http://127.0.0.1:{port}/", trust_env=False, timeout=60)
    except httpx.ConnectError:
        return False
