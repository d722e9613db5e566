"""Renaming, merging and retiring classes, as `textknn classes` does it."""

import json
import random
import shlex

import numpy as np
import pyarrow as pa
import pytest
from tests.fixtures.commands import command
from tests.fixtures.records import document, labelled, unlabelled

from textknn.cli.summary import describe
from textknn.errors import InputError, Skip
from textknn.settings.training import AnswerSettings
from textknn.store import champions, classes, look_alikes, summary

pytestmark = pytest.mark.postgres

VIEWS = ("results", "class_drift", "conflicts", "live_accuracy")


def views(corpus):
    return {view: sorted(corpus.sql(f"SELECT * FROM {view}"), key=repr) for view in VIEWS}


def labels(corpus, *ids):
    results = corpus.results()
    return [results[record][0] for record in ids]


def live_answers(corpus):
    """What the live model says to a text on sport, on finance and on health."""
    _, model = corpus.call(champions.live_model)
    texts = pa.array([document(topic, "probe") for topic in ("体育", "财经", "健康")])
    return model.answer(texts, AnswerSettings())["label"].to_pylist()


def respelled(rows, names):
    return [row | {"label": names.get(row["label"], row["label"])} for row in rows]


@pytest.fixture
def answered(tickets):
    """A champion, and its answers. In each file, rows 0, 1 and 2 are on 体育, 财经 and 健康."""
    tickets.write("a.jsonl", labelled("a"))
    tickets.add("u.jsonl", unlabelled("u"))
    tickets.retrain()
    tickets.classify()
    return tickets


def test_changes_apply_at_once_and_are_undone_exactly(answered):
    command("review", "correct", "u-3", "体育")
    before, versions = views(answered), {answered.call(champions.live_version)}
    steps = [
        (["rename", "体育", "运动"], ["运动", "财经", "健康"]),
        (["merge", "运动", "健康", "--into", "生活"], ["生活", "财经", "生活"]),
        (["retire", "财经"], ["生活", None, "生活"]),
    ]
    for arguments, expected in steps:
        command("classes", *arguments)
        assert labels(answered, "a-0", "a-1", "a-2") == expected
        assert labels(answered, "u-0", "u-1", "u-2") == expected
        assert labels(answered, "u-3") == expected[:1]
        assert {label for (label,) in answered.sql("SELECT label FROM class_drift")} == {*expected}
        assert live_answers(answered)[::2] == expected[::2]
        versions.add(answered.call(champions.live_version))
    assert live_answers(answered)[1] != "财经"
    assert len(versions) == 4
    (listed,) = json.loads(command("classes", "--json"))
    assert (listed["name"], listed["records"], listed["answers"]) == ("生活", 61, 8)

    for _ in steps:
        command("classes", "undo")
    assert views(answered) == before
    assert live_answers(answered) == ["体育", "财经", "健康"]
    log = command("classes", "log").splitlines()
    assert log[1].endswith("merged 运动, 健康 into 生活 (undone)")
    assert log[5].endswith("undid change 1")


def test_after_a_swap_files_keep_their_meaning_and_people_use_the_new_one(answered):
    command("classes", "rename", "体育", "暂存")
    assert "In files, 体育 still means 暂存" in command("classes", "rename", "财经", "体育")
    command("classes", "rename", "暂存", "财经")
    answered.write("b.jsonl", labelled("b", 3))
    answered.add("v.jsonl", unlabelled("v", 3), day=2)
    answered.classify()
    command("review", "correct", "u-5", "财经")
    swapped = ["财经", "体育", "健康"]
    for prefix in "abuv":
        assert labels(answered, *(f"{prefix}-{row}" for row in range(3))) == swapped
    assert labels(answered, "u-5") == ["财经"]

    assert answered.retrain(day=2) == answered.champion()
    assert live_answers(answered) == swapped
    for _ in range(3):
        command("classes", "undo")
    assert labels(answered, "v-0", "v-1", "u-5") == ["体育", "财经", "体育"]
    assert live_answers(answered) == ["体育", "财经", "健康"]


