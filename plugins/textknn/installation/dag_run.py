"""The process in which `textknn run` runs a corpus's DAGs when there is no scheduler.

It runs in the private `environment`, and exits with 0 if the DAGs succeeded. Its standard input is
a pipe from the command, which closes when the command ends.
"""

import gc
import json
import os
import runpy
import signal
import sys
import threading
from contextlib import suppress
from datetime import datetime
from typing import Any

import psutil

from textknn.installation import airflow_cli, progress
from textknn.installation.environment import dags_folder
from textknn.installation.processes import python_module
from textknn.no_pandas import hide_pandas
from textknn.settings.corpus import load_corpus
from textknn.settings.site import dag_id

# Airflow makes millions of lasting objects as it starts. At Python's usual pace, searching them
# for garbage would take a quarter of that time.
OBJECTS_BETWEEN_COLLECTIONS = 100_000


def retrain_and_classify(corpus: str, run_after: datetime, conf: dict[str, Any]) -> bool:
    """Whether all went well. The tasks share this process, and so its Spark session."""
    os.environ |= {"TEXTKNN_SPARK_DRIVERS": "0", "TEXTKNN_RETRIES": "0"}
    if conf.get("engine", load_corpus(corpus).engine) == "spark":
        from textknn.installation.spark_warm_up import start_spark

        start_spark()
    airflow_cli.migrate()
    if not _run_dag(corpus, "retrain", run_after, conf):
        return False
    retraining = progress.read(progress.progress_file(dag_id(corpus, "retrain"), run_after))
    return not retraining.has_unanswered_records or _run_dag(corpus, "classify", run_after, {})


def _run_dag(corpus: str, kind: str, run_after: datetime, conf: dict[str, Any]) -> bool:
    dag = runpy.run_path(str(dags_folder() / f"textknn_{kind}.py"))[dag_id(corpus, kind)]
    return dag.test(run_after=run_after, logical_date=None, run_conf=conf).state == "success"


def _end_with_the_command() -> None:
    """Wait until the command is gone, as after SIGKILL, and then stop all work at once."""
    os.read(sys.stdin.fileno(), 1)
    children = psutil.Process().children(recursive=True)
    for child in children:
        with suppress(psutil.NoSuchProcess):
            child.kill()
    # Replacing the process stops its other threads wherever they are, even inside a kernel.
    command = python_module("textknn.installation.postgres_keeper", "--stop-if-unused")
    os.execv(command[0], command)


def main(corpus: str, moment: str, conf: str) -> int:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    hide_pandas()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=_end_with_the_command, daemon=True).start()
    succeeded = retrain_and_classify(corpus, datetime.fromisoformat(moment), json.loads(conf))
    # Spares the collection at exit.
    gc.freeze()
    return 0 if succeeded else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
