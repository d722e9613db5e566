"""Faults in the middle of real tasks.

A trigger makes each stage wait inside its transaction, with its files written, until the test has
done its harm.
"""

import json
import signal
from contextlib import closing
from functools import partial

import psutil
import psycopg2
import pytest
from tests.fixtures.corpus import export, outcome, retrain_directly
from tests.fixtures.postgres import execute
from tests.fixtures.processes import until
from tests.fixtures.site import Site

from textknn.settings.site import home
from textknn.settings.stages import RUN_STAGES
from textknn.stages import failure
from textknn.store import champions, corpora
from textknn.store.database import connect

pytestmark = pytest.mark.slow

TRAPS = """
CREATE OR REPLACE FUNCTION trap() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    PERFORM pg_advisory_xact_lock_shared(
        4242, hashtext(coalesce(TG_ARGV[0], to_jsonb(NEW) ->> 'stage')) & 65535);
    RETURN NULL;
END $$;
CREATE OR REPLACE TRIGGER trap AFTER INSERT ON stages FOR EACH ROW EXECUTE FUNCTION trap();
CREATE OR REPLACE TRIGGER trap AFTER INSERT ON source_files EXECUTE FUNCTION trap('ingest');
CREATE OR REPLACE TRIGGER trap AFTER DELETE ON features EXECUTE FUNCTION trap('prune');
CREATE OR REPLACE TRIGGER trap AFTER INSERT ON batches EXECUTE FUNCTION trap('classify');
"""


class Trap:
    """Holds up one stage for as long as its connection is open."""

    def __init__(self, site, stage):
        self.site, self.stage = site, stage
        self.connection = psycopg2.connect(site.database())
        key = "4242, hashtext(%s) & 65535"
        self.connection.cursor().execute(f"SELECT pg_advisory_lock({key})", [stage])

    def wait(self):
        caught = f"""
            SELECT 1 FROM pg_locks WHERE NOT granted AND classid = 4242
            AND objid::int = hashtext('{self.stage}') & 65535"""
        until(lambda: self.site.sql(caught), f"{self.stage} to reach its commit")

    def close(self):
        self.connection.close()


class Victim:
    """A corpus that has a champion and then gets new records, beside an unharmed twin."""

    def __init__(self, site, name, rows, folder, reference):
        self.site, self.name, self.rows, self.dag = site, name, rows, f"textknn_{name}_retrain"
        export(folder / "first.jsonl", rows[::2])
        Site(home()).configure(name, source=folder, engine="local")
        site.add_corpus(name, source=folder, engine="local")
        retrain_directly(name)
        with self.at_the_site():
            failure.record(name, "retrain", "given up", "the disk was full")
            retrain_directly(name)
        unlabelled = {"id": "ticket", "text": rows[0]["text"][4:], "label": None}
        export(folder / "second.jsonl", [*rows[1::2], unlabelled])
        retrain_directly(name, "2999-01-01")
        self.expected = outcome(partial(execute, reference), name) | {"day": None}
        # This gives `prune` a run to delete.
        site.sql("UPDATE runs SET started_at = now() - interval '8 days' WHERE key = 'given up'")
        site.sql(TRAPS)

    def at_the_site(self):
        patch = pytest.MonkeyPatch()
        patch.setenv("TEXTKNN_HOME", str(self.site.home))
        patch.setenv("TEXTKNN_POSTGRES", self.site.database())
        patch.close = patch.undo
        return closing(patch)

    def check_the_champion_answers(self):
        import pyarrow as pa

        from textknn.settings.training import AnswerSettings

        with self.at_the_site(), connect() as db:
            _, model = champions.live_model(db, corpora.find(db, self.name))
        answers = model.answer(pa.array([self.rows[0]["text"]]), AnswerSettings())
        assert answers["label"].to_pylist() == [self.rows[0]["label"]]

    def kill(self, task):
        running = f"""
            SELECT pid FROM task_instance
            WHERE dag_id LIKE '%_{self.name}_%' AND task_id = '{task}' AND state = 'running'"""
        ((pid,),) = self.site.sql(running, "airflow")
        process = psutil.Process(pid)
        process.kill()
        process.wait(60)

    def check_nothing_is_lost_or_doubled(self):
        site, ours = self.site, f"corpus = '{self.name}'"
        assert outcome(site.sql, self.name) | {"day": None} == self.expected
        answered = f"SELECT count(*) FROM results WHERE {ours}"
        until(lambda: site.sql(answered) == [(len(self.rows) + 1,)], "the classification")
        ((corpus, run),) = site.sql(f"SELECT corpus_id, run_id FROM champions WHERE {ours}")
        for table, rows in [("records", len(self.rows) + 1), ("runs", 3), ("decisions", 2)]:
            assert site.sql(f"SELECT count(*) FROM {table} WHERE corpus_id = {corpus}") == [(rows,)]
        recorded = site.sql(f"SELECT path FROM stages WHERE run_id = {run} AND path IS NOT NULL")
        in_the_lake = {folder.name for folder in site.home.glob(f"lake/**/runs/{run}/*")}
        assert in_the_lake == {path.rpartition("/")[2] for (path,) in recorded}
        self.check_the_champion_answers()


