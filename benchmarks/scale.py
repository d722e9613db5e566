"""Train, discover and classify on a large corpus and on a tenth of it.

    python benchmarks/scale.py CORPORA FOLDER [--engines local spark] [--corpora long short]

`long` is ten times Fudan's training half, made of its sentences. `short` is 2 million headlines,
each spliced from two real ones. Both are sprinkled with invented names whose number keeps growing.
They are written to FOLDER once. TEXTKNN_SPARK_MASTER sets the number of Spark workers.
A peer only trains and classifies, so compare it with those two commands.
"""

import argparse
import itertools
import json
import random
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from harness import (
    add_against_option,
    add_peer_option,
    checkouts,
    measure,
    peer_commands,
    read_rows,
    score,
)

SOURCES = {"long": ("fudan", 81_800), "short": ("titles", 2_000_000)}


def invented(chance: random.Random) -> str:
    """A name drawn from a law with a heavy tail, so that new ones never stop coming."""
    number = int(chance.paretovariate(0.15)) * 2654435761
    return "".join(chr(0x4E00 + (number >> shift) % 20_000) for shift in (0, 11, 22))


def documents(rows: list[dict[str, str]], kind: str) -> Iterator[tuple[str, str]]:
    chance, pool = random.Random(0), defaultdict(list)
    for row in rows:
        row["pieces"] = re.split("(?<=。)", row["text"]) if kind == "long" else [row["text"]]
        pool[row["label"]] += row["pieces"]
    while True:
        row = chance.choice(rows)
        pieces = chance.choices(pool[row["label"]], k=len(row["pieces"]))
        if kind == "short":
            pieces = [row["text"][: len(row["text"]) // 2], pieces[0][len(pieces[0]) // 2 :]]
        for at in range(0, len(pieces), 5):
            pieces[at] += invented(chance)
        yield "".join(pieces), row["label"]


def write_corpus(source: Path, kind: str, size: int, file: Path) -> None:
    with file.open("w", encoding="utf-8") as out:
        for number, (text, label) in enumerate(
            itertools.islice(documents(read_rows(source), kind), size)
        ):
            print(
                json.dumps({"id": number, "text": text, "label": label}, ensure_ascii=False),
                file=out,
            )


def time_textknn(textknn: str, engine: str, corpus: Path, test: Path, folder: Path) -> str:
    """A line with the cost of each command, and the scores on the test half."""
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        model, words, out = (Path(scratch, name) for name in ("model", "words.txt", "out.jsonl"))
        commands = {
            "train": [corpus, "--model", model],
            "discover": [corpus, "--out", words],
            "classify": [test, "--model", model, "--out", out],
        }
        costs = {
            name: measure([[textknn, name, *arguments, "--engine", engine]])
            for name, arguments in commands.items()
        }
        total = sum(cost.seconds for cost in costs.values())
        steps = (f"{name} {c.seconds:.1f} s {c.megabytes:.0f} MB" for name, c in costs.items())
        return ", ".join([f"{total:.1f} s", *steps, score(test, out)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--engines", nargs="+", default=["local", "spark"])
    parser.add_argument("--corpora", nargs="+", default=list(SOURCES))
    parser.add_argument("--parts", nargs="+", type=int, default=[10, 1], help="10 is a tenth")
    add_against_option(parser)
    add_peer_option(parser)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    for kind, part in itertools.product(options.corpora, options.parts):
        split, size = SOURCES[kind]
        corpus = options.folder / f"{kind}-{part}.jsonl"
        test = options.source / split / "test.jsonl"
        if not corpus.exists():
            write_corpus(test.with_name("train.jsonl"), kind, size // part, corpus)
        title = f"{kind} {size // part:,}"
        for engine in options.engines:
            for checkout, textknn in checkouts(options.against).items():
                costs = time_textknn(textknn, engine, corpus, test, options.folder)
                print(f"{title} {engine} {checkout}: {costs}", flush=True)
        out = options.folder / "out.jsonl"
        for name, command in peer_commands(options.peer, train=corpus, test=test, out=out).items():
            seconds, megabytes = measure([command])
            print(f"{title} {name}: {seconds:.1f} s {megabytes:.0f} MB, {score(test, out)}")


if __name__ == "__main__":
    main()
