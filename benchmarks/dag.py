"""Time the retraining DAG under `textknn up`, from its trigger to its end, with a cold Spark.

python benchmarks/dag.py CORPORA/fudan/train.jsonl
"""

import os
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import psycopg2

from textknn.installation.postgres import private_postgres
from textknn.installation.private import free_port

TEXTKNN = Path(sys.executable).with_name("textknn")
TIMES = """
SELECT task_id, extract(epoch FROM end_date - start_date), start_date FROM task_instance
WHERE dag_id = 'textknn_bench_retrain' AND state = 'success'
UNION ALL
SELECT 'whole DAG', extract(epoch FROM end_date - queued_at), end_date FROM dag_run
WHERE dag_id = 'textknn_bench_retrain'
ORDER BY 3
"""


def main(source: str, *flags: str) -> None:
    with tempfile.TemporaryDirectory() as home:
        os.environ["TEXTKNN_HOME"] = home
        server = private_postgres()
        manual = ["--schedule", "none", "--ingest-schedule", "none"]
        try:
            subprocess.run([TEXTKNN, "up", "--port", str(free_port())], check=True)
            subprocess.run(
                [TEXTKNN, "run", source, "--corpus", "bench", *manual, *flags], check=True
            )
            with closing(psycopg2.connect(server.url("airflow"))) as db, db.cursor() as cursor:
                cursor.execute(TIMES)
                for task, seconds, _ in cursor:
                    print(f"{task:20} {seconds:6.1f} s")
        finally:
            subprocess.run([TEXTKNN, "down"], check=True)
            server.release()


if __name__ == "__main__":
    main(*sys.argv[1:])
