"""Time the DAGs' tasks under `textknn up`, in a new home folder and with a cold Spark.

    python benchmarks/dag.py CORPORA/fudan/train.jsonl
    python benchmarks/dag.py CORPORA/bulk/train.jsonl --unlabelled CORPORA/bulk/test.jsonl

Options that this script does not know are passed to `textknn run`.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path

import psycopg2
from harness import add_against_option, checkouts

from textknn.installation.private import free_port

# The seconds of each task and of the whole retraining, in the order of their ending.
TIMES = """
SELECT task_id, extract(epoch FROM end_date - start_date), end_date FROM task_instance
WHERE state = 'success'
UNION ALL
SELECT dag_id, extract(epoch FROM end_date - queued_at), end_date FROM dag_run
WHERE dag_id = 'textknn_bench_retrain' AND state = 'success'
ORDER BY 3
"""
# The task is asked, as a DAG run also succeeds when it skips the task for want of a champion.
CLASSIFICATION_ENDED = """
SELECT FROM task_instance WHERE task_id = 'classify' AND state IN ('success', 'failed')
"""


def with_unlabelled(labelled: Path, unlabelled: Path, folder: Path) -> Path:
    """A source with the rows of one JSON Lines file, and those of another without their labels."""
    folder.mkdir()
    shutil.copy(labelled, folder / "labelled.jsonl")
    with (
        unlabelled.open(encoding="utf-8") as lines,
        (folder / "unlabelled.jsonl").open("w", encoding="utf-8") as out,
    ):
        for row in map(json.loads, lines):
            print(json.dumps(row | {"label": None}, ensure_ascii=False), file=out)
    return folder


def ask_airflow(home: Path, query: str) -> list[tuple]:
    password, port = ((home / "postgres" / name).read_text() for name in ("password", "port"))
    url = f"postgresql://textknn:{password}@127.0.0.1:{port}/airflow"
    with closing(psycopg2.connect(url)) as connection, connection.cursor() as cursor:
        cursor.execute(query)
        return cursor.fetchall()


def time_tasks(textknn: str, source: Path, flags: list[str], classifies: bool) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)

        def call(*arguments: str | Path) -> None:
            variables = os.environ | {"TEXTKNN_HOME": folder}
            subprocess.run([textknn, *arguments], env=variables, check=True)

        manual = ["--schedule", "none", "--ingest-schedule", "none"]
        try:
            call("up", "--port", str(free_port()))
            call("run", source, "--corpus", "bench", *manual, *flags)
            while classifies and not ask_airflow(home, CLASSIFICATION_ENDED):
                time.sleep(1)
            return {name: float(seconds) for name, seconds, _ in ask_airflow(home, TIMES)}
        finally:
            call("down")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("source", type=Path)
    parser.add_argument("--unlabelled", type=Path, metavar="FILE", help="further rows to classify")
    parser.add_argument("--runs", type=int, default=1)
    add_against_option(parser)
    options, flags = parser.parse_known_args()
    commands = checkouts(options.against)
    times = defaultdict(lambda: defaultdict(list))
    with tempfile.TemporaryDirectory() as folder:
        source = options.source
        if options.unlabelled:
            source = with_unlabelled(source, options.unlabelled, Path(folder, "source"))
        for _ in range(options.runs):
            for checkout, textknn in commands.items():
                found = time_tasks(textknn, source, flags, bool(options.unlabelled))
                for task, seconds in found.items():
                    times[task][checkout].append(seconds)
    for task, runs in times.items():
        medians = (f"{name} {statistics.median(seconds):6.1f} s" for name, seconds in runs.items())
        print(f"{task:24}", *medians, sep="  ")


if __name__ == "__main__":
    main()
