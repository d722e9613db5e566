"""The process that becomes Airflow's scheduler under `textknn up`."""

import logging
import os
import sys
import time

from textknn.installation.processes import python_module
from textknn.installation.rest import AirflowUnreachable, RestApi

POLL_SECONDS = 0.3


def fail_interrupted_runs(api: RestApi) -> None:
    """Fail what a killed `textknn run` left as running, which the scheduler would resume."""
    for run in api.running_runs():
        if run["triggered_by"] == "test":
            api.fail(run["dag_id"], run["dag_run_id"], note="`textknn run` was interrupted.")


def main(port: int) -> None:
    """Wait for the API server, without which no task can run either, and start the scheduler."""
    api = RestApi(port)
    while True:
        try:
            fail_interrupted_runs(api)
        except AirflowUnreachable:
            time.sleep(POLL_SECONDS)
            continue
        except OSError as error:
            # As with an auth manager of the user's own. The corpora must still be scheduled.
            logging.error("Interrupted runs could not be looked for: %s", error)
        break
    command = python_module("airflow", "scheduler", "--skip-serve-logs")
    os.execv(command[0], command)


if __name__ == "__main__":
    main(int(sys.argv[1]))
