"""From a corpus with no labels to its first models, and the queue that offers texts to label."""

import csv
import json
import random

import pytest
from click.testing import CliRunner
from tests.fixtures.records import CLASSES, document, labelled, unlabelled

from textknn import review_queue
from textknn.cli import textknn
from textknn.erasure.records import erase
from textknn.errors import InputError, Skip
from textknn.labels import SINGLE, LabelKind
from textknn.pipeline import ordering
from textknn.stages import queue
from textknn.store import corpora, corrections, naming, review
from textknn.store.database import Window

pytestmark = pytest.mark.postgres
ROWS = labelled("u", 150)
TRUTH = {row["id"]: row["label"] for row in ROWS}


def cli(*arguments):
    return CliRunner().invoke(textknn, list(map(str, arguments)), catch_exceptions=False).stdout


def offered(corpus, count=1000):
    return [doubt.id for doubt in corpus.call(review.queue, Window(count))]


def give(corpus, labels):
    def save(db, stored):
        spelled = review.spelled(db, stored, labels.values(), new_classes=True)
        hashes = review.hashes_of(db, stored, list(labels))
        review.correct(db, stored, {hashes[id]: spelled[labels[id]] for id in labels}, "ann")

    corpus.call(save)


def label_a_sheet(file, count):
    """Export the head of the queue, fill it in and import it. Gives the exported rows."""
    cli("review", "export", "--out", file, "--limit", count, "--list", "queue")
    rows = list(csv.DictReader(file.read_text("utf-8-sig").splitlines()))
    with file.open("w", encoding="utf-8", newline="") as output:
        writer = csv.DictWriter(output, rows[0])
        writer.writeheader()
        writer.writerows(row | {"correct_label": TRUTH[row["id"]]} for row in rows)
    cli("review", "import", file, "--new-classes")
    return rows


@pytest.fixture
def blank(tickets):
    tickets.add("u.jsonl", unlabelled("u", 150))
    return tickets


def test_a_corpus_waits_for_labels_and_gets_its_first_model_from_a_sheet(blank, tmp_path):
    with pytest.raises(Skip, match="waiting for 10 more labels"):
        blank.start()
    first = label_a_sheet(tmp_path / "sheet.csv", 4)
    assert {row["kind"] for row in first} == {"sample"}
    assert {TRUTH[row["id"]] for row in first} == set(CLASSES)
    with pytest.raises(Skip, match="waiting for 6 more labels"):
        blank.start()
    assert "Waiting for 6 more labels" in cli("status")
    (status,) = json.loads(cli("status", "--json"))
    assert (status["labels_needed"], status["problems"]) == (6, [])

    label_a_sheet(tmp_path / "sheet.csv", 6)
    first_model = blank.retrain()
    assert blank.champion() == first_model
    assert blank.classify()["texts"] == 140

    assert {row["kind"] for row in label_a_sheet(tmp_path / "sheet.csv", 40)} == {"unsure"}
    run_id = blank.start(day=2)
    assert blank.finish(run_id)["promote"]["promoted"]
    assert len(blank.members(run_id, "held_out")) >= 4
    # The first model's answers give way to those of one that knows five times as much.
    assert blank.classify()["texts"] == 100
    assert {record: label for record, (label, _) in blank.results().items()} == TRUTH


def test_as_many_labels_as_were_asked_for_always_open_a_run(blank):
    chance = random.Random(0)
    for _ in range(12):
        *common, rare = chance.sample(sorted(TRUTH), 10)
        give(blank, dict.fromkeys(common, "甲") | {rare: "乙"})
        run_id = blank.start()
        assert set(blank.members(run_id, "training").values()) == {"甲", "乙"}
        assert blank.members(run_id, "held_out")
        cli("review", "undo", *common, rare)