def test_a_task_is_killed_in_each_stage(site, postgres, demo_rows, tmp_path, request):
    victim = Victim(site, "killed", demo_rows, tmp_path / "source", postgres)
    traps = {}

    def lay(*stages):
        for stage in stages:
            traps[stage] = Trap(site, stage)
            request.addfinalizer(traps[stage].close)

    # The report writes to no table, so there is none to trap it on.
    stages = [name for name in RUN_STAGES if name != "report"]
    lay("ingest", "start", *stages[:-1], "classify")
    run = site.trigger(victim.dag, {"engine": "spark"})
    # Classification starts beside the retraining, but its turn to be killed comes last.
    site.api.patch("/dags/textknn_killed_classify", json={"is_paused": True}).raise_for_status()
    for stage in ("ingest", "start", *stages, "classify"):
        if stage == "classify":
            site.api.patch("/dags/textknn_killed_classify", json={"is_paused": False})
            site.trigger("textknn_killed_classify")
        traps[stage].wait()
        if stage == "promote":
            # Only now, because `start` deletes from the same table.
            lay("prune")
        victim.kill(stage)
        victim.check_the_champion_answers()
        traps[stage].close()
        if stage == "prune":
            assert site.wait(victim.dag, run) == "success"
    tasks = site.tasks(victim.dag, run)
    assert {tasks[stage]["try_number"] for stage in ("ingest", "start", *stages)} == {2}
    victim.check_nothing_is_lost_or_doubled()


def test_a_write_to_the_lake_fails_and_postgres_crashes(site, postgres, demo_rows, tmp_path):
    victim = Victim(site, "crashed", demo_rows, tmp_path / "source", postgres)
    with closing(Trap(site, "select")) as select, closing(Trap(site, "held_out")) as held_out:
        run = site.trigger(victim.dag, {"engine": "spark"})
        select.wait()
        (state,) = site.home.glob("drivers/*/0.json")
        # Like a full disk, for the process that is about to write the model.
        psutil.Process(json.loads(state.read_text())["pid"]).rlimit(psutil.RLIMIT_FSIZE, (999, 999))
        select.close()
        held_out.wait()
        assert "File too large" in site.task_log(victim.dag, run, "build")
        victim.check_the_champion_answers()

        pid = (site.home / "postgres/cluster/data/postmaster.pid").read_text().split()[0]
        psutil.Process(int(pid)).send_signal(signal.SIGQUIT)
    assert site.wait(victim.dag, run) == "success"
    assert site.tasks(victim.dag, run)["held_out"]["try_number"] > 1
    victim.check_nothing_is_lost_or_doubled()
