"""Time `textknn run` on a large backlog of unlabelled texts, in a new home folder.

    python benchmarks/whole_run.py CORPORA FOLDER --texts 3000000 10000000

It prints the seconds of each task, what is left in Postgres, and the driver's peak memory.
Options that this script does not know are passed to `textknn run`.
"""

import argparse
import os
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import backlog
import psutil
import psycopg2
from harness import add_against_option, checkouts

from textknn.installation.postgres import PrivatePostgres

SAMPLE_SECONDS = 0.25
MEGABYTE = 1_000_000
# The process that runs the DAGs, and that is Spark's driver on the Python side.
DRIVER_MODULE = "textknn.installation.dag_run"
TASKS = """
SELECT task_id, extract(epoch FROM end_date - start_date) FROM task_instance
WHERE state = 'success' AND end_date - start_date > interval '1 s' ORDER BY end_date
"""
SIZES = "SELECT pg_database_size('textknn'), pg_current_wal_lsn() - '0/0'"


def run_and_watch(command: list[str | Path], home: Path) -> dict[str, int]:
    """Run `textknn`, and give the peak memory of the driver's two processes, in bytes."""
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    peaks = {"Python": 0, "Java": 0}
    with tempfile.TemporaryFile("w+") as output:
        process = psutil.Popen(
            command, env=environment | {"TEXTKNN_HOME": str(home)}, stdout=output, stderr=output
        )
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                for child in process.children(recursive=True):
                    if child.name() == "java":
                        peaks["Java"] = max(peaks["Java"], child.memory_info().rss)
                    elif DRIVER_MODULE in child.cmdline():
                        peaks["Python"] = max(peaks["Python"], child.memory_info().rss)
            time.sleep(SAMPLE_SECONDS)
        if process.returncode:
            output.seek(0)
            sys.exit(output.read())
    return peaks


def ask(server: PrivatePostgres, database: str, query: str) -> list[tuple]:
    with closing(psycopg2.connect(server.url(database))) as connection:
        cursor = connection.cursor()
        cursor.execute(query)
        return cursor.fetchall()


def measured(textknn: str, source: Path, home: Path, flags: list[str]) -> str:
    began = time.perf_counter()
    peaks = run_and_watch([textknn, "run", source, "--corpus", "bench", *flags], home)
    seconds = time.perf_counter() - began
    server = PrivatePostgres(home / "postgres")
    server.hold()
    tasks = ", ".join(f"{task} {taken:.0f}" for task, taken in ask(server, "airflow", TASKS))
    ((stored, logged),) = ask(server, "textknn", SIZES)
    server.release()
    memory = ", ".join(f"{name} {peak / MEGABYTE:,.0f} MB" for name, peak in peaks.items())
    return (
        f"{seconds:.0f} s ({tasks})\n"
        f"  Postgres {stored / MEGABYTE:,.0f} MB, write-ahead log {logged / MEGABYTE:,.0f} MB\n"
        f"  driver: {memory}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("folder", type=Path, help="where the sources are written, once")
    parser.add_argument("--texts", nargs="+", type=int, default=[3_000_000])
    add_against_option(parser)
    options, flags = parser.parse_known_args()
    for size in options.texts:
        source = backlog.source(options.corpora, options.folder, size)
        for checkout, textknn in checkouts(options.against).items():
            with tempfile.TemporaryDirectory(dir=options.folder) as home:
                figures = measured(textknn, source, Path(home), flags)
            print(f"{size:,} {checkout}: {figures}", flush=True)


if __name__ == "__main__":
    main()
