"""What unlabelled texts, and an encoder, add to a few labels.

python benchmarks/few_labels.py CORPORA [--encoder NAME]
"""

import argparse
from collections import Counter
from pathlib import Path

from harness import read_rows

import textknn

POOL = 12_000
LABELS_PER_CLASS = (10, 100, 1000)


def with_few_labels(rows: list[dict], count: int) -> list[dict]:
    """Each class's first `count` rows, and the rest of the first POOL rows without their labels."""
    seen, kept = Counter(), []
    for number, row in enumerate(rows):
        seen[row["label"]] += 1
        if seen[row["label"]] <= count:
            kept.append(row)
        elif number < POOL:
            kept.append(row | {"label": None})
    return kept


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--encoder")
    parser.add_argument("--splits", nargs="+", default=["titles", "sogou", "fudan"])
    parser.add_argument("--labels", nargs="+", type=int, default=LABELS_PER_CLASS)
    options = parser.parse_args()
    variants = {"labels only": {"self_training": False}, "with unlabelled texts": {}}
    if options.encoder:
        variants["and the encoder"] = {"encoder": options.encoder}
    for split in options.splits:
        train = read_rows(options.corpora / split / "train.jsonl")
        for count in options.labels:
            for name, settings in variants.items():
                model = textknn.train(with_few_labels(train, count), **settings)
                scores = model.evaluate(options.corpora / split / "test.jsonl")
                print(
                    f"{split:7} {count:5} labels a class, {name:22} {100 * scores.accuracy:.2f}"
                    f"  calibration error {scores.calibration_error:.3f}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
