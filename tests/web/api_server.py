"""Airflow's own API server, and a client for the pages in it."""

import sys
from contextlib import contextmanager

import httpx
from selectolax.lexbor import LexborHTMLParser
from tests.fixtures.processes import background, until


class Client(httpx.Client):
    @classmethod
    @contextmanager
    def of(cls, url, user=None, password=None):
        """A client of the Airflow at `url`, which holds a user's login cookie if one is named."""
        with cls(base_url=f"{url}/textknn/", timeout=300, trust_env=False) as client:
            if user:
                login = {"username": user, "password": password}
                answer = client.post(f"{url}/auth/token", json=login).raise_for_status()
                client.cookies["_token"] = answer.json()["access_token"]
            yield client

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


@contextmanager
def api_server(port, env, log):
    arguments = ["api-server", "--apps", "core", "-H", "127.0.0.1", "-p", str(port)]
    with background([sys.executable, "-m", "airflow", *arguments], log, env) as server:
        until(lambda: _listens(server, port), "the API server")
        yield


def _listens(server, port):
    assert server.poll() is None, "the API server ended"
    try:
        return httpx.get(f"http://127.0.0.1:{port}/", trust_env=False, timeout=60)
    except httpx.ConnectError:
        return False
