"""`textknn serve --corpus` and `textknn export`, against a real Postgres."""

from contextlib import contextmanager

import numpy as np
import psutil
import pyarrow as pa
import pytest
from click.testing import CliRunner
from tests.fixtures.records import document, labelled, unlabelled
from tests.serving.servers import serving

import textknn
from textknn.cli import textknn as command
from textknn.erasure.records import erase
from textknn.serving.following import POLL_SECONDS
from textknn.settings.training import AnswerSettings
from textknn.store import champions, review

pytestmark = pytest.mark.postgres

TRAVEL = document("旅游", "asked")
PERSON = "欧阳翀霄"


def cli(*arguments):
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False).stdout


def correct(corpus, record, label):
    (text_hash,) = corpus.call(review.hashes_of, [record]).values()
    corpus.call(review.correct, {text_hash: label}, "someone")


@contextmanager
def stopped(postgres_server):
    postgres_server.stop()
    try:
        yield
    finally:
        postgres_server.start()


@contextmanager
def hanging(postgres_server):
    """Postgres's port takes connections, and nothing answers them."""
    pid = (postgres_server.cluster / "data/postmaster.pid").read_text().split()[0]
    postmaster = psutil.Process(int(pid))
    postmaster.suspend()
    try:
        yield
    finally:
        postmaster.resume()


@pytest.mark.slow
def test_no_request_fails_through_promotions_rollbacks_and_outages(
    tickets, postgres_server, tmp_path
):
    rows = unlabelled("u")
    tickets.write("u.jsonl", rows)
    tickets.add("a.jsonl", labelled("a"))
    texts = [row["text"] for row in rows]
    token = {"TEXTKNN_SERVE_TOKEN": "chosen"}
    with serving(tmp_path / "log", "--corpus", "tickets", **token) as server:

        def first_answer():
            return server.ask(texts[:1], explain=True)["predictions"][0]

        def neighbours():
            return [neighbour["id"] for neighbour in first_answer()["neighbours"]]

        def unchecked():
            return server.metric("textknn_model_unchecked_seconds") > 2 * POLL_SECONDS

        assert server.client.get("/health").status_code == 503
        assert server.client.post("/v1/predict", json={"texts": texts}).status_code == 503
        first = str(tickets.retrain())
        server.wait_until(lambda: server.version() == first, "the first champion")
        tickets.classify()
        stored = [tickets.results()[row["id"]][0] for row in rows]
        assert [answer["label"] for answer in server.ask(texts)["predictions"]] == stored

        with server.under_load([TRAVEL]) as answers:

            def latest_version():
                return answers[-1]["version"] if answers else None

            tickets.add("b.jsonl", labelled("b", 120, ("体育", "财经", "健康", "旅游")), day=2)
            second = str(tickets.retrain(day=2))
            server.wait_until(lambda: latest_version() == second, "the promotion")
            for outage in stopped, hanging:
                with outage(postgres_server):
                    server.wait_until(unchecked, "the outage to be noticed")
                    assert server.ask([TRAVEL])["version"] == second
                    assert server.client.get("/health").status_code == 200
                server.wait_until(lambda: not unchecked(), "the outage to end")
            cli("rollback")
            server.wait_until(lambda: latest_version() == first, "the rollback")

            nearest = neighbours()[0]
            correct(tickets, rows[0]["id"], "健康")
            erase("tickets", [nearest])
            server.wait_until(lambda: nearest not in neighbours(), "the erasure")
            assert (first_answer()["label"], first_answer()["confidence"]) == ("健康", 1)

        # Only the second version knows the class, so each answer came from the one that it names.
        for answer in answers:
            assert (answer["predictions"][0]["label"] == "旅游") == (answer["version"] == second)
        cli("corpus", "remove", "tickets", "--purge", "--yes")
        server.wait_until(lambda: server.version() is None, "the purge")
        server.process.terminate()
        assert server.process.wait(60) == 0
    assert tickets.url.split(":")[2].partition("@")[0] not in server.log.read_text()


@pytest.mark.parametrize("method", ["learned", "centroids"])
def test_an_export_answers_as_the_live_model_and_holds_nothing_erased(new_corpus, tmp_path, method):
    corpus = new_corpus("tickets", method=method, min_confidence=0.25)
    rows = labelled("a") + unlabelled("u")
    private = [
        {"id": f"private-{n}", "text": f"{PERSON}说，{document('体育', n)}", "label": "体育"}
        for n in range(4)
    ]
    corpus.add("a.jsonl", rows + private)
    folder = tmp_path / "model"
    with pytest.raises(textknn.InputError, match="no champion"):
        cli("export", "--model", folder)
    version = corpus.retrain()
    hashes = list(corpus.call(review.hashes_of, [row["id"] for row in private]).values())

    def traces():
        """Which of the private texts' hashes, ids and words the exported folder holds."""
        cli("export", "--model", folder)
        with np.load(folder / "arrays.npz") as archive:
            arrays = list(dict(archive).values())
        found = {"hash" for a in arrays if a.dtype == np.int64 and np.isin(hashes, a).any()}
        for kind, piece in ("id", "private-"), ("word", PERSON[2:]):
            for encoding in "utf-8", "utf-16-le", "utf-32-le":
                found |= {kind for a in arrays if piece.encode(encoding) in a.tobytes()}
        return found

    assert traces() >= {"hash", "id"} | ({"word"} if method == "learned" else set())
    erase("tickets", [row["id"] for row in private])
    correct(corpus, "a-0", "健康")
    correct(corpus, "u-1", "新类")
    cli("classes", "rename", "财经", "金融")
    corpus.configure(drop_lines=["^客服："])
    assert traces() == set()
    assert cli("export", "--model", folder).splitlines() == [
        f"Saved version {version} of tickets to {folder}",
        "To abstain where the corpus does, use it with --min-confidence 0.25",
    ]

    exported, (_, live) = textknn.load(folder), corpus.call(champions.live_model)
    texts, explained = pa.array(row["text"] for row in rows + private), AnswerSettings(explain=True)
    assert exported.model.answer(texts, explained) == live.answer(texts, explained)
    assert set(exported.classes) == {"体育", "金融", "健康", "新类"}
    answer = exported.predict(f"客服：{TRAVEL}\n{rows[0]['text']}")
    assert (answer.label, answer.confidence) == ("健康", 1)
