"""Setting what Postgres recorded of runs beside what Airflow says of them.

A run that is killed, is marked failed or meets a full disk may have no chance to record it. So
where the two differ on whether a run is alive or has failed, Airflow is right.
"""

from dataclasses import replace

from textknn.installation.run_states import DagRun, State
from textknn.languages import sentence
from textknn.store.outcomes import Outcome
from textknn.store.overview import RunLine

NO_REASON = sentence(
    "Airflow has it as failed. It was marked so, or it ended before it could record why, as when "
    "it is killed or the disk is full"
)
# The status and reason to show for a run that is recorded as running, by Airflow's state.
UNFINISHED: dict[State, tuple[str, str | None]] = {
    "queued": ("running", None),
    "running": ("running", None),
    "failed": ("failed", NO_REASON),
    "success": ("stopped", sentence("Airflow has it as a success, but it never reached the gate")),
    "missing": ("stopped", sentence("it never reached the gate, and Airflow has no such run")),
    "stopped": ("stopped", sentence("it never reached the gate, and nothing is executing it")),
    "unknown": (
        "unknown",
        sentence("it was running when last heard of, and Airflow can't be asked"),
    ),
}


def as_airflow_has_it(run: RunLine, state: State) -> RunLine:
    """A run with the status and reason that agree with the state of its DAG run."""
    if run.status == "running":
        status, reason = UNFINISHED[state]
        return replace(run, status=status, reason=reason)
    if not run.is_last_try:
        return run
    is_alive = state in ("queued", "running")
    if run.status == "failed":
        if is_alive:
            return replace(
                run,
                status="running",
                reason=sentence("an earlier try failed: %(reason)s", reason=run.reason),
            )
        if state == "success":
            return replace(
                run,
                status="stopped",
                reason=sentence("marked a success after: %(reason)s", reason=run.reason),
            )
        return run
    # The run has ended, and a task after it may have failed.
    if state == "failed" or (run.late_failure and not is_alive and state != "success"):
        later = run.late_failure or NO_REASON
        ended = run.outcome or run.status
        reason = sentence(
            "%(reason)s (after its outcome, %(outcome)s)", reason=later, outcome=ended
        )
        return replace(run, status="failed", reason=reason)
    return run


def standing_failure(recorded: Outcome, latest: DagRun | None) -> str | None:
    """Why an ingest or a classification last failed, unless a later one has succeeded.

    `latest` is the last run of its DAG, if Airflow could be asked.
    """
    succeeded_at, failed_at, reason = recorded.succeeded_at, recorded.failed_at, recorded.reason
    if latest and latest.ended:
        if latest.state == "success":
            succeeded_at = max(succeeded_at or latest.ended, latest.ended)
        elif latest.state == "failed" and (failed_at is None or latest.ended > failed_at):
            failed_at = latest.ended
            reason = reason if latest.run_id == recorded.failed_key else NO_REASON
    if failed_at is None or (succeeded_at and succeeded_at > failed_at):
        return None
    return reason
