"""The service in this process, around a model that can be made to wait or to fail."""

import asyncio
import dataclasses
import json
import logging
import threading

import httpx
import pytest
from tests.fixtures.hotline import TEST_TEXTS
from tests.fixtures.hotline_kinds import SETS_TEXTS, of_levels, of_sets

from textknn.serving import answering, following, messages
from textknn.serving.app import Service, create_app
from textknn.serving.following import Follower
from textknn.serving.sources import Served
from textknn.settings.site import SiteSettings
from textknn.settings.training import AnswerSettings

HELD, FAILING = "等一等", "张三丰的秘密"
PATIENCE_SECONDS = 60


class Watched:
    """A real model that notes each call, holds any with HELD, and fails any with FAILING."""

    def __init__(self, model):
        self._model, self.calls, self.released = model, [], threading.Event()

    def __getattr__(self, name):
        return getattr(self._model, name)

    def answer(self, texts, settings):
        self.calls.append(texts.to_pylist())
        if HELD in self.calls[-1]:
            assert self.released.wait(PATIENCE_SECONDS)
        if FAILING in texts.to_pylist():
            raise KeyError(FAILING)
        return self._model.answer(texts, settings)


@pytest.fixture
def model(classifier):
    watched = Watched(classifier.model)
    yield watched
    watched.released.set()


def client_of(model, settings=None, **chosen):
    follower = Follower(source=None)
    follower.current = Served("7", model, settings or AnswerSettings())
    app = create_app(Service(follower, "token", SiteSettings(serve_max_megabytes=1), chosen))
    return httpx.AsyncClient(
        transport=httpx.ASGITransport(app),
        base_url="http://in-process",
        headers={"Authorization": "Bearer token"},
        trust_env=False,
    )


def start(client, texts, **fields):
    return asyncio.create_task(client.post("/v1/predict", json={"texts": texts, **fields}))


async def until_called(model):
    async with asyncio.timeout(PATIENCE_SECONDS):
        while not model.calls:
            await asyncio.sleep(0.01)


def test_waiting_requests_share_one_call_and_a_failure_is_only_its_own(model):
    served = Served("7", model, AnswerSettings())

    async def ask_while_the_model_is_busy():
        answerer = answering.Answerer()

        def ask(text):
            return asyncio.create_task(answerer.answer([text], served, served.settings))

        first = [ask(HELD), ask(HELD)]
        await until_called(model)
        others = list(map(ask, [TEST_TEXTS[0], FAILING, TEST_TEXTS[1]]))
        await asyncio.sleep(0)
        model.released.set()
        return await asyncio.gather(*first, *others, return_exceptions=True)

    outcomes = asyncio.run(ask_while_the_model_is_busy())
    assert [len(call) for call in model.calls[:2]] == [2, 3]
    assert list(map(type, outcomes)) == [list, list, list, KeyError, list]


def test_even_a_lone_request_leaves_the_loop_free_while_an_encoder_works(model):
    model.encoder = "slow"

    async def ask_for_health_meanwhile():
        client = client_of(model)
        held = start(client, [HELD])
        await until_called(model)
        health = await client.get("/health")
        assert not held.done()
        model.released.set()
        return health.status_code, (await held).status_code

    assert asyncio.run(ask_for_health_meanwhile()) == (200, 200)


def test_a_failure_gets_500_and_its_text_is_neither_sent_nor_logged(model, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("textknn"), "propagate", True)
    response = asyncio.run(client_of(model).post("/v1/predict", json={"texts": [FAILING]}))
    assert response.status_code == 500
    assert "KeyError" in caplog.text
    assert FAILING not in caplog.text + response.json()["detail"]


def test_large_requests_hold_up_no_small_one_and_cannot_fill_the_memory(model, monkeypatch):
    monkeypatch.setattr(messages, "LARGEST_REQUESTS_AT_ONCE", 1)
    large = [HELD, "a" * 2000] * 300

    async def ask_while_every_large_thread_is_busy():
        client = client_of(model)
        held = start(client, large)
        await until_called(model)
        responses = [start(client, large), start(client, TEST_TEXTS[:1]), client.get("/health")]
        statuses = [(await response).status_code for response in responses]
        assert not held.done()
        model.released.set()
        return [*statuses, (await held).status_code, (await start(client, large)).status_code]

    assert asyncio.run(ask_while_every_large_thread_is_busy()) == [429, 200, 200, 200, 200]


def test_a_request_overrides_a_flag_and_a_flag_the_corpus(model):
    def answer(client, **fields):
        body = {"texts": TEST_TEXTS[:1], **fields}
        return asyncio.run(client.post("/v1/predict", json=body)).json()["predictions"][0]

    corpus = AnswerSettings(min_confidence=1, explain=True)
    assert answer(client_of(model, corpus))["label"] is None
    assert answer(client_of(model, corpus))["neighbours"] == []
    assert answer(client_of(model, corpus, min_confidence=0))["label"]
    assert answer(client_of(model, min_confidence=1), min_confidence=0)["label"]
    assert answer(client_of(model, explain=True))["neighbours"]


@pytest.mark.parametrize("trained", [of_sets, of_levels])
def test_sets_and_levels_are_answered_as_predict_answers_them(trained):
    classifier, settings = trained(), {"explain": True, "min_confidence": 0.9}
    body = {"texts": SETS_TEXTS, **settings}
    response = asyncio.run(client_of(classifier.model).post("/v1/predict", json=body))
    expected = list(map(dataclasses.asdict, classifier.predict(SETS_TEXTS, **settings)))
    assert response.json()["predictions"] == json.loads(json.dumps(expected))
    assert any(answer["labels"] for answer in expected)


def test_a_server_that_cannot_check_its_model_is_stale_but_healthy(model, monkeypatch):
    monkeypatch.setattr(following, "STALE_SECONDS", 0)
    response = asyncio.run(client_of(model).get("/health"))
    assert (response.status_code, response.json()) == (200, {"status": "stale", "version": "7"})


def test_a_change_that_came_during_a_load_and_was_undone_is_not_kept(classifier):
    class Corrected:
        """A corpus in which a correction arrives just as its model is first loaded."""

        state, loads = "plain", 0

        def stamp(self):
            return self.state

        def load(self):
            self.loads += 1
            if self.loads == 1:
                self.state = "corrected"
            return Served(self.state, classifier.model, AnswerSettings())

    source = Corrected()
    follower = Follower(source)
    follower.refresh()
    assert follower.current.version == "corrected"
    source.state = "plain"
    follower.refresh()
    follower.refresh()
    assert (follower.current.version, source.loads) == ("plain", 2)
