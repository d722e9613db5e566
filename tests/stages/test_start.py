import pytest
from tests.fixtures.records import labelled, unlabelled

from textknn.cli.summary import describe
from textknn.errors import InputError, Skip
from textknn.stages import failure, start
from textknn.store import summary, words

pytestmark = pytest.mark.postgres


def test_tonight_sees_yesterdays_last_years_and_undated_documents_but_not_tomorrows(tickets):
    tickets.add("first.jsonl", labelled("first"), day=9)
    tickets.write("yesterday.jsonl", labelled("yesterday", 1, date="2026-03-09"))
    tickets.write("late.jsonl", labelled("late", 1, date="2025-01-05"))
    tickets.write("tomorrow.jsonl", labelled("tomorrow", 1, date="2026-03-11"))
    tickets.add("undated.jsonl", labelled("undated", 1), day=10)

    def seen(day):
        return {record.split("-")[0] for record in tickets.members(tickets.start(day))}

    assert seen(10) == {"first", "yesterday", "late", "undated"}
    assert seen(2) == {"first", "late"}


def test_a_run_is_filed_under_the_local_day(tickets):
    tickets.add("a.jsonl", labelled("a"))
    start.run("tickets", "shanghai", "2026-03-01T18:00:00+00:00")
    tickets.configure(time_zone="UTC")
    start.run("tickets", "greenwich", "2026-03-01T18:00:00+00:00")
    days = tickets.sql("SELECT key, day::text FROM runs ORDER BY id")
    assert days == [("shanghai", "2026-03-02"), ("greenwich", "2026-03-01")]


def test_a_trigger_needs_no_date_and_a_misspelled_parameter_is_named(tickets):
    tickets.add("a.jsonl", labelled("a"))
    assert len(tickets.members(start.run("tickets", "manual"))) == 90
    with pytest.raises(InputError, match="metod"):
        start.run("tickets", "slip", overrides={"metod": "knn"})


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        (labelled("a", 4), "too few"),
        (unlabelled("a", 30), "too few"),
        (labelled("a", 30, classes=["体育"]), "only one class"),
    ],
)
def test_a_run_with_nothing_to_learn_is_skipped(tickets, rows, reason):
    tickets.add("a.jsonl", rows)
    with pytest.raises(Skip, match=reason):
        tickets.start(key="night")
    assert reason in describe(summary.of("tickets", "night"))


def test_a_night_is_skipped_until_something_that_a_model_depends_on_changes(tickets):
    tickets.add("a.jsonl", labelled("a"))
    first = tickets.retrain(day=1)
    tickets.add("again.jsonl", labelled("a"), day=2)
    tickets.configure(keep_versions=3)
    for _ in range(2):
        with pytest.raises(Skip, match=f"nothing has changed since run {first}"):
            tickets.start(day=2, key="second")
    assert tickets.value("SELECT count(*) FROM runs") == 2
    skipped = summary.of("tickets", "second")
    assert (skipped["promoted"], skipped["documents"], skipped["accuracy"]) == (False, 90, 1)

    assert tickets.start(day=2, force=True)
    assert tickets.start(day=2, method="knn")
    tickets.call(words.decide, {"常峙节": None}, "added", "ann")
    assert tickets.start(day=2)


def test_a_failure_before_the_run_began_shows_until_the_run_is_cleared(tickets):
    failure.record("tickets", "retrain", "night", "no data has arrived")
    assert "failed, no data has arrived" in describe(summary.of("tickets", "night"))
    tickets.add("a.jsonl", labelled("a"))
    tickets.start(key="night")
    assert tickets.sql("SELECT status FROM runs") == [("running",)]


def test_duplicates_and_reposts_stay_on_one_side(tickets):
    rows = [
        {**row, "text": row["text"] + other["text"]}
        for row, other in zip(labelled("a"), labelled("b"), strict=True)
    ]
    copies = [{**row, "id": f"copy {row['id']}"} for row in rows]
    reposts = [{**row, "id": f"repost {row['id']}", "text": row["text"] + "转载"} for row in rows]
    tickets.add("a.jsonl", rows + copies + reposts)
    run_id = tickets.start()
    training, held_out = (
        {record.split()[-1] for record in tickets.members(run_id, role)}
        for role in ("training", "held_out")
    )
    assert len(tickets.members(run_id)) == 180
    assert held_out
    assert not training & held_out
