"""`textknn run`, with real Airflow tasks, Spark and Postgres."""

import json
import stat
from pathlib import Path

import httpx
import psutil
import pyarrow.parquet as pq
import pytest
from tests.fixtures.corpus import export
from tests.fixtures.processes import until
from tests.fixtures.site import RECORD_ALERTS, Site

from textknn.cli.corpora import corpus
from textknn.installation.postgres import PrivatePostgres
from textknn.installation.private import free_port, is_listening
from textknn.installation.processes import is_alive
from textknn.settings.site import dag_id

pytestmark = [pytest.mark.airflow, pytest.mark.spark, pytest.mark.postgres]


def processes_of(site):
    """What is alive with the site's home in its environment."""
    found = psutil.process_iter(["environ"])
    ours = (p for p in found if (p.info["environ"] or {}).get("TEXTKNN_HOME") == str(site.home))
    return list(filter(is_alive, ours))


@pytest.fixture(scope="module")
def first(tmp_path_factory, demo_rows):
    """A site after its first run, with Postgres started again for the tests to look."""
    folder = tmp_path_factory.mktemp("run")
    events = tmp_path_factory.mktemp("events")
    logging = {"enabled": "true", "compress": "false", "dir": str(events)}
    spark_conf = json.dumps({f"spark.eventLog.{name}": value for name, value in logging.items()})
    site = Site(folder / "home 主目录", TEXTKNN_SPARK_CONF=spark_conf, **RECORD_ALERTS)
    unlabelled = {"id": "new", "text": demo_rows[0]["text"][5:], "label": None}
    site.source = export(folder / "source/all.jsonl", [*demo_rows, unlabelled])
    printed = site.cli("run", site.source, "--corpus", "新闻", "--json", "--settle-seconds", 0)
    site.summary = json.loads(printed)
    logs = [file.read_text("utf-8") for file in events.rglob("events_*")]
    site.spark_jobs = sum(log.count("SparkListenerJobEnd") for log in logs)
    server = PrivatePostgres(site.home / "postgres")
    site.left_postgres_running = server.is_running()
    until(lambda: not processes_of(site), "Spark's workers to follow their JVM", seconds=30)
    server.hold()
    yield site
    server.release()


def test_the_printed_metrics_are_those_of_the_stored_predictions(first, demo_rows):
    ((accuracy, macro_f1),) = first.sql("""
        WITH p AS (SELECT label, predicted FROM held_out_predictions WHERE run_id = 1),
        classes AS (
            SELECT count(*) AS support, count(*) FILTER (WHERE predicted = label) AS hits,
                (SELECT count(*) FROM p q WHERE q.predicted = p.label) AS claims
            FROM p GROUP BY label
        )
        SELECT (sum(hits) / sum(support))::float8, avg(2.0 * hits / (support + claims))::float8
        FROM classes""")
    assert first.summary["accuracy"] == pytest.approx(accuracy) and accuracy > 0.7
    assert first.summary["macro_f1"] == pytest.approx(macro_f1)
    assert first.summary["promoted"] and first.summary["documents"] == len(demo_rows)
    assert "<html" in Path(first.summary["report"]).read_text("utf-8")


def test_a_word_that_jieba_splits_is_discovered_and_counted_whole_on_spark(first):
    import jieba

    words = [word for (word,) in first.sql("SELECT word FROM live_dictionary ORDER BY count DESC")]
    assert len(words) == first.summary["dictionary_words"]
    # Of three characters or more, so that it cannot be there as a pair of characters.
    word = next(word for word in words if len(word) > 2 and len(jieba.lcut(word)) > 1)
    (matrix,) = first.home.glob("lake/**/runs/1/matrix-*")
    # One job only warms Spark up.
    assert first.spark_jobs > 1
    assert any(word in terms for terms in pq.read_table(matrix)["terms"].to_pylist())


def test_airflow_ran_the_tasks_and_the_unlabelled_record_got_its_answer(first, demo_rows):
    others = "SELECT task_id, state FROM task_instance WHERE state IS DISTINCT FROM 'success'"
    # All records came on one day, so no word can have risen.
    assert first.sql(others, "airflow") == [("trends", "skipped")]
    answer = first.sql("SELECT label, labelled_by FROM results WHERE id = 'new'")
    assert answer == [(demo_rows[0]["label"], "model")]


