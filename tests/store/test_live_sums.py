"""The stored sums behind live accuracy, against the view that compares record by record."""

import random

import pytest
from tests.fixtures.commands import command
from tests.fixtures.records import CLASSES, labelled, unlabelled

from textknn.store import live_accuracy

pytestmark = pytest.mark.postgres

OPEN = 24
COUNTS = "count(*), count(*) FILTER (WHERE answered), count(*) FILTER (WHERE correct)"


def assert_sums_agree(corpus):
    for with_corrections in (True, False):
        found = corpus.call(live_accuracy.breakdown, 365, with_corrections)
        chosen = f"WHERE {with_corrections} OR label_from = 'source' GROUP BY 1"
        for tallies, column in (
            (found.by_day, "day"),
            (found.by_class, "unnest(labels)"),
            (found.by_model, "model_version"),
        ):
            expected = corpus.sql(f"SELECT {column}, {COUNTS} FROM live_answers {chosen}")
            assert sorted(tuple(vars(each).values()) for each in tallies) == sorted(expected)
    days = [tuple(vars(day).values()) for day in corpus.call(live_accuracy.last_days, 365)]
    assert days == corpus.sql(
        f"SELECT day, label_from, {COUNTS} FROM live_answers GROUP BY 1, 2 ORDER BY 1, 2"
    )


def cells(label):
    """A label such as "a > b|a > c" as a file gives it, with a column for each level."""
    paths = [each.split(" > ") for each in label.split("|")]
    return dict(zip(("label", "below"), map("|".join, zip(*paths, strict=True)), strict=False))


@pytest.mark.parametrize("sets_of_levels", [False, True])
def test_the_sums_follow_every_kind_of_change(tickets, sets_of_levels):
    chance = random.Random(0)
    names = choices = CLASSES
    blank = {}
    if sets_of_levels:
        tickets.configure(label_column=["label", "below"], label_separator="|")
        names, blank = [f"民生 > {name}" for name in CLASSES], {"label": None, "below": None}
        choices = [*names, "民生", "|".join(names[:2])]
    opened = [
        row | blank | {"date": f"2026-02-0{chance.randint(2, 4)}"} for row in unlabelled("u", OPEN)
    ]

    def closed(rows):
        return [row | cells(chance.choice(choices)) for row in rows]

    training = labelled("a", date="2026-02-01")
    tickets.write("a.jsonl", [row | cells(names[CLASSES.index(row["label"])]) for row in training])
    tickets.add("open.jsonl", opened)
    tickets.retrain()
    tickets.classify()
    tickets.add("closed.jsonl", closed(opened[:16]), day=2)
    assert tickets.value("SELECT sum(records) FROM live_sums") == 16
    assert_sums_agree(tickets)
    tickets.add("again.jsonl", closed(opened[12:20]), day=3)
    for arguments in (
        ("review", "correct", "u-0", names[1]),
        ("review", "correct", "u-22", choices[-1]),
        ("classes", "merge", names[0], "--into", names[1]),
        ("review", "correct", "u-1", names[2]),
        ("classes", "undo"),
        ("classes", "retire", names[2]),
        ("review", "undo", "u-0"),
        ("files", "withdraw", "again.jsonl"),
        ("files", "accept", "again.jsonl"),
        ("erase", "u-3", "--yes"),
        ("files", "withdraw", "open.jsonl"),
    ):
        command(*arguments)
        assert_sums_agree(tickets)
    assert tickets.sql("TABLE live_sums") == tickets.sql("TABLE stale_days") == []


def test_records_without_ids_are_each_counted_with_the_answer_that_they_share(tickets):
    def without_ids(rows):
        return [{name: row[name] for name in row if name != "id"} for row in rows]

    tickets.write("a.jsonl", without_ids(labelled("a")))
    tickets.add("u.jsonl", without_ids(unlabelled("u", 3)))
    tickets.retrain()
    tickets.classify()
    for day, rows in enumerate([labelled("u", 3) * 2, labelled("u", 2), unlabelled("u", 3)], 2):
        tickets.add("u.jsonl", without_ids(rows), day=day)
        assert_sums_agree(tickets)
