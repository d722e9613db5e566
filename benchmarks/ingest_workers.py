"""Time the ingest of a large backlog in threads, and on Spark with one worker and with two.

    python benchmarks/ingest_workers.py CORPORA FOLDER --texts 3000000

Spark has started, and its workers have run once, before the clock does. The driver's and Postgres's
processor time is the serial work, which more workers cannot shorten.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import backlog
import psutil

SAMPLE_TEXTS = 200_000


def postgres_seconds(home: Path) -> float:
    """The processor time of the private server's sessions that have ended."""
    server = int((home / "postgres/cluster/data/postmaster.pid").read_text().split()[0])
    times = psutil.Process(server).cpu_times()
    return times.children_user + times.children_system


def time_ingest(sample: Path, source: Path, engine: str, home: Path) -> str:
    from textknn.settings.corpus import save_corpus
    from textknn.stages import ingest

    for corpus, folder in ("sample", sample), ("backlog", source):
        save_corpus(corpus, {"source": folder, "engine": engine, "settle_seconds": 0})
    ingest.run("sample")
    before = time.perf_counter(), time.process_time(), postgres_seconds(home)
    ingest.run("backlog")
    seconds, driver = time.perf_counter() - before[0], time.process_time() - before[1]
    # A session's time counts once its process has ended.
    time.sleep(0.5)
    postgres = postgres_seconds(home) - before[2]
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    return f"{seconds:.1f} s, driver {driver:.1f} s, Postgres {postgres:.1f} s, {megabytes:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("folder", type=Path, help="where the sources are written, once")
    parser.add_argument("--texts", type=int, default=3_000_000)
    parser.add_argument("--workers", nargs="+", type=int, default=[0, 1, 2], help="0 is threads")
    parser.add_argument("--engine", help=argparse.SUPPRESS)
    options = parser.parse_args()
    sample, source = (
        backlog.source(options.corpora, options.folder, size).absolute()
        for size in (SAMPLE_TEXTS, options.texts)
    )
    if options.engine:
        print(time_ingest(sample, source, options.engine, Path(os.environ["TEXTKNN_HOME"])))
        return
    for workers in options.workers:
        print(f"{workers or 'no'} workers: ", end="", flush=True)
        with tempfile.TemporaryDirectory(dir=options.folder) as home:
            variables = {
                "TEXTKNN_HOME": home,
                "TEXTKNN_SPARK_MASTER": f"local[{workers or 1}]",
                "TEXTKNN_SPARK_INGEST_MEGABYTES": "0",
            }
            engine = ["--engine", "spark" if workers else "local"]
            command = [sys.executable, __file__, *sys.argv[1:], *engine]
            subprocess.run(command, env=os.environ | variables, check=True)


if __name__ == "__main__":
    main()
