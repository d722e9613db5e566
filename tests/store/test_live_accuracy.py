"""Comparing each label that arrives with the answer that its record had before."""

import json

import pytest
from tests.fixtures.commands import command
from tests.fixtures.records import labelled, unlabelled

pytestmark = pytest.mark.postgres

COMPARED = "SELECT id, model_version, predicted_labels[1], correct FROM live_answers ORDER BY id"


@pytest.fixture
def answered(tickets):
    """A champion that answered u-0 with 体育, u-1 with 财经, u-2 with 健康, and so on to u-5."""
    tickets.write("a.jsonl", labelled("a", date="2026-02-01"))
    tickets.add("open.jsonl", unlabelled("u", 6, date="2026-02-02"))
    tickets.retrain()
    tickets.classify()
    return tickets


def closed(*numbers, **changes):
    rows = labelled("u", 6, date="2026-02-02")
    return [rows[number] | changes for number in numbers]


def test_a_label_is_compared_with_the_answer_before_it(answered):
    first = answered.champion()
    edited = closed(3, text=closed(3)[0]["text"] + "已办结")
    never_open = closed(5, id="never open")
    answered.add("closed.jsonl", closed(0) + closed(1, label="健康") + edited + never_open, day=2)
    command("review", "correct", "u-2", "健康")
    assert answered.sql(
        "SELECT day::text, label, model_version, records, answered, correct, accuracy "
        "FROM live_accuracy ORDER BY label"
    ) == [("2026-02-02", "体育", first, 2, 2, 2, 1.0), ("2026-02-02", "健康", first, 2, 2, 1, 0.5)]
    assert answered.sql(
        "SELECT id, date::text, label, model_version, predicted, predicted_by FROM results "
        "WHERE id IN ('a-0', 'u-1', 'u-4') ORDER BY id"
    ) == [
        ("a-0", "2026-02-01", "体育", None, None, None),
        ("u-1", "2026-02-02", "健康", None, "财经", first),
        ("u-4", "2026-02-02", "财经", first, "财经", first),
    ]
    assert "Live accuracy: 75.00% of 4 answers for 2026-02-02; 1 labelled by" in command("status")

    command("classes", "merge", "财经", "--into", "健康")
    assert json.loads(command("status", "--json"))[0]["live_accuracy"]["accuracy"] == 1


def test_correcting_a_new_record_hides_no_fall_in_labels_that_come_late(answered):
    right, wrong = labelled("v", 12, date="2026-01-10"), labelled("w", 12, date="2026-01-20")
    answered.add("late.jsonl", [row | {"label": None} for row in right + wrong])
    answered.add("new.jsonl", unlabelled("x", 1, date="2026-02-28"))
    answered.classify()
    wrong = [row | {"label": "财经" if row["label"] == "体育" else "体育"} for row in wrong]
    answered.add("closed.jsonl", right + wrong, day=2)
    command("review", "correct", "x-0", "体育")
    assert "fallen: 0.00% of 12 answers for 2026-01-20" in command("status")
    command("review", "undo", "x-0")
    assert "Live accuracy: 50.00% of 24 answers" in command("status")


def test_a_relabel_and_pruning_change_nothing(answered):
    answered.configure(keep_versions=1)
    twin = unlabelled("u", 2)[1] | {"id": "twin"}
    answered.add("closed.jsonl", [*closed(1, label="健康"), twin], day=2)
    command("review", "correct", "u-0", "财经")
    before = answered.sql(COMPARED)
    assert [row[2:] for row in before] == [("体育", False), ("财经", False)]

    command("review", "undo", "u-0")
    assert answered.sql(COMPARED) == before[1:]
    for day in (2, 3):
        last = answered.retrain(day, force=True)
    assert answered.value(f"SELECT pruned FROM runs WHERE id = {before[0][1]}")
    answered.classify(relabel=True)
    assert answered.value("SELECT model_version FROM results WHERE id = 'twin'") == last
    command("review", "correct", "u-0", "财经")
    assert answered.sql(COMPARED) == before


def test_withdrawing_and_erasing_take_their_records_out(answered):
    answered.add("closed.jsonl", closed(0, 1), day=2)
    answered.add("more.jsonl", closed(2), day=3)

    def compared():
        return [row[0] for row in answered.sql(COMPARED)]

    command("files", "withdraw", "more.jsonl")
    assert compared() == ["u-0", "u-1"]
    command("files", "accept", "more.jsonl")
    assert compared() == ["u-0", "u-1", "u-2"]
    command("erase", "u-0", "--yes")
    assert answered.sql("SELECT record FROM earlier_answers ORDER BY 1") == [("u-1",), ("u-2",)]
    # Without that file, the others came with their labels, and were never answered.
    command("files", "withdraw", "open.jsonl")
    assert compared() == []


def test_rows_without_ids_are_matched_by_their_texts(tickets):
    def without_ids(rows):
        return [{name: row[name] for name in row if name != "id"} for row in rows]

    tickets.write("a.jsonl", without_ids(labelled("a")))
    tickets.add("u.jsonl", without_ids(unlabelled("u", 3)))
    tickets.retrain()
    tickets.classify()
    rows = labelled("u", 3)
    tickets.add("u.jsonl", without_ids([rows[2] | {"label": "体育"}, *rows[:2]]), day=2)
    assert [row[2:] for row in tickets.sql(COMPARED)] == [
        ("健康", False),
        ("体育", True),
        ("财经", True),
    ]


def test_an_upgrade_finds_the_answers_that_labels_have_followed(released):
    hotline = released.hotline
    (corrected, first), (labelled_later, second) = hotline.sql(
        "SELECT id, label FROM results WHERE corpus = 'hotline' AND labelled_by = 'model' "
        "AND label IS NOT NULL ORDER BY id LIMIT 2"
    )
    # What the first release stored for a correction, and for a label in a later file.
    hotline.sql(
        "INSERT INTO corrections"
        "  (corpus_id, text_hash, id, text, label, corrected_by, corrected_at) "
        "SELECT corpus_id, text_hash, id, '', '别的', 'ann', '2999-01-01' FROM live_records "
        f"WHERE id = '{corrected}';"
        "WITH later AS ("
        "  INSERT INTO ingests (corpus_id, source, day, files, arrived_at)"
        "  SELECT corpus_id, source, day, 1, '2999-01-01' FROM ingests WHERE id = 1 RETURNING id"
        "), ended AS ("
        f"  UPDATE records SET until = day WHERE id = '{labelled_later}' RETURNING *"
        ") INSERT INTO records"
        "  (corpus_id, id, own_id, text_hash, label, day, source_file, file, ingest_id)"
        f"  SELECT corpus_id, id, own_id, text_hash, '{second}', day, source_file, file,"
        "  (TABLE later) FROM ended"
    )
    command("status")
    compared = {record: tuple(rest) for record, _, *rest in hotline.sql(COMPARED)}
    assert (compared[corrected], compared[labelled_later]) == ((first, False), (second, True))
