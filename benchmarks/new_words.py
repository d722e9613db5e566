"""Measure new-word discovery. CORPORA is the folder of public corpora."""

import json
import random
import re
import shlex
import statistics
import sys
import tempfile
import time
import warnings
from collections import Counter
from collections.abc import Collection, Hashable
from functools import partial
from itertools import accumulate, pairwise
from pathlib import Path
from typing import TextIO
from unittest.mock import patch

import click
import numpy as np
from harness import SPLITS, TEXTKNN, corpora_argument, measure, read_rows
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

import textknn
from textknn.newwords import network, ranking
from textknn.pipeline.discovery import Discovery
from textknn.text.chinese import CHINESE
from textknn.text.codes import text_of
from textknn.text.jieba_data import jieba_entries

SHORT_CHINESE = re.compile(f"{CHINESE}{{2,4}}")
HIDDEN_IN = ("sogou/test.jsonl", "fudan/test.jsonl", "titles/train.jsonl")
GROWN = ("lihkg/train.jsonl", "duee/train.jsonl", "titles/train.jsonl", "sogou/test.jsonl")


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@corpora_argument
def hidden(corpora: Path) -> None:
    """Hide a quarter of the known words that a corpus often uses, and ask for as many back."""
    for name in HIDDEN_IN:
        uses = token_counts(corpora / name)
        for least in (20, 5):
            base, gone = hide_words(uses, least)
            share = recovered(corpora / name, base, gone)
            print(f"{name}, used {least}+ times: {share:.1%} of {len(gone):,}", flush=True)


def token_counts(file: Path) -> Counter[str]:
    uses: Counter[str] = Counter()
    for line in file.read_bytes().splitlines():
        uses.update(textknn.segment(json.loads(line)["text"]))
    return uses


def jieba_words() -> dict[str, int]:
    codes, offsets, frequencies = jieba_entries()
    spelled = text_of(codes)
    words = (spelled[start:stop] for start, stop in pairwise(offsets.tolist()))
    return dict(zip(words, frequencies.tolist(), strict=True))


