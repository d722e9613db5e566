"""What a query costs as the training set grows, and what the bound on the index costs in accuracy.

    python benchmarks/growth.py CORPORA

The training texts are spliced from headlines, as in scale.py. A query's cost is the CPU time of
answering a batch on one core, terms included, over the number of its texts.
"""

import itertools
import random
import sys
import time
from pathlib import Path
from unittest.mock import patch

import pyarrow as pa
from harness import read_rows
from scale import documents

import textknn
from textknn.settings.training import AnswerSettings

SMALL, LARGE, TEMPLATED = 20_000, 1_000_000, 200_000
QUERIES, RUNS = 10_000, 5
SHARE_INDEXED = 0.2
PLACES = [first + second for first in "东南西北中新老" for second in "湖山桥街园港岭"]
FAULTS = {"供水": "停水", "供电": "停电", "燃气": "停气", "供暖": "停暖"}


def microseconds(classifier: textknn.Classifier, texts: list[str]) -> float:
    column, times = pa.array(texts), []
    for _ in range(RUNS):
        start = time.thread_time()
        classifier.model.answer(column, AnswerSettings())
        times.append(time.thread_time() - start)
    return 1e6 * min(times) / len(texts)


def from_one_template(count: int, seed: int) -> list[tuple[str, str]]:
    """Tickets as long as a headline, which differ only in a place, three numbers and a fault."""
    chance, rows = random.Random(seed), []
    for _ in range(count):
        place, label = chance.choice(PLACES), chance.choice(list(FAULTS))
        block, flat, days = chance.randrange(40), chance.randrange(900), chance.randrange(9)
        rows.append((f"市民反映{place}小区{block}栋{flat}室{FAULTS[label]}{days}天，请处理", label))
    return rows


def main(titles: Path) -> None:
    train, test = read_rows(titles / "train.jsonl"), read_rows(titles / "test.jsonl")
    queries, costs = [row["text"] for row in test], []
    for size in SMALL, LARGE:
        classifier = textknn.train(list(itertools.islice(documents(train, "short"), size)))
        costs.append(microseconds(classifier, queries))
        print(f"{size:,} texts: {costs[-1]:.1f} µs a query, {costs[-1] / costs[0]:.2f}x")

    templated = [text for text, _ in from_one_template(QUERIES, seed=1)]
    cost = microseconds(textknn.train(from_one_template(TEMPLATED, seed=0)), templated)
    print(f"{TEMPLATED:,} texts from one template: {cost:.1f} µs a query, {cost / costs[0]:.2f}x")

    for share in 1, SHARE_INDEXED:
        with patch("textknn.knn.subset.MOST_INDEXED", round(share * len(train))):
            scores = textknn.train(titles / "train.jsonl").evaluate(titles / "test.jsonl")
        print(
            f"titles with {share:.0%} indexed: accuracy {scores.accuracy:.2%}, "
            f"calibration error {scores.calibration_error:.3f}"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]) / "titles")