def test_answers_follow_a_retirement_and_the_undo_of_a_merge(answered):
    command("classes", "merge", "体育", "健康", "--into", "生活")
    answered.add("v.jsonl", unlabelled("v", 3), day=2)
    answered.classify()
    command("review", "correct", "u-0", "生活")
    assert "Corrections that gave 生活 in the meantime keep it: 1" in command("classes", "undo")
    assert answered.classify()["texts"] == 2
    assert labels(answered, "v-0", "v-1", "v-2") == ["体育", "财经", "健康"]

    command("classes", "retire", "财经")
    assert answered.sql("SELECT DISTINCT reason FROM results WHERE label IS NULL") == [
        ("its class is retired",)
    ]
    with pytest.raises(InputError, match="财经 is retired"):
        command("review", "correct", "u-2", "财经", "--new-classes")
    # 30 labelled records, and 5 answers.
    assert answered.classify()["texts"] == 35
    assert answered.results()["a-1"][1] == "model"
    with pytest.raises(Skip):
        answered.classify()
    with pytest.raises(InputError, match="leave the champion with no class"):
        command("classes", "retire", "体育", "健康")
    command("classes", "undo")
    answered.classify()
    assert labels(answered, "a-1", "u-1", "v-1") == ["财经"] * 3


def test_a_rollback_to_a_version_with_only_retired_classes_is_refused(tickets):
    tickets.add("a.jsonl", labelled("a", 60, ("体育", "财经")))
    tickets.retrain()
    tickets.add("b.jsonl", labelled("b", 60, ("健康", "旅游")), day=2)
    champion = tickets.retrain(day=2)
    command("classes", "retire", "体育", "财经")
    with pytest.raises(InputError, match="Every class of version 1 is retired"):
        command("rollback")
    assert tickets.classify()["model_version"] == champion


def test_a_change_holds_against_exports_under_either_name(tickets):
    rows = labelled("a", 120)
    tickets.add("a.jsonl", rows)
    tickets.add("twin.jsonl", [rows[0] | {"id": "twin", "label": "运动"}])
    assert len(tickets.sql("SELECT * FROM conflicts")) == 2
    assert "merged 体育 into 运动" in command("classes", "rename", "体育", "运动")
    assert tickets.sql("SELECT * FROM conflicts") == []
    command("classes", "rename", "财经", "金融")
    expected = tickets.results()
    new_names = respelled(rows, {"体育": "运动", "财经": "金融"})
    for day, export in enumerate([new_names, rows], 2):
        assert tickets.add(f"export {day}.jsonl", export, day)["held"] == 0
        assert tickets.results() == expected
    # A sheet that was filled in before the rename.
    assert command("review", "correct", "a-2", "财经") == "a-2 is now 金融.\n"
    account = tickets.add("twin 2.jsonl", [rows[1] | {"id": "twin 2", "label": "金融"}], day=4)
    assert (account["duplicate"], account["conflicting"]) == (1, 0)


def test_any_order_of_changes_gives_what_rewriting_the_labels_would(tickets):
    names = list("甲乙丙丁戊己")
    rows = [{"id": name, "text": document("体育", name), "label": name} for name in names]
    tickets.add("a.jsonl", rows)
    rng = random.Random(15)
    # Today's label of each record, after each change that stands.
    history = [{name: name for name in names}]
    for _ in range(40):
        now = history[-1]
        present = sorted(set(now.values()) - {None})
        if len(history) > 1 and (len(present) < 3 or rng.random() < 0.3):
            tickets.call(classes.undo, None, "ann")
            history.pop()
        else:
            old = rng.sample(present, rng.choice([1, 1, 2]))
            new = rng.choice([None, *(name for name in [*names, "庚", "辛"] if name not in old)])
            if new:
                tickets.call(classes.move, old, new, "ann")
            else:
                tickets.call(classes.retire, old, "ann")
            history.append({key: new if name in old else name for key, name in now.items()})
        assert dict(tickets.sql("SELECT id, label FROM results")) == history[-1]


