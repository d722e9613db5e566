"""Time each reader and writer, and measure the memory that very large inputs take.

    python benchmarks/files.py speed     # each format, on long and on short texts
    python benchmarks/files.py json      # the JSON writer against orjson, row by row
    python benchmarks/files.py memory    # a 5 MB document and a 2 GB CSV; needs 9 GB of disk

The texts are made of the demo corpus's sentences. Files go in the temporary folder.
"""

import argparse
import csv
import itertools
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from textknn.demo import CORPUS

COMMAND = [sys.executable, "-c", "from textknn.cli import main; main()"]
FORMATS = ("jsonl", "json", "csv", "parquet", "xlsx")
# Rows, and sentences in each. Both come to about 100 MB, and more as JSON.
SHAPES = {"long": (10_000, 105), "short": (1_000_000, 1)}


def rows(sentences: int) -> Iterator[dict[str, str]]:
    """Endless distinct rows."""
    with CORPUS.open(encoding="utf-8", newline="") as file:
        tickets = list(csv.DictReader(file))
    generator = random.Random(0)
    for number in itertools.count():
        chosen = generator.choices(tickets, k=sentences)
        text = "".join(ticket["text"] for ticket in chosen) + str(number)
        yield {"id": str(number), "label": chosen[0]["label"], "text": text}


def speed(folder: Path) -> None:
    import pyarrow as pa

    from textknn.readers.duplicates import distinct
    from textknn.readers.reading import Reading
    from textknn.writers import write_table

    def write_and_read(table: pa.Table, suffix: str) -> str:
        path = folder / f"corpus.{suffix}"
        batches = map(pa.table, table.to_batches(max(1, table.num_rows // 12)))
        marks = [(time.perf_counter(), time.process_time())]
        write_table(path, batches)
        marks.append((time.perf_counter(), time.process_time()))
        deque(distinct(Reading(path, labelled=True)), maxlen=0)
        marks.append((time.perf_counter(), time.process_time()))
        path.unlink()
        spans = itertools.pairwise(marks)
        return " | ".join(f"{end[0] - at[0]:.2f} ({end[1] - at[1]:.2f})" for at, end in spans)

    print("| Texts | Format | Write, s (CPU) | Read, clean, distinct, s (CPU) |\n|---|---|---|---|")
    for shape, (count, sentences) in SHAPES.items():
        table = pa.Table.from_pylist(list(itertools.islice(rows(sentences), count)))
        for suffix in FORMATS:
            write_and_read(table.slice(0, 10), suffix)  # Imports and compiled kernels.
            texts = f"{count:,} {shape}, {table.nbytes / 1e6:.0f} MB"
            print(f"| {texts} | {suffix} | {write_and_read(table, suffix)} |", flush=True)


def json_writers(folder: Path) -> None:
    import orjson
    import pyarrow as pa

    from textknn.writers import write_table

    def row_by_row(path: Path, batches: list[pa.Table]) -> None:
        with path.open("wb") as file:
            for batch in batches:
                file.writelines(orjson.dumps(row) + b"\n" for row in batch.to_pylist())

    print("| Texts | Writer | CPU, s |\n|---|---|---|")
    for shape, (count, sentences) in SHAPES.items():
        table = pa.Table.from_pylist(list(itertools.islice(rows(sentences), count)))
        batches = list(map(pa.table, table.to_batches(count // 12)))
        for name, write in ("textknn", write_table), ("orjson, row by row", row_by_row):
            start = time.process_time()
            write(folder / "out.jsonl", batches)
            print(f"| {count:,} {shape} | {name} | {time.process_time() - start:.2f} |", flush=True)


def measure(title: str, *arguments: str | Path) -> None:
    start = time.perf_counter()
    process = subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{title} failed")
    megabytes = usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
    seconds = f"{time.perf_counter() - start:.1f} ({usage.ru_utime + usage.ru_stime:.1f})"
    print(f"| {title} | {arguments[0]} | {megabytes:.0f} | {seconds} |", flush=True)


def memory(folder: Path, gigabytes: float) -> None:
    model, out = folder / "model", folder / "out.csv"
    print("| Input | Command | Peak, MB | s (CPU) |\n|---|---|---|---|")
    measure("the demo corpus", "train", CORPUS, "--model", model)
    measure("the demo corpus", "classify", CORPUS, "--model", model, "--out", out)

    document, long = folder / "long.csv", "a 5 MB document with no punctuation"
    text = re.sub(r"\W", "", next(rows(65_000))["text"])[:1_700_000]
    document.write_text(f"{CORPUS.read_text('utf-8')}T0,,交通出行,{text}\n", "utf-8")
    measure(long, "train", document, "--model", folder / "other")
    measure(long, "classify", document, "--model", model, "--out", out)

    large = folder / "large.csv"
    with large.open("w", encoding="utf-8", newline="") as file:
        writer, source = csv.DictWriter(file, ["id", "label", "text"]), rows(10)
        writer.writeheader()
        while file.tell() < gigabytes * (1 << 30):
            writer.writerows(itertools.islice(source, 10_000))
    title = f"a {gigabytes:g} GB CSV of {int(next(source)['id']):,} rows"
    measure(title, "inspect", large)
    measure(title, "classify", large, "--model", model, "--out", out)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["speed", "json", "memory"])
    parser.add_argument("--gigabytes", type=float, default=2)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if options.what == "speed":
            speed(Path(scratch))
        elif options.what == "json":
            json_writers(Path(scratch))
        else:
            memory(Path(scratch), options.gigabytes)
