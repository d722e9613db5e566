"""The DAGs under a real scheduler."""

import json
import random
import socket
from datetime import UTC, datetime, timedelta
from urllib.parse import quote
from zoneinfo import ZoneInfo

import psutil
import pytest
from tests.fixtures.corpus import export
from tests.fixtures.processes import until
from tests.fixtures.site import Site

from textknn.installation.private import locked, private_folder

pytestmark = pytest.mark.slow


def test_everything_listens_on_loopback_behind_a_login(site):
    supervisor = psutil.Process(json.loads((site.home / "airflow/up.json").read_text())["pid"])
    addresses = {
        connection.laddr.ip
        for process in supervisor.children()
        for connection in process.net_connections()
        if connection.status == psutil.CONN_LISTEN
    }
    assert addresses == {"127.0.0.1"}
    assert site.api.get("/dags", headers={"Authorization": ""}).status_code == 401
    assert site.url in site.cli("up")


def test_a_taken_port_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as other:
        done = Site(tmp_path).attempt("up", "--port", port := other.getsockname()[1])
    assert done.returncode == 2 and f"Port {port} is taken" in done.stderr


@pytest.fixture(scope="module")
def nightly(site, demo_rows, tmp_path_factory):
    """A corpus's source. `textknn run` made its champion while Spark's only driver was taken."""
    waiting = {"id": "waiting", "text": demo_rows[5]["text"][4:], "label": None}
    source = export(tmp_path_factory.mktemp("nightly") / "first.jsonl", [*demo_rows[3:], waiting])
    site.configure("nightly", source=source, engine="local")
    with locked(private_folder(site.home / "drivers" / socket.gethostname()) / "0.lock"):
        answering = ("--explain", "--min-confidence", 0.05)
        printed = site.cli("run", source, "--corpus", "nightly", "--json", *answering)
        site.answered_by_run = site.sql("""
            SELECT label, explanation IS NOT NULL FROM predictions
            WHERE corpus_id = (SELECT id FROM corpora WHERE name = 'nightly')""")
    assert json.loads(printed)["promoted"] and json.loads(printed)["report"]
    return source


def test_run_returns_with_the_answers_and_a_local_corpus_needs_no_driver(site, nightly, demo_rows):
    assert site.answered_by_run == [(demo_rows[5]["label"], True)]
    assert "min_confidence = 0.05" in (site.home / "corpora/nightly.toml").read_text()


def last_run(site):
    return site.sql("""
        SELECT r.id, training + held_out, method, outcome FROM runs r
        JOIN corpora c ON c.id = r.corpus_id LEFT JOIN decisions d ON d.run_id = r.id
        WHERE c.name = 'nightly' ORDER BY r.id DESC LIMIT 1""")[0]


def champion(site):
    return site.sql("SELECT run_id FROM champions WHERE corpus = 'nightly'")[0][0]


def test_a_misspelled_parameter_fails_at_once_and_raises_the_alert(site, nightly):
    dag = "textknn_nightly_retrain"
    run = site.trigger(dag, {"methd": "knn"})
    assert site.wait(dag, run) == "failed"
    assert site.tasks(dag, run)["ingest"]["try_number"] == 1
    assert "No such parameter: methd" in site.task_log(dag, run, "ingest")
    (alert,) = until(lambda: site.alerts(dag), "the alert")
    assert alert["task"] == "ingest" and "methd" in alert["cause"]
    ((status, reason),) = site.sql(f"SELECT status, reason FROM runs WHERE key = '{run}'")
    assert status == "failed" and "methd" in reason
    assert not site.api.post(
        f"/dags/{dag}/dagRuns", json={"conf": {"k": 0}, "logical_date": None}
    ).is_success


def test_a_future_logical_date_blocks_nothing(site, nightly):
    next_year = (datetime.now(UTC) + timedelta(days=365)).isoformat()
    for dag in ("textknn_nightly_retrain", "textknn_nightly_ingest"):
        run = site.trigger(dag, logical_date=next_year)
        assert site.wait(dag, run) == "success"
        assert "was in the future" in site.run(dag, run)["note"]
    today = datetime.now(ZoneInfo("Asia/Shanghai")).date()
    assert not site.sql(f"SELECT day FROM runs WHERE day > '{today}'")


def test_status_is_told_of_a_run_that_was_marked_failed(site, nightly):
    dag = "textknn_nightly_ingest"
    tomorrow = (datetime.now(UTC) + timedelta(days=1)).isoformat()
    later = {"logical_date": None, "run_after": tomorrow, "dag_run_id": "by_hand:1+1"}
    site.api.post(f"/dags/{dag}/dagRuns", json=later).raise_for_status()
    runs = [(dag, "by_hand:1+1"), (dag, "never"), ("textknn_absent_ingest", "never")]
    assert site.ask(runs).state(*runs[0]) == "queued"

    site.api.patch(f"/dags/{dag}/dagRuns/by_hand:1+1", json={"state": "failed"}).raise_for_status()
    answer = site.ask(runs, [dag, "textknn_absent_ingest"])
    assert answer.problem is None
    assert [answer.state(*run) for run in runs] == ["failed", "missing", "missing"]
    assert [(run.run_id, run.state) for run in answer.latest.values()] == [(runs[0][1], "failed")]