def test_a_change_that_makes_no_sense_is_refused_and_not_logged(tickets):
    tickets.add("a.jsonl", labelled("a", 6))
    command("classes", "rename", "体育", "运动")
    command("classes", "rename", "财经", "金融")
    command("classes", "rename", "运动", "文体")
    refused = {
        "no class named 体育": ["rename", "体育", "竞技"],
        "Did you mean 健康": ["retire", "健康类"],
        "named 健康 already": ["rename", "健康", " 健康"],
        "1 to 200 characters": ["rename", "健康", ""],
        "control character": ["rename", "健康", "医\x1f疗"],
        "with no class": ["retire", "健康", "金融", "文体"],
        "Undo change 3 first": ["undo", 1],
        "no change 9 to undo": ["undo", 9],
    }
    for message, arguments in refused.items():
        with pytest.raises(InputError, match=message):
            command("classes", *arguments)
    assert len(tickets.call(classes.log)) == 3
    command("classes", "undo", 2)
    assert labels(tickets, "a-0", "a-1") == ["文体", "财经"]


def test_a_rename_and_a_merge_give_the_scores_of_a_corpus_that_always_had_the_names(new_corpus):
    topics = ("体育", "财经", "健康", "旅游")
    new_names = {"财经": "金融", "体育": "休闲", "旅游": "休闲"}
    early = labelled("a", 120, topics, date="2026-02-01")
    # A few wrong labels keep the scores below 100%.
    early[:24] = [row | {"label": "健康"} for row in early[:24]]
    late = respelled(labelled("b", 120, topics, date="2026-02-20"), new_names)
    always, changed = new_corpus("always"), new_corpus("changed")
    always.add("all.jsonl", respelled(early, new_names) + late)
    always.retrain(key="only")
    changed.add("all.jsonl", early + late)
    changed.retrain(key="mixed")

    mixed = summary.of("changed", "mixed")
    assert {pair["stopped"]: pair["started"] for pair in mixed["look_alikes"]} == new_names
    for line in describe(mixed).splitlines():
        if "If they are one class" in line:
            command(*shlex.split(line.partition("textknn ")[2]))
    changed.retrain(key="renamed")
    renamed, expected = summary.of("changed", "renamed"), summary.of("always", "only")
    assert mixed["macro_f1"] < renamed["macro_f1"] == expected["macro_f1"] < 1
    assert (renamed["classes"], renamed["look_alikes"]) == (expected["classes"], [])
    assert renamed["promoted"]


def test_a_new_class_with_other_texts_is_no_look_alike(tickets):
    early = labelled("a", 60, ("体育", "财经"), date="2026-02-01")
    tickets.add("a.jsonl", early + labelled("b", 60, ("旅游", "财经"), date="2026-02-20"))
    day = tickets.value("SELECT max(day) FROM records")
    assert tickets.call(look_alikes.find, day) == []


def test_large_classes_are_sampled_in_full_from_a_part_of_their_records(tickets, monkeypatch):
    monkeypatch.setattr(look_alikes, "TEXTS_OF_A_CLASS", 5)
    sampled = []

    def likeness(groups):
        sampled.extend(map(len, groups))
        return np.ones((len(groups), len(groups)))

    monkeypatch.setattr(look_alikes, "likeness", likeness)
    early = labelled("a", 400, ("体育", "财经"), date="2026-02-01")
    tickets.add("a.jsonl", early + labelled("b", 14, ("旅游", "财经"), date="2026-02-20"))
    tickets.call(look_alikes.find, tickets.value("SELECT max(day) FROM records"))
    assert sampled == [5, 5, 5]
