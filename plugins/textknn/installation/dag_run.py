"""The process in which `textknn run` talks to Airflow. Run in the environment of `installation`."""

import json
import os
import runpy
import signal
import sys
import time
from datetime import datetime
from typing import Any

from textknn.installation import metadata
from textknn.installation.environment import dags_folder
from textknn.installation.progress import progress_file, tell
from textknn.settings.corpus import load_corpus
from textknn.settings.site import dag_id


def in_this_process(corpus: str, run_after: datetime, conf: dict[str, Any]) -> Any:
    """Without a scheduler, all tasks share this process and so its Spark session."""
    os.environ |= {"TEXTKNN_SPARK_DRIVERS": "0", "TEXTKNN_RETRIES": "0"}
    if conf.get("engine", load_corpus(corpus).engine) == "spark":
        from textknn.engine.spark_session import session

        session()
    metadata.migrate()
    run = _test(corpus, "retrain", run_after, conf)
    if run.state == "success" and run.get_task_instance("announce_records").state == "success":
        classified = _test(corpus, "classify", run_after, {})
        if classified.state != "success":
            return classified
    return run


def _test(corpus: str, kind: str, run_after: datetime, conf: dict[str, Any]) -> Any:
    dag = runpy.run_path(str(dags_folder() / f"textknn_{kind}.py"))[dag_id(corpus, kind)]
    return dag.test(run_after=run_after, logical_date=None, run_conf=conf)


def by_the_scheduler(corpus: str, run_after: datetime, conf: dict[str, Any]) -> Any:
    """A running scheduler would take up the tasks of `dag.test` too, so it is given the run."""
    from airflow.api.common.trigger_dag import trigger_dag
    from airflow.models import DagModel, DagRun
    from airflow.utils.types import DagRunTriggeredByType

    dag = dag_id(corpus, "retrain")
    metadata.await_dags(dag)
    model = DagModel.get_dagmodel(dag)
    if model is None or model.is_paused:
        problem = f"{dag} is paused in Airflow. Unpause it, or run `textknn down` first."
        tell(progress_file(dag, run_after), error=problem, bad_input=True)
        sys.exit(2)
    run: Any = trigger_dag(
        dag,
        triggered_by=DagRunTriggeredByType.CLI,
        run_after=run_after,
        conf=conf,
        replace_microseconds=False,
    )
    while run.state not in ("success", "failed"):
        time.sleep(0.5)
        (run,) = DagRun.find(dag_id=dag, run_id=run.run_id)
    return run


def main(mode: str, corpus: str, moment: str, conf: str) -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    run_after = datetime.fromisoformat(moment)
    runner = by_the_scheduler if mode == "scheduler" else in_this_process
    run = runner(corpus, run_after, json.loads(conf))
    report = run.get_task_instance("report")
    tell(
        progress_file(dag_id(corpus, "retrain"), run_after),
        key=run.run_id,
        succeeded=run.state == "success",
        report=report.xcom_pull(task_ids="report") if report else None,
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