def test_a_run_whose_task_could_not_report_its_failure_is_recorded_as_failed(site, nightly):
    dag = "textknn_nightly_ingest"
    site.api.patch(f"/dags/{dag}", json={"is_paused": True}).raise_for_status()
    run = site.trigger(dag)
    task = f"/dags/{dag}/dagRuns/{quote(run)}/taskInstances/ingest"
    site.api.patch(task, json={"new_state": "failed"}).raise_for_status()
    site.api.patch(f"/dags/{dag}", json={"is_paused": False}).raise_for_status()
    assert site.wait(dag, run) == "failed"
    recorded = f"SELECT kind FROM outcomes WHERE failed_key = '{run}'"
    assert until(lambda: site.sql(recorded), "the DAG's callback") == [("ingest",)]


def test_a_held_file_raises_one_alert_and_fails_no_task(site, nightly):
    dag = "textknn_nightly_ingest"
    (nightly / "staff.csv").write_text("姓名,部门\n张三,供水科\n", "utf-8")
    for _ in range(2):
        assert site.wait(dag, site.trigger(dag)) == "success"
    (nightly / "staff.csv").unlink()
    assert sum("staff.csv: " in alert["cause"] for alert in site.alerts(dag)) == 1


def test_run_ends_when_its_corpus_is_removed(site, nightly):
    site.add_corpus("removed", source=nightly, engine="local")
    with site.start("run", nightly, "--corpus", "removed") as run:
        assert any("Reading the source" in line for line in run.stderr)
        site.cli("corpus", "remove", "removed")
        assert "removed was removed" in run.stderr.read()
    assert run.returncode == 2 and not (site.home / "corpora/removed.toml").exists()
    assert site.ask(dags=["textknn_removed_retrain"]).latest["textknn_removed_retrain"].ended


def test_an_encoder_is_tried_from_the_form(site, nightly, tiny_encoder):
    dag = "textknn_nightly_retrain"
    run = site.trigger(dag, {"encoder": str(tiny_encoder), "promote": False})
    assert site.wait(dag, run) == "success"
    assert f"Texts to encode with {tiny_encoder}" in site.task_log(dag, run, "build")
    (model,) = site.home.glob(f"lake/**/runs/{last_run(site)[0]}/build-*/model.json")
    assert str(tiny_encoder) in model.read_text()
    assert list(site.home.glob("lake/v1/nightly-*/vectors/*/*.parquet"))


def test_a_trial_sees_late_and_undated_records_and_clearing_it_doubles_nothing(
    site, nightly, demo_rows
):
    yesterday = datetime.now(ZoneInfo("Asia/Shanghai")).date() - timedelta(days=1)
    dates = [str(yesterday), str(yesterday - timedelta(days=365)), None]
    export(nightly / "late.jsonl", [{**demo_rows[n], "date": dates[n]} for n in range(3)])
    before, dag = champion(site), "textknn_nightly_retrain"
    run = site.trigger(dag, {"method": "knn", "promote": False, "max_features": "5,000"})
    assert site.wait(dag, run) == "success"
    assert last_run(site)[1:] == (len(demo_rows), "knn", "trial")
    assert champion(site) == before
    used = f"SELECT settings -> 'max_features' FROM runs WHERE key = '{run}'"
    assert site.sql(used) == [(5000,)]

    def stored():
        corpus = "(SELECT id FROM corpora WHERE name = 'nightly')"
        return last_run(site), site.sql(f"""
            SELECT (SELECT count(*) FROM records WHERE corpus_id = {corpus}), count(*)
            FROM held_out_predictions p JOIN runs r ON r.id = p.run_id
            WHERE r.corpus_id = {corpus}""")

    once = stored()
    site.api.post(f"/dags/{dag}/dagRuns/{run}/clear", json={"dry_run": False}).raise_for_status()
    assert site.wait(dag, run) == "success"
    assert site.tasks(dag, run)["promote"]["try_number"] == 2
    assert stored() == once
    assert len(list(site.home.glob(f"lake/**/runs/{last_run(site)[0]}/build-*"))) == 1


def test_new_records_are_classified_through_assets(site, nightly, demo_rows):
    ((began,),) = site.sql("SELECT now()")
    export(nightly / "inbox.jsonl", [{"id": "ticket", "text": demo_rows[9]["text"][4:]}])
    dag = "textknn_nightly_ingest"
    assert site.wait(dag, site.trigger(dag)) == "success"
    events = f"""
        SELECT e.extra FROM asset_event e JOIN asset a ON a.id = e.asset_id
        WHERE a.name = 'textknn/nightly/predictions' AND e.timestamp > '{began}'"""
    ((batch,),) = until(lambda: site.sql(events, "airflow"), "the predictions asset", every=1)
    assert (batch["texts"], batch["model_version"]) == (1, champion(site))
    answer = site.sql("SELECT label FROM results WHERE corpus = 'nightly' AND id = 'ticket'")
    assert answer == [(demo_rows[9]["label"],)]


def test_an_export_with_scrambled_labels_leaves_the_champion(site, nightly, demo_rows):
    labels = random.Random(2).sample([row["label"] for row in demo_rows], len(demo_rows))
    scrambled = [{**row, "label": label} for row, label in zip(demo_rows, labels, strict=True)]
    export(nightly / "first.jsonl", scrambled[3:])
    before = champion(site)
    dag = "textknn_nightly_retrain"
    assert site.wait(dag, site.trigger(dag)) == "success"
    assert last_run(site)[3] == "collapsed" and champion(site) == before
