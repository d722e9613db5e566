"""`train` plus `classify` against peers or another checkout: medians of alternating runs.

    python benchmarks/speed.py CORPORA --peer 'svm=python benchmarks/peer.py {train} {test} {out}'
    python benchmarks/speed.py CORPORA --splits bulk --against ../other/.venv/bin/textknn

Times are of whole processes. Each row's ratio is its time over that of the split's first row.
"""

import argparse
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path

from harness import (
    SPLITS,
    add_against_option,
    add_peer_option,
    checkouts,
    measure,
    peer_commands,
    score,
    typical,
)

API = "import sys, textknn; textknn.train(sys.argv[1]).classify(sys.argv[2], sys.argv[3])"

Commands = list[list[str | Path]]


def textknn_commands(textknn: str, way: str, train: Path, test: Path, out: Path) -> Commands:
    """`way` is "api", "spark" or a method. The model is saved beside `out`."""
    if way == "api":
        return [[Path(textknn).with_name("python"), "-c", API, train, test, out]]
    method, engine = ("learned", "spark") if way == "spark" else (way, "local")
    shared = ["--model", out.with_name("model"), "--engine", engine]
    return [
        [textknn, "train", train, "--method", method, *shared],
        [textknn, "classify", test, "--out", out, *shared],
    ]


def race(split: Path, options: argparse.Namespace, scratch: Path) -> None:
    """Run each contestant in turn, so that a change in the machine's load falls on all alike."""
    files = {"train": split / "train.jsonl", "test": split / "test.jsonl"}
    out = scratch / "out.jsonl"
    contestants = {
        f"{way} ({checkout})": textknn_commands(textknn, way, out=out, **files)
        for way in options.ours
        for checkout, textknn in checkouts(options.against).items()
    }
    for name, command in peer_commands(options.peer, out=out, **files).items():
        contestants[name] = [command]

    costs, scores = defaultdict(list), {}
    for _ in range(options.runs):
        for name, commands in contestants.items():
            scratch.mkdir()
            costs[name].append(measure(commands))
            if name not in scores:
                scores[name] = score(files["test"], out)
            shutil.rmtree(scratch)

    first = typical(next(iter(costs.values())))
    for name, runs in costs.items():
        cost = typical(runs)
        print(
            f"{split.name:7} {name:20} {scores[name]} {cost.seconds:6.2f} s "
            f"{cost.seconds / first.seconds:5.2f}x {cost.megabytes:5.0f} MB",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--splits", nargs="+", default=[*SPLITS, "bulk"])
    parser.add_argument("--ours", nargs="+", default=["learned"], help="methods, api or spark")
    parser.add_argument("--runs", type=int, default=3)
    add_against_option(parser)
    add_peer_option(parser)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for split in options.splits:
            race(options.corpora / split, options, Path(folder, "run"))


if __name__ == "__main__":
    main()
