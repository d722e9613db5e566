from datetime import UTC, date, datetime

import pytest

from textknn.health.runs import NO_REASON, as_airflow_has_it, standing_failure
from textknn.installation.run_states import DagRun
from textknn.store.outcomes import Outcome
from textknn.store.overview import RunLine


def hour(number):
    return datetime(2026, 3, 1, number, tzinfo=UTC)


def recorded_run(status, **changes):
    fields = dict.fromkeys(RunLine.__dataclass_fields__)
    fields |= {"status": status, "is_last_try": True, "day": date(2026, 3, 1)}
    return RunLine(**fields | changes)


@pytest.mark.parametrize(
    ("run", "state", "shown"),
    [
        (recorded_run("running"), "queued", "running"),
        (recorded_run("running"), "failed", "failed"),
        (recorded_run("running"), "success", "stopped"),
        (recorded_run("running"), "missing", "stopped"),
        (recorded_run("running"), "stopped", "stopped"),
        (recorded_run("failed"), "running", "running"),
        (recorded_run("failed"), "success", "stopped"),
        (recorded_run("failed"), "unknown", "failed"),
        (recorded_run("finished"), "failed", "failed"),
        (recorded_run("finished"), "missing", "finished"),
        (recorded_run("finished", is_last_try=False), "failed", "finished"),
        (recorded_run("finished", late_failure="prune failed"), "stopped", "failed"),
        (recorded_run("finished", late_failure="prune failed"), "success", "finished"),
    ],
)
def test_a_runs_status_agrees_with_airflow(run, state, shown):
    assert as_airflow_has_it(run, state).status == shown


FAILED_AT_TWO = Outcome(hour(1), hour(2), "two", "the source is gone")


@pytest.mark.parametrize(
    ("recorded", "latest", "reason"),
    [
        (FAILED_AT_TWO, ("two", "failed", hour(3)), "the source is gone"),
        (FAILED_AT_TWO, ("three", "running", None), "the source is gone"),
        (FAILED_AT_TWO, ("three", "failed", hour(3)), NO_REASON),
        (FAILED_AT_TWO, ("two", "success", hour(3)), None),
        (Outcome(), ("one", "failed", hour(1)), NO_REASON),
        # The ingest of a retraining has succeeded since the hourly one failed.
        (Outcome(succeeded_at=hour(2)), ("one", "failed", hour(1)), None),
    ],
)
def test_a_failure_stands_until_postgres_or_airflow_knows_a_later_success(recorded, latest, reason):
    key, state, ended = latest
    assert standing_failure(recorded, DagRun("dag", key, state, None, ended)) == reason