def test_labels_of_one_class_wait_for_another(blank):
    give(blank, dict.fromkeys(sorted(TRUTH)[:12], "体育"))
    with pytest.raises(Skip, match="waiting for 1 more label: there is only one class"):
        blank.start()
    assert "Waiting for 1 more label: 12 so far, and all of one class" in cli("status")


def test_sets_and_levels_are_made_as_one_goes_and_a_slip_is_taken_back(blank):
    give(blank, {"u-0": "体育|新闻"})
    assert blank.call(naming.label_kind) == LabelKind(several=True)
    cli("review", "undo", "u-0")
    assert blank.call(naming.label_kind) == SINGLE

    give(blank, {record: f"栏目＞{TRUTH[record]} | 新闻" for record in list(TRUTH)[:45]})
    blank.configure(id_column="id")  # The recipe is settled again.
    blank.ingest()
    assert blank.call(naming.label_kind) == LabelKind(several=True, levels=True)
    queue.run(blank.name)
    assert len(offered(blank)) == 105
    blank.retrain()
    blank.classify()
    labels = blank.value("SELECT labels FROM results WHERE id = 'u-99'")
    assert sorted(labels) == ["新闻", "栏目 > 体育"]


def test_an_undo_that_brings_back_the_only_set_brings_back_its_kind(blank):
    def undo_a_plain_label():
        blank.call(corrections.revert, [blank.value("SELECT max(id) FROM revisions")], "ann")

    give(blank, {"u-0": "栏目>体育|新闻"})
    give(blank, {"u-0": "体育"})
    assert blank.call(naming.label_kind) == SINGLE
    undo_a_plain_label()
    assert blank.call(naming.label_kind) == LabelKind(several=True, levels=True)

    give(blank, {"u-0": "体育"})
    blank.add("a.jsonl", labelled("a", 6), day=2)
    with pytest.raises(InputError, match="now has only one class"):
        undo_a_plain_label()
    assert blank.results()["u-0"] == ("体育", "person")


def test_a_source_with_labels_keeps_its_kind(tickets):
    tickets.add("a.jsonl", labelled("a", 6))
    give(tickets, {"a-0": "甲|乙>丙"})
    assert tickets.call(naming.label_kind) == SINGLE


def test_the_queue_has_no_near_duplicates_of_each_other_or_of_labelled_texts(tickets):
    known, others = labelled("a", 12), unlabelled("u", 30)
    reposts = [{"id": f"{row['id']} again", "text": row["text"] + "转载"} for row in known + others]
    # So many copies pass for boilerplate, and MinHash does not group them.
    notice = document("旅游", "notice")
    notices = [{"id": f"notice {n}", "text": f"{notice}第{n}号"} for n in range(100)]
    tickets.add("a.jsonl", known + others + reposts + notices)
    queue.run(tickets.name)
    originals = [record.split()[0] for record in offered(tickets)]
    assert sorted(originals[:31]) == sorted([*(row["id"] for row in others), "notice"])
    assert set(originals[31:]) == {"notice"}


def test_the_queue_follows_a_day_of_labelling_and_never_runs_dry(blank, monkeypatch):
    monkeypatch.setattr(ordering, "SAMPLE_TEXTS", 60)
    monkeypatch.setattr(ordering, "CANDIDATES", 70)
    monkeypatch.setattr(review_queue, "SAVES_TO_REDRAW", 30)
    stored = blank.call(lambda db, corpus: corpora.find(db, corpus.name))
    review_queue.fill(stored)
    assert len(offered(blank)) == 60

    before = offered(blank)
    give(blank, {record: TRUTH[record] for record in before[:20]})
    review_queue.refresh(stored)
    after = offered(blank)
    assert after != before[20:] and sorted(after) == sorted(before[20:])
    cli("review", "undo", before[0])
    assert offered(blank, 1) == before[:1]

    while page := offered(blank, 20):
        give(blank, {record: TRUTH[record] for record in page})
        review_queue.refresh(stored)
    assert len(blank.results()) == len(TRUTH)


