"""The live model learns from every label, and scores come from the model that did not."""

import pytest
from tests.fixtures.lake import stage_folder
from tests.fixtures.records import labelled, unlabelled

from textknn.erasure.records import erase
from textknn.errors import Skip
from textknn.knn.saved import load_model
from textknn.store import champions, review

pytestmark = pytest.mark.postgres


def learnt(corpus, run_id, folder):
    """The ids of the labelled texts that the model in one of a run's folders has learnt."""
    hashes = set(load_model(stage_folder(corpus, run_id, folder)).text_hashes.tolist())
    by_id = corpus.call(review.hashes_of, list(corpus.members(run_id, "training", "held_out")))
    return {record for record, text_hash in by_id.items() if text_hash in hashes}


def test_the_live_model_has_every_label_and_the_scored_one_no_held_out_text(tickets):
    rows = labelled("a")
    tickets.add("a.jsonl", rows)
    held_out = tickets.members(tickets.start(), "held_out")
    # A class that only the held-out texts have is never right in the scores, but is answered.
    moved = sorted(held_out)[:6]
    tickets.add("a.jsonl", [row | {"label": "旅游"} if row["id"] in moved else row for row in rows])
    run_id = tickets.retrain()

    assert learnt(tickets, run_id, "build") == {row["id"] for row in rows}
    assert learnt(tickets, run_id, "scored") == tickets.members(run_id, "training").keys()
    assert tickets.sql("SELECT support, recall FROM class_metrics WHERE label = '旅游'") == [(6, 0)]
    assert "旅游" in tickets.call(champions.live_model)[1].classes
    assert not tickets.stale_folders()


def test_a_champion_is_not_credited_with_texts_that_only_its_live_model_has_seen(tickets):
    rows = labelled("a", 150)
    tickets.add("a.jsonl", rows)
    held_out = tickets.members(tickets.start(), "held_out")
    moved = sorted(held_out)[:8]
    tickets.add("a.jsonl", [row | {"label": "旅游"} if row["id"] in moved else row for row in rows])
    first = tickets.retrain(k=1)
    # With no stored answers to go by, the gate has to classify the texts again.
    tickets.sql(f"DELETE FROM held_out_predictions WHERE run_id = {first} AND label = '旅游'")
    second = tickets.retrain(day=2, force=True)
    ((documents, accuracy),) = tickets.sql(
        f"SELECT documents, champion_accuracy FROM decisions WHERE run_id = {second}"
    )
    assert (documents, accuracy) == (len(held_out), 1 - 8 / len(held_out))


def test_a_trial_has_one_model_and_as_champion_is_no_reason_to_skip_a_night(tickets):
    tickets.add("a.jsonl", labelled("a"))
    trial = tickets.retrain(promote=False)
    assert not list(tickets.lake.glob("v1/*/runs/*/scored-*"))
    assert learnt(tickets, trial, "build") == tickets.members(trial, "training").keys()
    tickets.call(champions.roll_back, "ann", to=trial)
    tickets.call(champions.resume, "ann")
    assert tickets.retrain(day=2) == tickets.champion()


def test_erasing_a_held_out_text_lets_a_worse_challenger_through(tickets):
    tickets.add("a.jsonl", labelled("a", 150))
    first = tickets.retrain()
    erase("tickets", [min(tickets.members(first, "held_out"))])
    outcome, reason = tickets.decision(tickets.retrain(day=2, method="ig", max_features=1))
    assert outcome == "promoted"
    assert reason.startswith("it carries out an erasure")


def test_unlabelled_copies_of_held_out_texts_reach_only_the_live_model(tickets):
    rows = [
        row | {"text": row["text"] + other["text"]}
        for row, other in zip(labelled("a"), labelled("b"), strict=True)
    ]
    copies = [{"id": f"copy {row['id']}", "text": row["text"] + "转载"} for row in rows]
    disputed = [labelled("d", 1)[0] | {"id": label, "label": label} for label in ("体育", "财经")]
    tickets.add("a.jsonl", rows + copies + disputed)
    run_id = tickets.retrain()
    by_id = tickets.call(review.hashes_of, list(tickets.members(run_id)))

    def guessed(folder):
        hashes = load_model(stage_folder(tickets, run_id, folder)).guessed_hashes
        return {record for record, text_hash in by_id.items() if text_hash in hashes}

    of_training = {f"copy {record}" for record in tickets.members(run_id, "training")}
    assert set() < guessed("scored") <= of_training
    assert guessed("scored") < guessed("build") <= {row["id"] for row in copies}


def test_new_unlabelled_texts_are_a_change_only_if_they_are_learnt_from(tickets):
    tickets.configure(self_training=False)
    tickets.add("a.jsonl", labelled("a"))
    tickets.retrain()
    tickets.add("u.jsonl", unlabelled("u"), day=2)
    with pytest.raises(Skip, match="nothing has changed"):
        tickets.start(day=2)
    tickets.configure(self_training=True)
    tickets.retrain(day=2)
    tickets.add("v.jsonl", unlabelled("v"), day=3)
    assert tickets.start(day=3)


def test_the_gate_leaves_out_texts_that_the_champion_learnt_before_they_had_labels(tickets):
    tickets.add("a.jsonl", labelled("a") + unlabelled("u", 60))
    first = tickets.retrain()
    tickets.add("a.jsonl", labelled("a") + labelled("u", 60), day=2)
    second = tickets.retrain(day=2)
    held_out = tickets.members(second, "held_out").keys()
    unseen = held_out - tickets.members(first, "training", "unlabelled").keys()
    assert len(unseen) < len(held_out)
    assert tickets.value(f"SELECT documents FROM decisions WHERE run_id = {second}") == len(unseen)
