"""`textknn run` while `textknn up` is running: the scheduler is given the runs."""

import subprocess
import time
from collections.abc import Callable
from datetime import datetime
from typing import Any

from textknn.errors import InputError
from textknn.installation import daemons
from textknn.installation.environment import airflow_home, environment, log_file
from textknn.installation.processes import python_module
from textknn.installation.rest import AirflowUnreachable, Json, RestApi
from textknn.settings.corpus import corpus_file
from textknn.settings.dags import BROKEN_TAG
from textknn.settings.site import dag_id

POLL_SECONDS = 0.5
PARSING_SECONDS = 600


class ScheduledCorpus:
    """A corpus's DAGs in the running Airflow."""

    def __init__(self, corpus: str, port: int) -> None:
        self.corpus, self.port, self.api = corpus, port, RestApi(port)

    def await_dags(self, *kinds: str) -> None:
        """Have Airflow read a new or mended corpus now, rather than in its own time."""
        unread = [kind for kind in kinds if not self._has_dag(kind)]
        tokens = [self.api.file_token(kind) for kind in unread]
        if None in tokens:
            self._store_first_dags()
        for token in filter(None, tokens):
            self.api.request_parsing(token)
        deadline = time.monotonic() + PARSING_SECONDS
        while not all(map(self._has_dag, unread)):
            if time.monotonic() > deadline:
                raise TimeoutError(
                    f"Airflow has not read the DAGs of {self.corpus}. "
                    f"See {log_file('dag-processor')}"
                )
            if self._is_removed():
                raise InputError(f"{self.corpus} was removed while it ran.")
            time.sleep(POLL_SECONDS)

    def is_paused(self, kind: str) -> bool:
        dag = self.api.dag(dag_id(self.corpus, kind))
        return dag is not None and dag["is_paused"]

    def run(
        self, kind: str, run_after: datetime, conf: dict[str, Any], meanwhile: Callable[[], None]
    ) -> bool:
        """Trigger a DAG, call `meanwhile` until the run ends, and say whether it succeeded."""
        dag = dag_id(self.corpus, kind)
        run_id = self.api.trigger(dag, run_after.isoformat(), conf)
        while True:
            time.sleep(POLL_SECONDS)
            state = self._state(dag, run_id)
            meanwhile()
            if state in ("success", "failed"):
                return state == "success"
            if self._is_removed():
                # Airflow leaves the runs of a DAG that is gone as they are, for ever.
                self.api.fail(dag, run_id, note="The corpus was removed.")
                return False

    def _state(self, dag: str, run_id: str) -> str | None:
        """The run's state, or None while the API server or its database is being restarted."""
        try:
            run = self.api.run(dag, run_id)
        except AirflowUnreachable:
            if daemons.running_port():
                return None
            raise OSError("Airflow was stopped. The run goes on after `textknn up`.") from None
        if run is None:
            raise OSError(f"The run {run_id} was deleted in Airflow.")
        return run["state"]

    def _has_dag(self, kind: str) -> bool:
        dag = self.api.dag(dag_id(self.corpus, kind))
        return dag is not None and not dag["is_stale"] and not self._is_broken(dag)

    def _is_broken(self, dag: Json) -> bool:
        """A corpus's name is a tag too, so only the description shows that "broken" is not."""
        return bool(dag["description"]) and BROKEN_TAG in (tag["name"] for tag in dag["tags"])

    def _is_removed(self) -> bool:
        return not corpus_file(self.corpus).exists()

    def _store_first_dags(self) -> None:
        """The REST API cannot ask for a file that has no DAG yet, so the command line reads it."""
        with log_file("run").open("w") as output:
            # This fails if the DAG processor stores the same DAGs just then, which is as good.
            subprocess.call(
                python_module("airflow", "dags", "reserialize"),
                env=environment(self.port),
                cwd=airflow_home(),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
