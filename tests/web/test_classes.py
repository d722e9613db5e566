from collections import Counter

import pytest
from tests.fixtures.records import labelled
from tests.web.reading import click_twice, form_of, said, send, texts

pytestmark = [pytest.mark.postgres, pytest.mark.airflow]


def sizes(corpus):
    return Counter(label for label, _ in corpus.results().values())


def form(users, button="Retire"):
    return form_of(users.editor.page("visited/classes"), button)


def test_classes_are_renamed_merged_and_retired_and_each_change_undone(users, visited):
    visited.add("a.jsonl", labelled("a", 40, classes=("体育", "财经", "健康", "旅游")))
    steps = [
        ("move", ["体育"], "<运动>", "Change 1: renamed 体育 to <运动>."),
        ("move", ["财经", "健康"], "财经", "Change 2: merged 健康 into 财经."),
        ("retire", ["旅游"], "", "Change 3: retired 旅游."),
    ]
    for action, ticked, name, notice in steps:
        fields = {"action": action, "class": ticked, "name": name}
        assert click_twice(users.editor, form(users), **fields) == [notice, notice]
    assert sizes(visited) == {"<运动>": 10, "财经": 20, None: 10}
    page = users.viewer.page("visited/classes")
    assert texts(page, "#classes label") == ["<运动>", "财经"]
    assert texts(page, "#classes a") == ["10", "20"]
    assert texts(page, "#log td.soft") == ["editor"] * 3

    for number in (3, 2, 1):
        for notice in click_twice(users.editor, form(users, "Undo")):
            assert notice.startswith(f"Undid change {number}, which ")
    assert sizes(visited) == {"体育": 10, "财经": 10, "健康": 10, "旅游": 10}


def test_a_form_from_before_another_change_is_refused(users, visited):
    visited.add("a.jsonl", labelled("a", 9))
    stale = form(users)
    send(users.editor, stale, action="move", name="运动", **{"class": "体育"})
    for fields in ({"class": "财经", "name": "金融"}, {"class": "体育", "name": "竞技"}):
        assert send(users.editor, stale, action="move", **fields).status_code == 409
    assert said(send(users.editor, form(users), action="retire")) == "Tick at least one class."
    assert sizes(visited) == {"运动": 3, "财经": 3, "健康": 3}


def test_a_level_above_others_can_be_renamed(users, visited):
    visited.configure(label_column=["area", "label"])
    visited.add("a.jsonl", labelled("a", 4, ("健康", "旅游"), area="民生"))
    listed = texts(users.viewer.page("visited/classes"), "#classes label")
    assert listed == ["民生", "民生 > 健康", "民生 > 旅游"]
    send(users.editor, form(users), action="move", name="生活", **{"class": "民生"})
    assert sizes(visited) == {"生活 > 健康": 2, "生活 > 旅游": 2}


def test_a_class_that_the_source_renamed_is_pointed_out_and_merged(users, visited):
    later = labelled("b", date="2026-02-02")
    renamed = [row | {"label": row["label"].replace("体育", "运动")} for row in later]
    visited.add("a.jsonl", labelled("a", date="2026-02-01") + renamed)
    (hint,) = texts(users.viewer.page("visited/classes"), "#look-alikes .excerpt")
    assert hint.startswith("体育 stopped arriving around 2026-02-02, as 运动 started")
    click_twice(users.editor, form(users, "Merge them"), action="move")
    assert sizes(visited) == {"运动": 60, "财经": 60, "健康": 60}
    assert not users.viewer.page("visited/classes").css("#look-alikes")
