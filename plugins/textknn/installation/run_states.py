"""What Airflow says of DAG runs, for `textknn status` and the pages."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, NamedTuple

from textknn.installation import daemons, progress
from textknn.installation.environment import is_set_up
from textknn.installation.rest import RestApi

log = logging.getLogger(__name__)

# The first four are Airflow's own. The others mean:
#   missing: Airflow answered, and has no such run.
#   stopped: the private Airflow is down, so nothing is executing the run.
#   unknown: Airflow can't be asked.
State = Literal["queued", "running", "success", "failed", "missing", "stopped", "unknown"]
# A DAG's id and a run's id.
RunKey = tuple[str, str]
# Finds a DAG's run by its id, or the latest if the id is None, as `RestApi.run` does.
LookUp = Callable[[str, str | None], dict[str, Any] | None]

# `status` should not hang with an API server that does.
TIMEOUT_SECONDS = 15


class DagRun(NamedTuple):
    dag_id: str
    run_id: str
    state: State
    started: datetime | None
    ended: datetime | None


@dataclass(frozen=True)
class RunStates:
    # The state of every run that is not in `known`.
    otherwise: State
    known: dict[RunKey, State] = field(default_factory=dict)
    # Each DAG's most recently created run, if it has one. Empty when there is a `problem`.
    latest: dict[str, DagRun] = field(default_factory=dict)
    # Why Airflow gave no answer, as a sentence. None if it answered.
    problem: str | None = None

    def state(self, dag_id: str, run_id: str) -> State:
        """The state of one of the runs that were asked about."""
        return self.known.get((dag_id, run_id), self.otherwise)


def ask_private_airflow(runs: Iterable[RunKey], dags: Iterable[str]) -> RunStates:
    """The states of some runs, and some DAGs' latest runs, without importing Airflow."""
    if not is_set_up():
        return RunStates("unknown", problem="This home folder has no private Airflow.")
    port = daemons.running_port()
    if port is None:
        alive: dict[RunKey, State] = dict.fromkeys(progress.followed_runs(), "running")
        return RunStates("stopped", alive, problem="`textknn up` is not running.")
    return _ask(RestApi(port, TIMEOUT_SECONDS).run, runs, dags)


def ask_this_airflow(runs: Iterable[RunKey], dags: Iterable[str]) -> RunStates:
    """The same, from the Airflow whose API server this process is."""
    from textknn.airflow_internals import read_dag_run

    return _ask(read_dag_run, runs, dags)


def _ask(look_up: LookUp, runs: Iterable[RunKey], dags: Iterable[str]) -> RunStates:
    try:
        asked = [_dag_run(found) for run in runs if (found := look_up(*run))]
        latest = {dag: _dag_run(found) for dag in dags if (found := look_up(dag, None))}
    except OSError as error:
        log.debug("Airflow could not be asked", exc_info=True)
        return RunStates("unknown", problem=f"{str(error).rstrip('.')}.")
    known = {(run.dag_id, run.run_id): run.state for run in (*asked, *latest.values())}
    return RunStates("missing", known, latest)


def _dag_run(fields: dict[str, Any]) -> DagRun:
    started, ended = _moment(fields["start_date"]), _moment(fields["end_date"])
    return DagRun(fields["dag_id"], fields["dag_run_id"], fields["state"], started, ended)


def _moment(value: str | datetime | None) -> datetime | None:
    return datetime.fromisoformat(value) if isinstance(value, str) else value
