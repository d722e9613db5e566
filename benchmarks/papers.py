"""The experiments of the three source papers, as closely as the public corpora allow.

python benchmarks/papers.py CORPORA
"""

import sys
import time
from collections import Counter
from pathlib import Path
from unittest.mock import patch

from harness import read_rows

import textknn
from textknn.api.comparison import compare_on
from textknn.engine import open_engine
from textknn.features.relatedness import affinity
from textknn.features.weighting import scaled
from textknn.knn.metrics import Metrics
from textknn.knn.relatedness import Relatedness
from textknn.readers.duplicates import distinct
from textknn.readers.reading import Reading
from textknn.readers.schemas import TEXTS
from textknn.settings.training import TrainSettings

Rows = list[dict[str, str]]


def largest(rows: Rows, count: int) -> list[str]:
    return [label for label, _ in Counter(row["label"] for row in rows).most_common(count)]


def at_most(rows: Rows, labels: list[str], each: int) -> Rows:
    """The splits are in hash order, so the first rows of a class are a random sample."""
    return [row for label in labels for row in [r for r in rows if r["label"] == label][:each]]


def show(name: str, metrics: Metrics) -> None:
    scores = metrics.accuracy, metrics.macro_precision, metrics.macro_recall, metrics.macro_f1
    print(f"  {name:32}", "accuracy {:.2%} P {:.2%} R {:.2%} F1 {:.2%}".format(*scores))


def information_gain(train: Rows, test: Rows) -> None:
    labels = largest(train, 6)
    train, test = at_most(train, labels, 1000), at_most(test, labels, len(test))
    start = time.perf_counter()
    model = textknn.train(train, method="ig")
    print(f"ig: {len(train)} texts, trained in {time.perf_counter() - start:.1f} s")
    show("300 words", model.evaluate(test))
    model = textknn.train(train, method="knn", min_df=4)
    show(f"all {model.model.vocabulary.size} words", model.evaluate(test))


def relatedness(train: Rows, test: Rows) -> None:
    train = at_most(train, largest(train, 20), 500)
    print(f"relatedness: {len(train)} texts")
    show("majority knn", textknn.train(train, method="knn", vote="majority").evaluate(test))
    show("weighted knn", textknn.train(train, method="knn").evaluate(test))
    show("1 + rho * a", textknn.train(train, method="relatedness").evaluate(test))
    show(
        "1 + rho * a, 7 partitions",
        textknn.train(train, method="relatedness", partitions=7).evaluate(test),
    )

    def as_in_the_paper(metric, weighted):
        return scaled(weighted, affinity(weighted, metric.related))

    with patch.object(Relatedness, "embed", as_in_the_paper):
        show("rho * a", textknn.train(train, method="relatedness").evaluate(test))


def centroids(train: Rows, test: Rows) -> None:
    labels = largest(train, 10)
    train, test = at_most(train, labels, 174), at_most(test, labels, 93)
    print(f"centroids: {len(train)} texts, {len(test)} to test")
    with open_engine() as engine:
        halves = (engine.load(distinct(Reading(rows)), TEXTS) for rows in (train, test))
        for result in compare_on(*halves, TrainSettings()):
            show(result.method, result.metrics)
    for k in (1, 3, 5, 10, 20, 30):
        show(f"centroids, k = {k}", textknn.train(train, method="centroids", k=k).evaluate(test))


def main(corpora: Path) -> None:
    for experiment, split in (
        (information_gain, "fudan"),
        (relatedness, "sogou"),
        (centroids, "fudan"),
    ):
        experiment(*(read_rows(corpora / split / f"{half}.jsonl") for half in ("train", "test")))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