def test_nothing_is_left_running_and_secrets_are_the_owners(first):
    assert not first.left_postgres_running and not processes_of(first)
    secrets = [*first.home.glob("airflow/*.key"), first.home / "airflow/passwords.json"]
    assert len(secrets) == 4
    for path in (first.home, *secrets):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0


def test_a_second_run_on_the_same_data_is_skipped(first):
    printed = first.cli("run", first.source, "--corpus", "新闻", "--engine", "local")
    assert "nothing has changed" in printed and "Web UI" in printed


def test_a_held_file_raises_the_alert_and_fails_nothing(first, demo_rows):
    misfit = first.source / "staff.csv"
    misfit.write_text("姓名,部门\n张三,供水科\n", "utf-8")
    summary = json.loads(first.cli("run", first.source, "--corpus", "新闻", "--json"))
    misfit.unlink()
    assert summary["documents"] == len(demo_rows)
    (alert,) = first.alerts(dag_id("新闻", "retrain"))
    assert alert["task"] == "ingest" and "staff.csv: " in alert["cause"]


def test_bad_input_exits_with_two_and_leaves_the_corpus_as_it_was(first, tmp_path):
    before = (first.home / "corpora/新闻.toml").read_text()
    missing = tmp_path / "missing.txt"
    for arguments in ([missing], [first.source, "--stop-words", missing]):
        done = first.attempt("run", *arguments, "--corpus", "新闻", "--engine", "local")
        assert done.returncode == 2 and missing.name in done.stderr
        assert "Traceback" not in done.stderr
        assert (first.home / "corpora/新闻.toml").read_text() == before


def test_a_terminated_run_leaves_nothing_running(first):
    with first.start("run", first.source, "--corpus", "新闻", "--force") as run:
        assert any("Discovering" in line for line in run.stderr)
        run.terminate()
        assert "Traceback" not in run.stderr.read()
    assert run.returncode == 1
    until(lambda: not processes_of(first), "Spark's workers to end", seconds=30)
    assert first.sql("SELECT run_id FROM champions") == [(1,)]


@pytest.mark.slow
def test_a_killed_run_stops_at_once_and_the_scheduler_does_not_resume_it(first):
    with first.start("run", first.source, "--corpus", "新闻", "--force") as command:
        assert any("Discovering" in line for line in command.stderr)
        ((key,),) = first.sql("SELECT key FROM runs ORDER BY id DESC LIMIT 1")
        run = (dag_id("新闻", "retrain"), key)
        assert first.ask([run]).state(*run) == "running"
        command.kill()
    until(lambda: not processes_of(first), "the run's processes to end")
    assert first.ask([run]).state(*run) == "stopped"

    port = free_port()
    with first.up("--serve", "新闻", "--serve-port", port):
        assert first.wait(*run) == "failed"
        assert first.ask([run]).state(*run) == "failed"
        assert first.sql("SELECT run_id FROM champions") == [(1,)]
        assert_up_serves_the_first_version(first, port)
    assert not is_listening(port)


def assert_up_serves_the_first_version(site, port):
    token = (site.home / "serve.token").read_text()
    url, headers = f"http://127.0.0.1:{port}/v1/predict", {"Authorization": f"Bearer {token}"}
    body = {"texts": ["小区的路灯坏了"]}
    answer = httpx.post(url, json=body, headers=headers, trust_env=False, timeout=120).json()
    assert answer["version"] == "1" and answer["predictions"][0]["label"]
    assert url in site.cli("up")
    assert "textknn down" in site.attempt("up", "--serve", "新闻", "--serve-port", port + 1).stderr


@pytest.mark.slow
def test_a_corpus_that_is_purged_during_a_run_stays_removed(first):
    first.configure("purged", source=first.source, engine="local")
    with first.start("run", first.source, "--corpus", "purged") as run:
        assert any("Discovering" in line for line in run.stderr)
        with pytest.MonkeyPatch.context() as patch:
            # In this process, because a new one might start only when the run is over.
            patch.setenv("TEXTKNN_HOME", str(first.home))
            patch.setenv("TEXTKNN_POSTGRES", first.database())
            corpus.main(["remove", "purged", "--purge", "--yes"], standalone_mode=False)
        assert "purged was removed" in run.stderr.read()
    assert run.returncode == 2
    assert not (first.home / "corpora/purged.toml").exists()
    assert not first.sql("SELECT 1 FROM corpora WHERE name = 'purged'")
