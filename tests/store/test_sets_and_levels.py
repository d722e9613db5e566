"""Sets of classes and paths in the views, in corrections and under changes of classes."""

import csv

import pytest
from tests.fixtures.commands import command
from tests.fixtures.records import CLASSES, document, labelled, unlabelled
from tests.fixtures.tagged import tagged

from textknn.cli.summary import describe
from textknn.errors import InputError
from textknn.labels import SET_SEPARATOR
from textknn.store import summary

pytestmark = pytest.mark.postgres

PATHS = {
    "体育": ("文体", "其他"),
    "旅游": ("文体", "旅游"),
    "财经": ("民生", "其他"),
    "健康": ("民生", "健康"),
}


def row(corpus, record, columns="labels"):
    (found,) = corpus.sql(f"SELECT {columns} FROM results WHERE id = '{record}'")
    return found if len(found) > 1 else found[0]


def test_sets_are_arrays_in_the_views_and_divided_by_a_bar_for_people(tickets, tmp_path):
    tickets.configure(explain=True)
    tickets.write("a.jsonl", tagged("a", 180))
    tickets.add("u.jsonl", [each | {"label": []} for each in tagged("u", 6)])
    tickets.retrain(key="night")
    tickets.classify()
    assert "micro-F1 100.00%" in describe(summary.of("tickets", "night"))
    assert row(tickets, "a-3", "label, labels, confidences") == ("体育", ["体育", "财经"], [1, 1])
    best, confidence, classes, confidences = row(
        tickets, "u-3", "label, confidence, labels, confidences"
    )
    assert (set(classes), best, confidence) == ({"体育", "财经"}, classes[0], confidences[0])
    assert confidences == sorted(confidences, reverse=True)
    assert set(tickets.sql("SELECT label, texts, share FROM class_drift")) == {
        (name, 3, 0.5) for name in CLASSES
    }

    command("classes", "retire", best)
    assert row(tickets, "u-3", "label, confidence, confidences") == (
        classes[1],
        confidences[1],
        confidences[1:],
    )
    command("classes", "undo")
    command("classes", "merge", "体育", "财经", "--into", "产业")
    assert [row(tickets, record) for record in ("a-3", "a-4")] == [["产业"], ["产业", "健康"]]
    assert row(tickets, "u-3", "labels, confidences") == (["产业"], [confidence])
    command("classes", "undo")

    sheet = tmp_path / "queue.csv"
    command("review", "export", "--out", sheet)
    exported = sheet.read_text("utf-8-sig")
    lines = [line for line in csv.DictReader(exported.splitlines()) if line["id"] == "u-3"]
    assert lines[0]["label"] == " | ".join(classes)
    sheet.write_text(f"key,correct_label\n{lines[0]['key']},{lines[0]['label']}\n", "utf-8")
    command("review", "import", sheet)
    assert (
        command("review", "correct", "u-4", "财经｜体育 | 健康")
        == "u-4 is now 体育 | 健康 | 财经.\n"
    )
    with pytest.raises(InputError, match="Divide a text's classes by"):
        command("review", "correct", "u-5", "财经,健康")
    assert tickets.sql("SELECT id, correct FROM live_answers ORDER BY id") == [
        ("u-3", True),
        ("u-4", False),
    ]
    for view in ("results", "class_drift", "live_accuracy", "live_answers"):
        shown = str(tickets.sql(f"SELECT * FROM {view}"))
        assert repr(SET_SEPARATOR).strip("'") not in shown, view
    assert SET_SEPARATOR not in exported + command("classes")


def test_the_classes_below_a_level_follow_it(tickets):
    def with_levels(rows):
        paths = (PATHS.get(each.pop("label", None), (None, None)) for each in rows)
        return [
            each | {"top": top, "leaf": leaf} for each, (top, leaf) in zip(rows, paths, strict=True)
        ]

    tickets.configure(label_column=["top", "leaf"])
    tickets.write("a.jsonl", with_levels(labelled("a", 120, tuple(PATHS))))
    tickets.add("u.jsonl", with_levels(unlabelled("u", 4, classes=tuple(PATHS))))
    tickets.retrain(key="night")
    tickets.classify()
    assert "Level 2      accuracy 100.00%" in describe(summary.of("tickets", "night"))

    command("classes", "rename", "文体", "休闲")
    command("classes", "rename", "民生>其他", "经济 > 财经")
    later = {"id": "later", "text": document("旅游", 1), "top": "文体", "leaf": "露营"}
    tickets.add("b.jsonl", [later, *with_levels(unlabelled("v", 4, classes=tuple(PATHS)))], day=2)
    tickets.classify()
    results = tickets.results()
    expected = ["休闲 > 其他", "休闲 > 旅游", "经济 > 财经", "民生 > 健康"]
    for prefix in "auv":
        assert [results[f"{prefix}-{number}"][0] for number in range(4)] == expected
    assert results["later"][0] == "休闲 > 露营"
    with pytest.raises(InputError, match="cannot move below itself"):
        command("classes", "rename", "休闲", "休闲 > 全部")

    command("review", "correct", "u-0", "休闲")
    command("review", "correct", "u-1", "休闲>露营")
    assert tickets.sql("SELECT correct FROM live_answers ORDER BY id") == [(True,), (False,)]
    command("classes", "undo", 1)
    assert row(tickets, "u-1", "label, predicted") == ("文体 > 露营", "文体 > 旅游")
