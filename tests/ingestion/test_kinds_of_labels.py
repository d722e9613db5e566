"""A corpus has one label to a text or several, and a file of the other kind does it no harm."""

import pytest
from tests.fixtures.records import labelled, unlabelled
from tests.ingestion.exports import NOVEMBER, cli, expected, export, held, live, numbered

from textknn.labels import SINGLE, LabelKind, label_of
from textknn.store import naming

pytestmark = pytest.mark.postgres

SEVERAL, BOTH = LabelKind(several=True), label_of(["体育", "财经"])


def with_label(label, first=100):
    """Six rows, the last of which has this label."""
    *rows, last = numbered(labelled(f"from {first}", 6, date="2026-03-01"), first)
    return [*rows, {**last, "label": label}]


def kind(corpus):
    return corpus.call(naming.label_kind)


@pytest.mark.parametrize("label", ["财经#体育", ["财经", "体育"]])
def test_sets_are_held_in_a_corpus_of_single_labels_until_they_are_allowed(november, label):
    november.add("sets.jsonl", with_label(label))
    assert "this corpus has one label to a text" in held()["sets.jsonl"]
    assert (live(november), kind(november)) == (expected(NOVEMBER), SINGLE)
    november.configure(label_separator="#")
    november.ingest()
    assert (held(), kind(november)) == ({}, SEVERAL)
    assert live(november) == expected(NOVEMBER, with_label(BOTH))


def test_the_first_labels_settle_the_kind_and_later_files_follow_it(tickets):
    tickets.add("0.jsonl", unlabelled("first", 3))
    tickets.add("a.jsonl", with_label("财经#体育"))
    assert "Labels: several labels to a text, divided by '#'" in cli("files", "recipe")
    tickets.write("b.jsonl", with_label("健康", 200))
    tickets.write("c.jsonl", with_label("体育，财经", 300))
    tickets.write("d.jsonl", with_label("体育#旅游", 400))
    tickets.write("e.jsonl", with_label("灾害/意外", 500))
    tickets.ingest()
    labels = [live(tickets)[str(first + 5)][1] for first in range(100, 600, 100)]
    assert labels == [BOTH, "健康", BOTH, label_of(["体育", "旅游"]), "灾害/意外"]


def test_records_of_one_text_add_up_to_its_set(new_corpus):
    tickets = new_corpus("tickets", label_separator="|")
    rows = [{"text": "球队上市", "label": name} for name in ("财经", "体育", "财经")]
    account = tickets.add("a.jsonl", rows)
    assert (account["kept"], account["duplicate"], account["conflicting"]) == (1, 2, 0)
    assert tickets.sql("SELECT * FROM conflicts") == []
    assert tickets.value("SELECT label_union(label) FROM live_records") == BOTH


def test_a_corpus_is_never_of_single_labels_while_a_record_has_several(november):
    november.configure(label_separator="|")
    november.add("sets.jsonl", with_label("财经|体育"))
    (november.source / "sets.jsonl").unlink()
    november.configure(label_separator="none")
    november.ingest()
    assert kind(november) == SEVERAL
    cli("files", "withdraw", "sets.jsonl")
    november.configure(label_separator=None)
    november.ingest()
    assert kind(november) == SINGLE
    with pytest.raises(ValueError, match="gives texts several labels"):
        cli("files", "accept", "sets.jsonl")


def test_later_files_and_late_labels_have_levels_too(new_corpus):
    tickets = new_corpus("tickets", label_column=["一级", "二级"])
    export(tickets, "a.csv", [{"id": "1", "text": "水管爆了", "一级": "供水", "二级": "其他"}])
    tickets.ingest()
    export(tickets, "b.csv", [{"id": "2", "text": "太吵了", "一级": "噪音"}])
    export(tickets, "c.csv", [{"id": "3", "text": "堵车了"}])
    export(tickets, "d.csv", [{"id": "3", "二级": "其他", "一级": "交通"}])
    export(tickets, "e.csv", [{"id": "4", "text": "水黄", "一级": "供水", "小类": "水质"}])
    export(tickets, "f.csv", [{"id": "5", "text": "井盖", "label": "供水 > 其他"}])
    tickets.ingest()
    labels = {key: label for key, (_, label) in live(tickets).items()}
    assert labels == {"1": "供水 > 其他", "2": "噪音", "3": "交通 > 其他", "5": "供水 > 其他"}
    assert "no column 二级" in held()["e.csv"]
    assert kind(tickets) == LabelKind(levels=True)


def test_a_later_file_may_have_a_column_for_a_new_class(tickets):
    tickets.add("0.jsonl", [{"id": "1", "text": "球队上市"}])
    export(tickets, "a.csv", [{"id": "1", "text": "球队上市", "体育": 1, "财经": 1}])
    tickets.ingest()
    export(tickets, "b.csv", [{"id": "2", "text": "门票涨价", "财经": 1, "旅游": 1, "体育": 0}])
    export(tickets, "c.csv", [{"id": "1", "体育": 1, "财经": 0, "健康": 1}])
    tickets.ingest()
    labels = {key: label for key, (_, label) in live(tickets).items()}
    assert labels == {"1": label_of(["体育", "健康"]), "2": label_of(["财经", "旅游"])}
