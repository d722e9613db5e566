"""`textknn status` and the run's summary, from Postgres alone. No Airflow is set up here."""

import json
import shlex

import pytest
from click.testing import CliRunner
from tests.fixtures.records import labelled, scrambled, unlabelled

from textknn.cli import textknn
from textknn.cli.summary import describe
from textknn.errors import InputError, Skip
from textknn.knn.saved import load_model
from textknn.settings.corpus import corpus_file
from textknn.stages import failure
from textknn.store import files, summary

pytestmark = pytest.mark.postgres

MISFIT = [{"编号": f"x{number}", "备注": 1} for number in range(3)]


def cli(*arguments):
    return CliRunner().invoke(textknn, arguments, catch_exceptions=False).stdout


def state():
    (only,) = json.loads(cli("status", "--json"))
    return only


def problems():
    return {problem["kind"]: problem["message"] for problem in state()["problems"]}


@pytest.fixture
def trained(tickets):
    tickets.add("a.jsonl", labelled("a", 150) + unlabelled("u"))
    tickets.retrain()
    return tickets


def test_a_corpus_with_no_data_a_broken_file_or_none_is_not_shown_as_healthy(tickets):
    assert str(tickets.source) in problems()["no_data"]
    tickets.add("a.jsonl", labelled("a"))
    assert problems() == {}
    corpus_file("tickets").write_text("source = ")
    assert list(problems()) == ["broken"]
    assert f"Broken file: {corpus_file('tickets')}" in cli("status")
    corpus_file("tickets").unlink()
    assert problems() == {"removed": state()["problem"]}
    assert "Removed: " in cli("status")


def test_a_failed_ingest_shows_until_a_later_one_succeeds_even_with_nothing_new(trained):
    failure.record("tickets", "ingest", "noon", "ingest failed: the source is gone\n\tat Java")
    failure.record("tickets", "ingest", "noon", "the run failed")
    assert "  Ingest failed: the source is gone\n  Champion" in cli("status")
    trained.ingest()
    assert problems() == {}


def test_an_ingest_that_misses_its_export_does_not_end_the_failure(trained):
    trained.configure(expect_data_hours=1)
    trained.sql("UPDATE ingests SET arrived_at = '2026-01-01'")
    failure.record("tickets", "ingest", "noon", "no data has arrived")
    with pytest.raises(InputError, match="No data has arrived"):
        trained.ingest()
    assert list(problems()) == ["ingest_failed"]


def test_a_failed_classification_shows_until_a_later_one_succeeds_or_has_nothing_to_do(trained):
    failure.record("tickets", "classify", "first", "the lake is away")
    assert problems() == {"classify_failed": "the lake is away"}
    trained.classify()
    assert problems() == {}
    failure.record("tickets", "classify", "second", "it was killed")
    assert problems() == {"classify_failed": "it was killed"}
    with pytest.raises(Skip):
        trained.classify()
    assert problems() == {}


def test_a_task_that_fails_after_the_gate_fails_the_run_and_leaves_its_outcome(trained):
    run_id = trained.retrain(day=2, key="night", force=True)
    failure.record("tickets", "retrain", "night", "prune failed: the lake is away")
    last = state()["runs"][0]
    assert (last["status"], last["outcome"], state()["champion"]) == ("failed", "promoted", run_id)
    assert "prune failed: the lake is away" in problems()["retrain_failed"]
    trained.retrain(day=3, force=True)
    assert problems() == {}


@pytest.mark.parametrize("kind", ["ingest", "retrain", "classify"])
def test_a_failure_is_recorded_under_a_broken_file_and_not_after_a_purge(tickets, kind):
    corpus_file("tickets").write_text("source = ")
    failure.record("tickets", kind, "night", "a bad \0 byte in \udcff.csv")
    assert list(problems()) == ["broken", f"{kind}_failed"]
    cli("corpus", "remove", "tickets", "--purge", "--yes")
    failure.record("tickets", kind, "later", "its corpus is gone")
    assert tickets.value("SELECT count(*) FROM corpora") == 0


def test_with_no_airflow_to_ask_an_unfinished_run_is_not_called_running(trained):
    trained.start(day=2, force=True)
    assert state()["runs"][0]["status"] == "unknown"
    assert state()["airflow_problem"] in cli("status")


