"""A real `textknn serve`, and clients that keep it busy."""

import json
import os
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
from prometheus_client.parser import text_string_to_metric_families
from tests.fixtures.processes import background, until
from tests.fixtures.site import TEXTKNN

from textknn.installation.processes import is_alive
from textknn.settings.site import home

CLIENTS = 3
PATIENCE_SECONDS = 120
# A test's clients leave most of the machine to the server and to the test.
PAUSE_SECONDS = 0.01


class Server:
    def __init__(self, process, log, client):
        self.process, self.log, self.client = process, log, client

    def ask(self, texts, **fields):
        response = self.client.post("/v1/predict", json={"texts": texts, **fields})
        assert response.status_code == 200, response.text
        return response.json()

    def version(self):
        return self.client.get("/health").json()["version"]

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.client.get("/metrics").text)
        samples = (sample for family in families for sample in family.samples)
        return sum(s.value for s in samples if s.name == name and s.labels == labels)

    def wait_until(self, condition, what):
        return until(condition, what, PATIENCE_SECONDS, every=0.05)

    @contextmanager
    def under_load(self, texts):
        """Ask without end during the block. Gives a list of all answers. Any failure is raised."""
        stopped, answers = threading.Event(), []

        def keep_asking():
            while not stopped.wait(PAUSE_SECONDS):
                answers.append(self.ask(texts))

        with ThreadPoolExecutor(CLIENTS) as pool:
            clients = [pool.submit(keep_asking) for _ in range(CLIENTS)]
            try:
                yield answers
            finally:
                stopped.set()
                for client in clients:
                    client.result()


@contextmanager
def serving(log, *flags, **variables):
    """A server on a free port, with a client that sends its token."""
    command = [TEXTKNN, "serve", "--port", "0", *map(str, flags)]
    with background(command, log, os.environ | variables) as process:

        def address():
            assert is_alive(process), log.read_text()
            return re.search(r"POST (\S+)/v1/predict", log.read_text())

        url = until(address, "the server to start", every=0.05)[1]
        token = variables.get("TEXTKNN_SERVE_TOKEN") or (home() / "serve.token").read_text()
        options = {"headers": {"Authorization": f"Bearer {token}"}, "timeout": PATIENCE_SECONDS}
        with httpx.Client(base_url=url, trust_env=False, **options) as client:
            yield Server(process, log, client)


def classified(classifier, texts, folder, **settings):
    """The rows that `classify` writes for these texts."""
    out = folder / "classified.jsonl"
    classifier.classify([{"text": text} for text in texts], out, **settings)
    return [json.loads(line) for line in out.read_text("utf-8").splitlines()]