def hide_words(uses: Counter[str], least: int) -> tuple[dict[str, int], set[str]]:
    """jieba's dictionary less a quarter of the short words used `least` times, and that quarter."""
    known = jieba_words()
    often = sorted(word for word in known if uses[word] >= least and SHORT_CHINESE.fullmatch(word))
    gone = set(random.Random(0).sample(often, len(often) // 4))
    return {word: count for word, count in known.items() if word not in gone}, gone


def recovered(file: Path, base: dict[str, int], gone: set[str]) -> float:
    """The share of the hidden words among as many discovered ones."""
    found = textknn.discover(file, base_dictionary=base, top=len(gone))
    return len(gone.intersection(found.dictionary)) / len(gone)


@main.command("network")
@corpora_argument
@click.option("--source", default="sogou/test.jsonl", show_default=True)
@click.option("--runs", default=3, show_default=True)
def compare_networks(corpora: Path, source: str, runs: int) -> None:
    """The ranking's own network against scikit-learn's: time, and hidden words recovered."""
    base, gone = hide_words(token_counts(corpora / source), least=20)
    with patch.object(ranking, "out_of_fold", wraps=network.out_of_fold) as spy:
        recovered(corpora / source, base, gone)
    training_data = spy.call_args.args

    imports = "import textknn.pipeline.discovery"
    extra_import = statistics.median(
        measure([[sys.executable, "-c", f"{imports}, sklearn.neural_network"]]).seconds
        - measure([[sys.executable, "-c", imports]]).seconds
        for _ in range(runs)
    )
    warnings.simplefilter("ignore", ConvergenceWarning)
    for name, fit, import_seconds in (
        ("textknn", network.fit_and_predict, 0.0),
        ("MLPClassifier, as many batches", partial(fit_by_library, epochs=1), extra_import),
        ("MLPClassifier, five passes over them", partial(fit_by_library, epochs=5), extra_import),
    ):
        with patch.object(network, "fit_and_predict", fit):
            share = recovered(corpora / source, base, gone)
            seconds = []
            for _ in range(runs):
                start = time.perf_counter()
                network.out_of_fold(*training_data)
                seconds.append(time.perf_counter() - start)
        print(
            f"{name}: import {import_seconds:.2f} s, fit {statistics.median(seconds):.2f} s, "
            f"{share:.1%} of {len(gone):,} hidden words",
            flush=True,
        )


def fit_by_library(
    inputs: np.ndarray,
    known: np.ndarray,
    weights: np.ndarray,
    queries: np.ndarray,
    seed: int,
    epochs: int,
) -> np.ndarray:
    """`network.fit_and_predict` by scikit-learn, with the same size, batches and draw of rows."""
    rows = network.draw_batches(weights, np.random.default_rng(seed)).ravel()
    classifier = MLPClassifier(
        [network.HIDDEN_UNITS],
        batch_size=network.BATCH_ROWS,
        # Its rate is constant, so it gets the mean of ours, which falls evenly to 0.
        learning_rate_init=network.LEARNING_RATE / 2,
        max_iter=epochs,
        random_state=seed,
    )
    return classifier.fit(inputs[rows], known[rows]).predict_proba(queries)[:, 1]


@main.command()
@corpora_argument
@click.option("--split", "splits", multiple=True, default=SPLITS, show_default=True)
def accuracy(corpora: Path, splits: tuple[str, ...]) -> None:
    """Test accuracy on each split, without and with the discovered dictionary."""
    for name in splits:
        train, test = corpora / name / "train.jsonl", corpora / name / "test.jsonl"
        found = textknn.discover(train, word_contexts=0)
        without, fed = (
            textknn.train(train, dictionary=dictionary).evaluate(test).accuracy
            for dictionary in ({}, found.dictionary)
        )
        print(f"{name}: {size_of(found)}, {without:.2%} to {fed:.2%}", flush=True)


def size_of(found: Discovery) -> str:
    return f"{len(found.words):,} words and {len(found.removals):,} removals"


@main.command()
@click.argument("file", type=click.File(encoding="utf-8-sig"))
@click.option("--characters", default=180_000, help="Discover in pieces of this size.")
@click.option("--raw", type=click.File(encoding="utf-8-sig"), help="More text to discover in.")
def gold(file: TextIO, characters: int, raw: TextIO | None) -> None:
    """Word F1 against a gold segmentation, a FILE with white space between its words."""
    pieces: dict[int, list[list[str]]] = {}
    lines = [line.split() for line in file]
    for line, end in zip(lines, accumulate(len("".join(line)) for line in lines), strict=True):
        pieces.setdefault(end // characters, []).append(line)
    more = raw.read().splitlines() if raw else []
    for piece in pieces.values():
        texts = ["".join(line) for line in piece]
        found = textknn.discover(list(filter(None, texts + more)), word_contexts=0)
        additions = {word: frequency for word, frequency in found.dictionary.items() if frequency}
        before, added, after = (
            100 * word_f1(piece, textknn.segment(texts, words))
            for words in ({}, additions, found.dictionary)
        )
        print(
            f"{size_of(found)}: F1 {before:.2f}, {added:.2f} with the words, {after:.2f} with both",
            flush=True,
        )


def word_f1(expected: list[list[str]], found: list[list[str]]) -> float:
    right, ours = (
        set(pairwise(accumulate((len(word) for line in lines for word in line), initial=0)))
        for lines in (expected, found)
    )
    return 2 * len(right & ours) / (len(right) + len(ours))


@main.command()
@corpora_argument
@click.option("--source", "sources", multiple=True, default=GROWN, show_default=True)
@click.option("--rows", type=int, help="Take only so many of each source's rows.")
def stability(corpora: Path, sources: tuple[str, ...], rows: int | None) -> None:
    """How much of the dictionary comes or goes when a corpus gets 2% more rows."""
    for name in sources:
        texts = [row["text"] for row in read_rows(corpora / name)]
        texts = random.Random(0).sample(texts, min(rows or len(texts), len(texts)))
        before, after = (
            textknn.discover(texts[:size], word_contexts=0)
            for size in (round(len(texts) / 1.02), len(texts))
        )
        changes = [
            f"{changed(old, new):.1%} of {len(old):,} {kind}"
            for kind, old, new in (
                ("entries", entries_of(before), entries_of(after)),
                ("new words", *(found.words["word"].to_pylist() for found in (before, after))),
                ("removals", *(found.removals["word"].to_pylist() for found in (before, after))),
            )
        ]
        print(f"{name}: {', '.join(changes)}", flush=True)


def entries_of(found: Discovery) -> list[tuple[str, bool]]:
    """Each entry's word, and whether it is a removal."""
    return [(word, frequency == 0) for word, frequency in found.dictionary.items()]


def changed(old: Collection[Hashable], new: Collection[Hashable]) -> float:
    """The entries that came and those that went, as a share of the old ones."""
    return len(set(old) ^ set(new)) / max(len(old), 1)


@main.command()
@corpora_argument
@click.option("--peer", help="A command to compare with. The corpus's path is appended to it.")
@click.option("--source", default="sogou/test.jsonl", show_default=True)
@click.option("--engine", default="local", show_default=True)
@click.option("--runs", default=3, show_default=True)
def speed(corpora: Path, peer: str | None, source: str, engine: str, runs: int) -> None:
    """Time and peak memory of whole processes, as medians of alternating runs."""
    with tempfile.TemporaryDirectory() as folder:
        commands = {"textknn": [TEXTKNN, "discover", "--engine", engine, "--out", f"{folder}/out"]}
        commands |= {"peer": shlex.split(peer)} if peer else {}
        rounds = [
            [measure([[*command, corpora / source]]) for command in commands.values()]
            for _ in range(runs)
        ]
    for name, results in zip(commands, zip(*rounds, strict=True), strict=True):
        seconds, peak = map(statistics.median, zip(*results, strict=True))
        print(f"{name}: {seconds:.1f} s, {peak:,.0f} MB")


if __name__ == "__main__":
    main()
