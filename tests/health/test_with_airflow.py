"""`textknn status` and the Overview beside a real Airflow, under `textknn up`."""

import json
from contextlib import closing
from urllib.parse import quote

import psycopg2
import pytest
from tests.fixtures.corpus import export
from tests.fixtures.processes import until
from tests.fixtures.records import labelled
from tests.web.api_server import Client

from textknn.settings.site import dag_id

pytestmark = pytest.mark.slow

CORPUS = "watched"
INGEST, RETRAIN, CLASSIFY = (dag_id(CORPUS, kind) for kind in ("ingest", "retrain", "classify"))


@pytest.fixture(scope="module")
def source(site, tmp_path_factory):
    folder = export(tmp_path_factory.mktemp(CORPUS) / "a.jsonl", labelled("a"))
    site.add_corpus(CORPUS, source=folder, engine="local", discover=False)
    return folder


def status(site):
    """The corpus's state, once the Overview has been seen to say the same."""
    (state,) = json.loads(site.cli("status", "--corpus", CORPUS, "--json"))
    with Client.of(site.url, "admin", site.passwords["admin"]) as client:
        page = client.page(f"{CORPUS}/")
    messages = [cell.text() for cell in page.css("#attention .excerpt")]
    assert messages == [problem["message"] for problem in state["problems"]]
    results = [badge.text().lower() for badge in page.css("#runs .badge")]
    assert results == [run["status"] for run in state["runs"]]
    assert state["airflow_problem"] is None
    return state


def problems(site):
    return {problem["kind"]: problem["message"] for problem in status(site)["problems"]}


def test_a_run_that_could_not_record_its_end_is_shown_as_airflow_has_it(site, source):
    assert list(problems(site)) == ["no_data"]
    with closing(psycopg2.connect(site.database())) as blocker, blocker.cursor() as cursor:
        # The run waits in its `evaluate` task, which writes to this table.
        cursor.execute("LOCK textknn.metrics IN SHARE MODE")
        run = site.trigger(RETRAIN)
        started = f"SELECT 1 FROM runs WHERE key = '{run}'"
        until(lambda: site.sql(started), "the run's start", seconds=200, every=1)
        assert status(site)["runs"][0]["status"] == "running"
        url = f"/dags/{RETRAIN}/dagRuns/{quote(run)}"
        site.api.patch(url, json={"state": "failed"}).raise_for_status()
        # As on a full disk, where whatever a callback tries to record is lost.
        site.sql(f"UPDATE runs SET status = 'running', reason = NULL WHERE key = '{run}'")
        state = status(site)
    assert state["runs"][0]["status"] == "failed"
    assert [problem["kind"] for problem in state["problems"]] == ["retrain_failed"]


def test_a_failed_ingest_shows_with_its_reason_until_the_next_succeeds(site, source):
    aside = source.rename(source.with_name("aside"))
    assert site.wait(INGEST, site.trigger(INGEST)) == "failed"
    assert str(source) in problems(site)["ingest_failed"]
    aside.rename(source)
    assert site.wait(INGEST, site.trigger(INGEST)) == "success"
    assert "ingest_failed" not in problems(site)


def test_a_relabel_that_does_nothing_is_not_green(site, source):
    assert site.wait(CLASSIFY, site.trigger(CLASSIFY, {"relabel": True})) == "failed"
    assert "Nothing was relabelled" in problems(site)["classify_failed"]
