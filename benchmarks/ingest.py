"""Time ingests into a private Postgres, in this checkout and in turn in another.

python benchmarks/ingest.py CORPORA --against OTHER/.venv/bin/textknn
"""

import argparse
import csv
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

NIGHTLY_ROWS = 1000


def time_ingests(corpora: Path, rows: int, folder: Path) -> dict[str, float]:
    """The seconds of each kind of ingest, by whichever textknn this Python has."""
    from textknn.settings.corpus import save_corpus
    from textknn.stages import ingest

    def timed(corpus: str, source: Path) -> float:
        save_corpus(corpus, {"source": source, "settle_seconds": 0})
        start = time.perf_counter()
        ingest.run(corpus)
        return time.perf_counter() - start

    timed("warm-up", corpora / "lihkg/train.jsonl")
    seconds = {
        "fudan, one file": timed("fudan", corpora / "fudan/train.jsonl"),
        "sogou, a file for each text": timed("sogou", corpora / "raw/sogou"),
        "titles": timed("titles", corpora / "titles/train.jsonl"),
    }
    with (corpora / "bulk/test.jsonl").open(encoding="utf-8") as file:
        lines = [next(file) for _ in range(rows)]
    with (folder / "bulk.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(json.loads(lines[0])))
        writer.writeheader()
        writer.writerows(map(json.loads, lines))
    seconds["bulk as CSV"] = timed("csv", folder / "bulk.csv")
    source = folder / "source"
    source.mkdir()
    (source / "export.jsonl").write_text("".join(lines[: -2 * NIGHTLY_ROWS]), "utf-8")
    seconds["bulk"] = timed("bulk", source)
    (source / "export.jsonl").write_text("".join(lines[:-NIGHTLY_ROWS]), "utf-8")
    seconds["the same file, grown"] = timed("bulk", source)
    (source / "night.jsonl").write_text("".join(lines[-NIGHTLY_ROWS:]), "utf-8")
    seconds["then a small file"] = timed("bulk", source)
    seconds["then nothing new"] = timed("bulk", source)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--against", type=Path, help="another checkout's .venv/bin/textknn")
    parser.add_argument("--rows", type=int, default=200_000, help="how much of bulk to ingest")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--in-this-process", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.in_this_process:
        home = Path(os.environ["TEXTKNN_HOME"])
        print(json.dumps(time_ingests(options.corpora.absolute(), options.rows, home)))
        return
    pythons = {"this": Path(sys.executable)}
    if options.against:
        pythons["other"] = options.against.with_name("python")
    seconds: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for _ in range(options.runs):
        for name, python in pythons.items():
            with tempfile.TemporaryDirectory() as folder:
                command = [python, __file__, *sys.argv[1:], "--in-this-process"]
                output = subprocess.check_output(
                    command, env={**os.environ, "TEXTKNN_HOME": folder}
                )
            for kind, taken in json.loads(output).items():
                seconds[kind][name].append(taken)
    for kind, by_checkout in seconds.items():
        medians = (f"{name} {statistics.median(each):6.2f} s" for name, each in by_checkout.items())
        print(f"{kind:<28}", *medians, sep="  ")


if __name__ == "__main__":
    main()
