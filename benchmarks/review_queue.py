"""Accuracy from no labels on, with texts labelled in the queue's order or at random.

    python benchmarks/review_queue.py CORPORA [--validation] [--seeds N] [--labels N ...]

Each seed draws a corpus from a split's training half, and hides its labels. The true label stands
in for the person. The queue is ordered again after each page of labels, as it is under the pages.
Both ways train with the default settings on the whole corpus, labelled or not, and are scored on
the test half. With --validation they are scored on other rows of the training half.
"""

import argparse
import random
import statistics
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
from harness import read_rows

import textknn
from textknn.pipeline import ordering
from textknn.review_queue import SAVES_TO_REORDER
from textknn.text.near_duplicates import in_fifth, signatures

CORPUS_ROWS, VALIDATION_ROWS = 9000, 3000
LABELS = (50, 100, 200, 300)


def by_queue(rows: list[dict], count: int) -> list[int]:
    """The rows that the queue offers first. They are shuffled, and a place stands for a hash."""
    texts = pa.chunked_array([[row["text"] for row in rows]])
    excerpts = pa.chunked_array([ordering.as_read(texts)])
    waiting = ordering.sampled(signatures(texts[: ordering.CANDIDATES]), labelled=0)
    done = np.empty(0, np.int64)
    while len(done) < count:
        labels = [rows[number]["label"] for number in done]
        examples, held_out = excerpts.take(done), in_fifth(waiting)
        order = ordering.teaching_order(excerpts.take(waiting), examples, labels, held_out)
        done = np.append(done, waiting[list(islice(order, SAVES_TO_REORDER))])
        waiting = np.setdiff1d(waiting, done)
    return done.tolist()


def accuracy(rows: list[dict], labelled: list[int], test: list[dict]) -> float:
    known = set(labelled)
    corpus = [row if at in known else row | {"label": None} for at, row in enumerate(rows)]
    return 100 * textknn.train(corpus).evaluate(test).accuracy


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--splits", nargs="+", default=["titles", "sogou"])
    parser.add_argument("--labels", nargs="+", type=int, default=LABELS)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--validation", action="store_true")
    options = parser.parse_args()
    most = max(options.labels)
    print("| Split | Labels | At random | By the queue | Gain with each seed |")
    print("|---|---|---|---|---|")
    for split in options.splits:
        train = read_rows(options.corpora / split / "train.jsonl")
        scores = {count: [] for count in options.labels}
        for seed in range(options.seeds):
            drawn = random.Random(seed).sample(train, CORPUS_ROWS + VALIDATION_ROWS)
            rows, test = drawn[:CORPUS_ROWS], drawn[CORPUS_ROWS:]
            if not options.validation:
                test = read_rows(options.corpora / split / "test.jsonl")
            orders = (list(range(most)), by_queue(rows, most))
            for count, pairs in scores.items():
                pairs.append([accuracy(rows, order[:count], test) for order in orders])
        for count, pairs in scores.items():
            at_random, queued = map(statistics.mean, zip(*pairs, strict=True))
            gains = ", ".join(f"{second - first:+.1f}" for first, second in pairs)
            print(f"| {split} | {count} | {at_random:.1f} | {queued:.1f} | {gains} |", flush=True)


if __name__ == "__main__":
    main()
