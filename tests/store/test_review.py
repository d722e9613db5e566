import pytest
from tests.fixtures.records import document, labelled, unlabelled

from textknn.store import review
from textknn.store.database import Window

pytestmark = pytest.mark.postgres


def correct(corpus, labels):
    hashes = corpus.call(review.hashes_of, list(labels))
    corpus.call(review.correct, {hashes[record]: labels[record] for record in labels}, "ann")


def test_a_correction_acts_at_once_outlasts_ingest_and_joins_training(tickets):
    trip = {"id": "trip", "text": document("旅游", 1)}
    tickets.write("a.jsonl", labelled("a"))
    tickets.add("u.jsonl", [trip])
    tickets.retrain()
    tickets.classify()
    correct(tickets, {"trip": "旅游", "a-0": "财经"})
    assert tickets.results()["trip"] == ("旅游", "person")

    tickets.write("a.jsonl", labelled("a", 91))
    tickets.add("u.jsonl", [trip, {"id": "alike", "text": trip["text"] + "好"}], day=2)
    tickets.classify()
    results = tickets.results()
    assert (results["alike"], results["a-0"]) == (("旅游", "model"), ("财经", "person"))
    training = tickets.members(tickets.retrain(day=2), "training")
    assert (training["trip"], training["a-0"]) == ("旅游", "财经")


def test_a_corrected_text_takes_its_near_duplicates_out_of_the_held_out_set(tickets):
    rows = labelled("a")
    reposts = [{**row, "id": f"repost {row['id']}", "text": row["text"] + "转载"} for row in rows]
    tickets.add("a.jsonl", rows + reposts)
    record = min(tickets.members(tickets.start(), "held_out"))
    correct(tickets, {record: "体育"})
    assert {record, f"repost {record}"} <= tickets.members(tickets.start(), "training").keys()


def test_a_correction_settles_a_conflict(tickets):
    rows = labelled("a")
    tickets.add("a.jsonl", [*rows, {**rows[0], "id": "z", "label": "财经"}])
    assert tickets.members(tickets.start())["a-0"] is None
    correct(tickets, {"z": "体育"})
    assert tickets.members(tickets.start())["a-0"] == "体育"
    assert tickets.sql("SELECT * FROM conflicts") == []


def test_correcting_the_held_out_errors_does_not_raise_the_score(tickets):
    rows = labelled("a", 240)
    tickets.add("a.jsonl", [{**row, "label": "体育"} for row in rows[:36]] + rows[36:])
    tickets.retrain()
    errors = dict(
        tickets.sql("SELECT id, predicted FROM held_out_predictions WHERE label <> predicted")
    )
    assert errors
    correct(tickets, errors)
    run_id = tickets.retrain(day=2)
    assert errors.items() <= tickets.members(run_id, "training").items()
    before, after = tickets.sql("SELECT documents, accuracy FROM metrics ORDER BY run_id")
    assert after[0] == before[0]
    assert after[1] <= before[1]


def test_the_queue_has_the_least_sure_answers_and_a_wrong_training_label(tickets):
    rows = labelled("a", 150)
    mixed = {"id": "mixed", "text": document("体育", 1) + document("财经", 1) + document("健康", 1)}
    tickets.write("u.jsonl", [*unlabelled("u"), mixed])
    tickets.add("a.jsonl", rows)
    wrong = next(
        row for row in rows[::3] if row["id"] in tickets.members(tickets.start(), "training")
    )
    tickets.add("fix.jsonl", [{**wrong, "label": "财经"}])
    tickets.retrain()
    tickets.classify()
    (unsure,) = tickets.call(review.unsure, Window(1))
    (suspect,) = tickets.call(review.suspects, Window(1))
    assert (unsure.kind, unsure.id) == ("unsure", "mixed")
    assert (suspect.id, suspect.label, suspect.suggested) == (wrong["id"], "财经", "体育")
    correct(tickets, {"mixed": "体育", wrong["id"]: "体育"})
    queue = tickets.call(review.unsure, Window(50)) + tickets.call(review.suspects, Window(50))
    assert not {"mixed", wrong["id"]} & {doubt.id for doubt in queue}
