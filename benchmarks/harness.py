"""What the benchmarks share: splits, whole-process timing and scoring."""

import argparse
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import click
from sklearn.metrics import accuracy_score, f1_score
from sklearn.preprocessing import MultiLabelBinarizer

SPLITS = ("fudan", "sogou", "titles", "lihkg")
TEXTKNN = str(Path(sys.executable).with_name("textknn"))
# A child's peak memory starts from its parent's, so a small process stands between.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[2:], check=True)
open(sys.argv[1], "w").write(str(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss))
"""

corpora_argument = click.argument(
    "corpora", type=click.Path(exists=True, file_okay=False, path_type=Path)
)


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """The peak resident memory of the largest process."""


def measure(commands: Sequence[Sequence[str | Path]]) -> Cost:
    """Run commands one after another."""
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    start, peak = time.perf_counter(), 0
    for command in commands:
        words = list(map(str, command))
        with tempfile.NamedTemporaryFile("r") as report:
            launched = [sys.executable, "-S", "-c", LAUNCHER, report.name, *words]
            done = subprocess.run(launched, capture_output=True, text=True, env=environment)
            if done.returncode:
                sys.exit(f"{shlex.join(words)} failed:\n{done.stderr[-3000:]}")
            peak = max(peak, int(report.read()))
    return Cost(time.perf_counter() - start, peak / 1024)


def typical(costs: Sequence[Cost]) -> Cost:
    """The median time of several runs, and the highest peak."""
    seconds = statistics.median(cost.seconds for cost in costs)
    return Cost(seconds, max(cost.megabytes for cost in costs))


def add_against_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--against",
        type=Path,
        metavar="TEXTKNN",
        help="another checkout's .venv/bin/textknn, to time in turn with this one",
    )


def checkouts(against: Path | None) -> dict[str, str]:
    """The `textknn` commands to time, by name."""
    return {"this": TEXTKNN} | ({"other": str(against.absolute())} if against else {})


def add_peer_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--peer",
        action="append",
        default=[],
        metavar="NAME=COMMAND",
        help="a command that trains on {train}, and labels the rows of {test} in {out}",
    )


def peer_commands(peers: Sequence[str], **files: Path) -> dict[str, list[str]]:
    """Each `NAME=COMMAND` as a list of words, with the files in place of their names in braces."""
    commands = {}
    for peer in peers:
        name, _, command = peer.partition("=")
        commands[name] = [word.format(**files) for word in shlex.split(command)]
    return commands


def read_rows(file: Path) -> list[dict[str, str]]:
    with file.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def labels_by_id(file: Path, field: str = "label") -> dict[str, Any]:
    with file.open(encoding="utf-8") as lines:
        return {row["id"]: row[field] for row in map(json.loads, lines)}


def score(test: Path, predictions: Path) -> str:
    """Accuracy / macro-F1, by scikit-learn. A null label is wrong."""
    labels = labels_by_id(test)
    if any(isinstance(label, list) for label in labels.values()):
        return score_sets(labels, labels_by_id(predictions, "labels"))
    guesses = labels_by_id(predictions)
    truth, guessed = list(labels.values()), [guesses[record] or "" for record in labels]
    f1 = f1_score(truth, guessed, labels=sorted(set(truth)), average="macro")
    return f"{100 * accuracy_score(truth, guessed):.2f} / {100 * f1:.2f}"


def score_sets(labels: dict[str, list[str]], guesses: dict[str, list[str]]) -> str:
    """Micro-F1 / macro-F1. The mean is over the classes that occur as true labels."""
    rows = [*labels.values(), *(guesses[record] or [] for record in labels)]
    table = MultiLabelBinarizer().fit_transform(rows)
    truth, guessed = table[: len(labels)], table[len(labels) :]
    macro = f1_score(truth, guessed, labels=truth.any(axis=0).nonzero()[0], average="macro")
    return f"{100 * f1_score(truth, guessed, average='micro'):.2f} / {100 * macro:.2f}"
