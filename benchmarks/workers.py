"""Time the ingest and the classification of a backlog on Spark, and then of a few more records.

    python benchmarks/workers.py CORPORA FOLDER

The stages run without Airflow, and Spark has started before the clock does. A backlog is timed
with one worker and with two. Then 1,000 records are added to it, and to a small one.
"""

import argparse
import importlib
import multiprocessing
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import backlog
import psutil
import pyarrow as pa
import pyarrow.parquet as pq

from textknn.engine import open_engine
from textknn.installation.postgres import private_postgres
from textknn.no_pandas import hide_pandas
from textknn.settings.corpus import save_corpus
from textknn.settings.stages import RUN_STAGES
from textknn.stages import classify, ingest, queue, start

CORPUS = "bench"
SMALL_BACKLOG = 30_000
INCREMENT_ROWS, INCREMENTS = 1000, 5
MANY_WORKERS = 50
SESSION_END_SECONDS = 0.5


def seconds_of(stage: Callable[[str], object]) -> float:
    began = time.perf_counter()
    stage(CORPUS)
    return time.perf_counter() - began


def postgres_seconds(home: str) -> float:
    """The processor time of the private server's sessions, which counts once they have ended."""
    time.sleep(SESSION_END_SECONDS)
    server = Path(home, "postgres/cluster/data/postmaster.pid").read_text().split()[0]
    times = psutil.Process(int(server)).cpu_times()
    return times.children_user + times.children_system


def costs_of(name: str, stage: Callable[[str], object], home: str) -> dict[str, float]:
    """A stage's seconds, and the processor time that it takes of the driver and of Postgres."""
    driver, postgres = time.process_time(), postgres_seconds(home)
    return {
        name: seconds_of(stage),
        f"{name} in the driver": time.process_time() - driver,
        f"{name} in Postgres": postgres_seconds(home) - postgres,
    }


def timed(corpora: Path, folder: Path, size: int, workers: int) -> dict[str, float]:
    """The seconds of each step, in a new home folder. It needs a process of its own, for Spark."""
    hide_pandas()
    with tempfile.TemporaryDirectory(dir=folder) as home:
        os.environ |= {"TEXTKNN_HOME": home, "TEXTKNN_SPARK_MASTER": f"local[{workers}]"}
        source = Path(home, "source")
        source.mkdir()
        for file in backlog.source(corpora, folder, size).iterdir():
            (source / file.name).hardlink_to(file)
        save_corpus(CORPUS, {"source": source, "settle_seconds": 0, "discover": False})
        server = private_postgres()
        with open_engine("spark") as engine:
            rows = pa.table({"text": ["开始"]})
            engine.load([rows], rows.schema).cache().collect()

        seconds = costs_of("ingest", ingest.run, home)
        run = start.run(CORPUS, "first")
        for name in RUN_STAGES:
            importlib.import_module(f"textknn.stages.{name}").run(run)
        seconds |= costs_of("classify", classify.run, home)
        queue.run(CORPUS)

        increments = []
        for first_id in range(size, size + INCREMENTS * INCREMENT_ROWS, INCREMENT_ROWS):
            rows = backlog.unlabelled(corpora, first_id, INCREMENT_ROWS)
            pq.write_table(rows, source / f"more-{first_id}.parquet")
            increments.append([seconds_of(each.run) for each in (ingest, classify, queue)])
        for name, each in zip(
            ("ingest", "classify", "queue"), zip(*increments, strict=True), strict=True
        ):
            seconds[f"{name} of more"] = statistics.median(each)
        server.release()
    return seconds


def in_a_process(*arguments: object) -> dict[str, float]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(timed, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("folder", type=Path, help="where the sources are written, once")
    parser.add_argument("--texts", type=int, default=3_000_000)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    small, two, one = (
        in_a_process(options.corpora, options.folder, size, workers)
        for size, workers in ((SMALL_BACKLOG, 2), (options.texts, 2), (options.texts, 1))
    )
    for step in ("ingest", "classify"):
        # Amdahl's law, solved for two workers.
        serial = 2 * two[step] / one[step] - 1
        many = 1 / (serial + (1 - serial) / MANY_WORKERS)
        print(
            f"{step}: {one[step]:.1f} s on one worker, {two[step]:.1f} s on two, "
            f"{one[step] / two[step]:.2f}x. Serial: {serial:.0%}. On {MANY_WORKERS}: {many:.1f}x"
        )
        driver, postgres = two[f"{step} in the driver"], two[f"{step} in Postgres"]
        print(f"  processor time with two: driver {driver:.1f} s, Postgres {postgres:.1f} s")
    for size, seconds in ((SMALL_BACKLOG, small), (options.texts, two)):
        steps = {name: each for name, each in seconds.items() if name.endswith("of more")}
        parts = ", ".join(f"{name.split()[0]} {each:.2f}" for name, each in steps.items())
        print(f"{INCREMENT_ROWS:,} more on {size:,}: {sum(steps.values()):.2f} s ({parts})")


if __name__ == "__main__":
    main()
