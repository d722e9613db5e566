"""Workers write a large batch's answers themselves, and the batch still goes in all or none."""

import logging
from dataclasses import replace

import pytest
from tests.fixtures.records import labelled, unlabelled

from textknn.erasure.records import erase
from textknn.installation.private import free_port
from textknn.store import answer_staging, due_texts, predictions, review
from textknn.store.address import is_this_machine
from textknn.store.database import Database, Window

pytestmark = pytest.mark.postgres

ROWS = [*unlabelled("u", 40), {"id": "junk", "text": "zzzz qqqq"}]
ANSWERS = "SELECT id, label, confidence, reason, explanation FROM results ORDER BY id"
LEFT_OVER = "SELECT count(*) FROM pg_tables WHERE tablename LIKE 'staged%'"
THROUGH_THE_DRIVER = f"{len(ROWS)} of {len(ROWS)} answers came through the driver"


@pytest.fixture
def waiting(tickets, caplog):
    caplog.set_level(logging.INFO, "textknn")
    tickets.configure(explain=True)
    tickets.add("labelled.jsonl", labelled("a"))
    tickets.retrain()
    tickets.add("new.jsonl", ROWS)
    return tickets


@pytest.fixture
def by_workers(monkeypatch):
    monkeypatch.setattr(answer_staging, "LEAST_FOR_WORKERS", 1)
    monkeypatch.setattr(due_texts, "HASHES_AT_ONCE", 15)


def detour(monkeypatch, change):
    route = Database.route
    monkeypatch.setattr(Database, "route", lambda db: change(route(db)))


@pytest.mark.parametrize("engine", ["local", pytest.param("spark", marks=pytest.mark.spark)])
def test_workers_store_the_same_answers_as_the_driver(waiting, engine, request, caplog):
    waiting.classify()
    expected = waiting.sql(ANSWERS)
    waiting.sql("DELETE FROM predictions")
    request.getfixturevalue("by_workers")
    waiting.configure(engine=engine)
    for relabel in (False, True):
        assert waiting.classify(relabel=relabel)["texts"] == len(ROWS)
        assert waiting.sql(ANSWERS) == expected
        assert waiting.value("SELECT sum(texts) FROM drift") == len(ROWS)
    assert "through the driver" not in caplog.text
    assert waiting.value(LEFT_OVER) == 0


@pytest.mark.parametrize(
    "change",
    [
        lambda route: replace(route, dsn=f"{route.dsn} port={free_port()}"),
        lambda route: replace(route, only_from="another machine"),
    ],
    ids=["a closed port", "another machine's loopback"],
)
def test_a_worker_that_cannot_reach_postgres_hands_its_answers_back(
    waiting, by_workers, monkeypatch, caplog, change
):
    detour(monkeypatch, change)
    assert waiting.classify()["texts"] == len(ROWS)
    assert waiting.value("SELECT count(*) FROM predictions") == len(ROWS)
    assert THROUGH_THE_DRIVER in caplog.text


def test_a_task_that_runs_twice_leaves_one_answer(waiting, by_workers, monkeypatch):
    copy = Database.copy
    monkeypatch.setattr(Database, "copy", lambda *given: [copy(*given) for _ in range(2)])
    assert waiting.classify()["texts"] == len(ROWS)
    assert waiting.value("SELECT sum(texts) FROM drift") == len(ROWS)


@pytest.mark.parametrize(
    "afterwards", [lambda corpus: corpus.classify(), lambda corpus: erase(corpus.name, ["u-0"])]
)
def test_a_failed_batch_stores_nothing_and_its_table_goes(
    waiting, by_workers, monkeypatch, afterwards
):
    with monkeypatch.context() as broken, pytest.raises(ZeroDivisionError):
        broken.setattr(due_texts, "settle", lambda *_: 1 / 0)
        waiting.classify()
    assert waiting.value("SELECT count(*) FROM predictions") == 0
    assert waiting.value(LEFT_OVER) == 1
    afterwards(waiting)
    assert waiting.value(LEFT_OVER) == 0


def test_review_lists_the_least_confident_of_a_large_batch(waiting, monkeypatch):
    monkeypatch.setattr(predictions, "MOST_FOR_REVIEW", 10)
    waiting.classify()
    answers = waiting.sql(
        "SELECT confidence FROM predictions WHERE confidence IS NOT NULL ORDER BY confidence"
    )
    least = [confidence for (confidence,) in answers if confidence <= answers[9][0]]
    assert [each.confidence for each in waiting.call(review.unsure, Window(100))] == least
    assert [each.id for each in waiting.call(review.unanswered, Window(100))] == ["junk"]


@pytest.mark.parametrize(
    ("host", "expected"),
    [
        ("127.0.0.1", True),
        ("::1", True),
        ("localhost", True),
        ("/var/run/postgresql", True),
        ("192.0.2.7", False),
        ("db.example.com", False),
    ],
)
def test_which_hosts_only_this_machine_can_use(host, expected):
    assert is_this_machine(host) == expected