def test_a_run_that_died_without_a_word_stops_holding_compaction_up(trained):
    dead = trained.start(day=2, force=True)
    for number in range(24):
        trained.add(f"{number}.jsonl", labelled(f"b{number}", 3), day=2)

    def text_folders_after_a_run():
        trained.retrain(day=3, force=True)
        return len(list(trained.lake.glob("v1/*/texts/*")))

    assert text_folders_after_a_run() == 25
    trained.sql(f"UPDATE stages SET finished_at = now() - interval '1 day' WHERE run_id = {dead}")
    assert text_folders_after_a_run() == 1
    assert trained.value(f"SELECT status FROM runs WHERE id = {dead}") == "failed"


def let_days_pass(corpus, days):
    for table, column in (
        ("runs", "started_at"),
        ("ingests", "arrived_at"),
        ("corrections", "corrected_at"),
    ):
        corpus.sql(f"UPDATE {table} SET {column} = {column} - interval '{24 * days} hours'")


def test_a_model_is_stale_once_new_labels_have_waited_through_three_retrainings(trained):
    trained.add("again.jsonl", labelled("a", 150) + unlabelled("v"), day=2)
    let_days_pass(trained, 100)
    assert problems() == {}

    trained.add("b.jsonl", scrambled(labelled("b", 150)), day=2)
    assert trained.decision(trained.retrain(day=2))[0] == "collapsed"
    let_days_pass(trained, 2)
    assert problems() == {}
    let_days_pass(trained, 1)
    assert "3 or more scheduled retrainings" in problems()["stale"]

    trained.add("b.jsonl", labelled("b", 150), day=3)
    trained.retrain(day=3)
    let_days_pass(trained, 100)
    assert problems() == {}


def test_labels_that_no_run_can_see_yet_do_not_make_a_model_stale(trained):
    trained.add("b.jsonl", labelled("b", date="2026-03-30"), day=2)
    let_days_pass(trained, 5)
    with pytest.raises(Skip):
        trained.start(day=7)
    assert problems() == {}


def test_without_a_schedule_a_correction_may_wait_a_week(trained):
    trained.configure(schedule="none")
    cli("review", "correct", "a-0", "财经")
    let_days_pass(trained, 6)
    assert problems() == {}
    let_days_pass(trained, 1)
    assert list(problems()) == ["stale"]


@pytest.mark.parametrize("name", ["十二月.jsonl", "-it's $HOME; b.jsonl"])
def test_a_held_file_is_named_with_its_reason_and_a_command_that_accepts_it(trained, name):
    renumbered = [{**row, "id": f"a-{n}"} for n, row in enumerate(labelled("december"))]
    trained.add(name, renumbered, day=2)
    with pytest.raises(Skip, match="nothing has changed"):
        trained.start(day=2, key="night")
    (held,) = state()["held_files"]
    result = summary.of("tickets", "night")
    assert result["held"] == [{"file": name, "reason": held["reason"]}]
    assert (result["documents"], state()["held"]) == (150, False)
    for text in (describe(result), cli("status")):
        assert f"{name}: {held['reason']}" in text
        assert held["command"] in text

    cli(*shlex.split(held["command"])[1:])
    assert state()["held_files"] == []
    assert trained.value(f"SELECT count(*) FROM live_records WHERE file = $q${name}$q$") == 90


def test_a_run_with_too_few_texts_names_the_files_that_are_held(tickets):
    tickets.add("a.jsonl", labelled("a", 4))
    tickets.add("b.jsonl", MISFIT)
    with pytest.raises(Skip, match=r"too few .* b\.jsonl is held: .*textknn files accept"):
        tickets.start()


def test_the_summary_tells_a_late_label_from_a_changed_text(trained):
    edited = [{**row, "text": row["text"] + "急"} for row in labelled("a", 2)]
    trained.add("b.jsonl", labelled("u", 5) + edited, day=2)
    trained.retrain(day=2, key="night")
    result = summary.of("tickets", "night")
    assert (result["ingest"]["labelled"], result["ingest"]["changed"]) == (5, 2)
    assert "  Records      2 with another text, 5 newly labelled\n" in describe(result)


def test_the_summary_and_status_show_what_applied(trained):
    trained.retrain(day=2, key="trial", promote=False, method="knn", discover=False)
    result = summary.of("tickets", "trial")
    applied = 'promote off, force off, method = "knn"'
    assert (result["promote"], result["force"]) == (False, False)
    assert result["overrides"] == {"method": "knn"}
    assert f"  Applied      {applied}\n" in describe(result)
    assert [run["applied"] for run in state()["runs"]] == [applied, "promote on, force off"]


def test_a_model_stores_the_corpuss_recipe(trained):
    (folder,) = trained.lake.glob("v1/*/runs/*/build-*")
    recipe = trained.call(files.recipe)
    assert recipe
    assert load_model(folder).recipe == recipe
