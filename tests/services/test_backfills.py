"""Backfills under a real scheduler."""

import random
from datetime import UTC, date, datetime, timedelta
from functools import partial
from zoneinfo import ZoneInfo

import pytest
from tests.fixtures.corpus import export, outcome, retrain_directly
from tests.fixtures.postgres import execute
from tests.fixtures.processes import until
from tests.fixtures.site import Site

from textknn.settings.site import home

pytestmark = pytest.mark.slow

# Half a year ago, so that a schedule of just these days is not due again during the test.
DAYS = [(date.today() - timedelta(days=180)).replace(day=day) for day in range(1, 6)]


@pytest.fixture
def dated(demo_rows):
    """Half of the demo's rows on the first day, and an eighth on each of the others."""
    rows = random.Random(1).sample(demo_rows, len(demo_rows))
    return [{**row, "date": str(DAYS[max(0, n % 8 - 3)])} for n, row in enumerate(rows)]


def run_types(site, dag):
    """The type of each of a DAG's runs, once all have succeeded."""
    runs = site.api.get(f"/dags/{dag}/dagRuns").json()["dag_runs"]
    assert {site.wait(dag, run["dag_run_id"]) for run in runs} == {"success"}
    return [run["run_type"] for run in runs]


def test_a_backfill_run_backwards_ends_like_the_days_in_order(site, postgres, dated, tmp_path):
    settings = {
        "source": export(tmp_path / "source/all.jsonl", dated),
        "schedule": f"0 2 1-5 {DAYS[0].month} *",
    }
    site.add_corpus("backwards", **settings)
    dag = "textknn_backwards_retrain"
    site.airflow(
        *("backfill", "create", "--dag-id", dag, "--run-backwards", "--max-active-runs", 2),
        *("--from-date", f"{DAYS[0]}T00:00:00+08:00", "--to-date", f"{DAYS[-1]}T23:59:00+08:00"),
    )

    Site(home()).configure("reference", engine="local", **settings)
    for day in DAYS:
        retrain_directly("reference", f"{day}T02:00:00+08:00")
    expected = outcome(partial(execute, postgres), "reference")
    assert expected["words"]

    assert run_types(site, dag) == ["backfill"] * len(DAYS)
    assert outcome(site.sql, "backwards") == expected
    seen = site.sql("""
        SELECT day, training + held_out FROM runs r JOIN corpora c ON c.id = r.corpus_id
        WHERE c.name = 'backwards' AND backfill IS NOT NULL ORDER BY finished_at""")
    assert sorted(seen) == [(d, sum(row["date"] <= str(d) for row in dated)) for d in DAYS]
    assert seen[-1][0] < seen[0][0], "an older day ended last"


def backfill_from_a_utc_browser(site, dag, first, last):
    """Send what Airflow's form sends for two picked days, and wait until the backfill is over."""
    form = {"from_date": f"{first}T00:00:00.000Z", "to_date": f"{last}T23:59:59.999Z"}
    answer = site.api.post("/backfills", json={"dag_id": dag, "max_active_runs": 1, **form})
    backfill = f"/backfills/{answer.raise_for_status().json()['id']}"
    until(lambda: site.api.get(backfill).json()["completed_at"], "the backfill", 900, every=1)


def test_each_backfill_has_its_own_days_and_starts_no_other_run(site, dated, tmp_path):
    # Daily, at an hour that is still the day before in UTC, and that is not about to come.
    hour = 2 if datetime.now(ZoneInfo("Asia/Shanghai")).hour not in (1, 2) else 5
    source = export(tmp_path / "source/all.jsonl", dated)
    site.add_corpus("daily", source=source, schedule=f"0 {hour} * * *", engine="local")
    dag, ours = "textknn_daily_retrain", "(SELECT id FROM corpora WHERE name = 'daily')"
    champions = f"SELECT id, run_id FROM reigns WHERE corpus_id = {ours} ORDER BY id"

    backfill_from_a_utc_browser(site, dag, DAYS[3], DAYS[4])
    site.read_dags("daily")
    next_run = site.api.get(f"/dags/{dag}").json()["next_dagrun_run_after"]
    assert datetime.fromisoformat(next_run) > datetime.now(UTC)
    before = site.sql(champions)

    backfill_from_a_utc_browser(site, dag, DAYS[0], DAYS[0])
    assert run_types(site, dag) == ["backfill"] * 3
    assert site.sql(champions) == before
    earlier, first, second = site.sql(f"""
        SELECT r.day, r.backfill, d.outcome, d.documents FROM runs r
        JOIN decisions d ON d.run_id = r.id WHERE r.corpus_id = {ours} ORDER BY r.day""")
    assert [earlier[0], first[0], second[0]] == [DAYS[0], DAYS[3], DAYS[4]]
    assert earlier[1] != first[1] == second[1]
    assert (earlier[2], first[2]) == ("older", "promoted")
    assert second[3] > 0, "the second day was compared with the first"
