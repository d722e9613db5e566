"""Time each stage on a source, with Postgres and without Airflow, in a throwaway home folder.

python benchmarks/records.py CORPORA/fudan/train.jsonl
python benchmarks/records.py CORPORA/titles/train.jsonl --unlabelled 1000000
"""

import atexit
import json
import os
import random
import resource
import shutil
import tempfile
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import click


def timed(name: str, function: Callable[..., Any], *arguments: Any) -> Any:
    wall, cpu = time.perf_counter(), time.process_time()
    result = function(*arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"{name:<18} {wall:7.2f} s {cpu:7.2f} s CPU here {peak:6} MB peak", flush=True)
    return result


def write_unlabelled(source: Path, file: Path, count: int) -> None:
    """Distinct short texts, each spliced from the beginnings of two of the source's."""
    texts = [json.loads(line)["text"][:20] for line in source.open(encoding="utf-8")]
    rng = random.Random(0)
    with file.open("w", encoding="utf-8") as output:
        for number in range(count):
            row = {"id": f"new-{number}", "text": "，".join(rng.sample(texts, 2))}
            output.write(json.dumps(row, ensure_ascii=False) + "\n")


@click.command(help=__doc__)
@click.argument("source", type=click.Path(exists=True, path_type=Path))
@click.option("--engine", default="local")
@click.option("--unlabelled", default=0, help="Then ingest and classify this many new records.")
def main(source: Path, engine: str, unlabelled: int) -> None:
    from textknn.cli.summary import describe
    from textknn.erasure.records import erase
    from textknn.settings.corpus import save_corpus
    from textknn.settings.stages import RUN_STAGES
    from textknn.stages import classify, ingest, start
    from textknn.store import summary

    folder = Path(os.environ["TEXTKNN_HOME"])
    save_corpus("timed", {"source": source, "engine": engine, "settle_seconds": 0})
    timed("start Postgres", summary.of, "timed", "first")
    timed("ingest", ingest.run, "timed")
    run_id = timed("start", start.run, "timed", "first")
    for name in RUN_STAGES:
        timed(name, import_module(f"textknn.stages.{name}").run, run_id)
    print(describe(summary.of("timed", "first") or {}))
    if unlabelled:
        write_unlabelled(source, folder / "new.jsonl", unlabelled)
        save_corpus("timed", {"source": folder / "new.jsonl"})
        timed("ingest new", ingest.run, "timed")
        timed("classify", classify.run, "timed")
        timed("ingest nothing", ingest.run, "timed")
        (folder / "new.jsonl").touch()
        timed("ingest again", ingest.run, "timed")
        timed("start", start.run, "timed", "second")
        timed("erase one", erase, "timed", ["new-0"])


if __name__ == "__main__":
    os.environ["TEXTKNN_HOME"] = tempfile.mkdtemp(prefix="textknn-")
    # Registered first, so that it runs after the private Postgres has stopped.
    atexit.register(shutil.rmtree, os.environ["TEXTKNN_HOME"], ignore_errors=True)
    main()