def test_with_many_labels_the_queue_is_drawn_from_the_least_confident(tickets, monkeypatch):
    monkeypatch.setattr(ordering, "MOST_LABELLED", 50)
    monkeypatch.setattr(ordering, "SAMPLE_TEXTS", 10)
    tickets.add("a.jsonl", labelled("a") + unlabelled("u", 60))
    tickets.retrain()
    tickets.classify()
    queue.run(tickets.name)
    least_confident = [doubt.id for doubt in tickets.call(review.unsure, Window(10))]
    assert sorted(offered(tickets)) == sorted(least_confident)

    erase(tickets.name, least_confident[:1])
    assert tickets.value("SELECT count(*) FROM queued_texts") == 9


def test_records_with_no_answer_and_conflicts_are_listed_and_exported(tickets, tmp_path):
    rows = labelled("a")
    rival = rows[0] | {"id": "z", "label": "财经"}
    tickets.add("a.jsonl", [*rows, rival, {"id": "odd", "text": "鼹鼠"}, *unlabelled("u", 3)])
    tickets.retrain()
    tickets.classify()
    (odd,) = tickets.call(review.unanswered, Window(5))
    (conflict,) = tickets.call(review.conflicts, Window(5))
    assert (odd.id, odd.reason) == ("odd", "no known words")
    assert (conflict.id, conflict.disputed) == ("a-0", ["体育", "财经"])

    cli("review", "export", "--out", tmp_path / "sheet.csv")
    sheet = list(csv.DictReader((tmp_path / "sheet.csv").read_text("utf-8-sig").splitlines()))
    assert sorted(row["id"] for row in sheet) == ["a-0", "odd", "u-0", "u-1", "u-2"]
    give(tickets, {"odd": "健康", "z": "体育"})
    counts = {"queue": 3, "unsure": 3, "unanswered": 0, "conflicts": 0, "corrections": 2}
    assert counts.items() <= tickets.call(review.sizes).items()


def test_changing_a_missed_first_label_does_not_raise_the_score(blank):
    give(blank, {record: TRUTH[record] for record in list(TRUTH)[:90]})
    slip = min(
        record
        for record, label in blank.members(blank.start(), "held_out").items()
        if label != "体育"
    )
    give(blank, {slip: "体育"})
    blank.retrain()
    give(blank, {slip: TRUTH[slip]})
    assert slip in blank.members(blank.retrain(day=2), "training")
    before, after = blank.sql("SELECT documents, accuracy FROM metrics ORDER BY run_id")
    assert before == after and after[1] < 1


def test_hard_texts_from_review_are_not_taken_for_a_scrambled_export(blank):
    blank.configure(self_training=False)
    give(blank, {record: TRUTH[record] for record in list(TRUTH)[:90]})
    blank.retrain()
    hard = [
        {"id": f"hard {n}", "text": "".join(document(topic, f"hard {n}") for topic in CLASSES)}
        for n in range(150)
    ]
    blank.add("hard.jsonl", hard, day=2)
    give(blank, {row["id"]: random.Random(row["id"]).choice(CLASSES) for row in hard})
    assert blank.decision(blank.retrain(day=2))[0] == "promoted"


def test_what_the_queue_keeps_of_long_texts_is_bounded_masked_and_erased(tickets):
    bodies = ["".join(document("体育", (n, part)) for part in range(60)) for n in range(3)]
    rows = [{"id": f"long {n}", "text": f"{body}电话13812345678"} for n, body in enumerate(bodies)]
    tickets.add("a.jsonl", rows + unlabelled("u"))
    queue.run(tickets.name)
    readings = [text for (text,) in tickets.sql("SELECT text FROM queue_readings")]
    assert len(readings) == 3
    assert all(len(text) <= 2000 and "电话" in text and "5678" not in text for text in readings)
    erase(tickets.name, ["long 0"])
    assert tickets.value("SELECT count(*) FROM queue_readings") == 2
