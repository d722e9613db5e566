"""Falling back to a parent class against abstaining, on DuEE's rows that have one label.

    python benchmarks/levels.py CORPORA

A label such as 灾害/意外-地震 is split at the hyphen into two levels. A parent is a right answer
if the true class is under it.
"""

import sys
from pathlib import Path

import numpy as np
from harness import read_rows

import textknn
from textknn.knn.metrics import calibration_error
from textknn.labels import ancestors_of, path_of

LEAST_CONFIDENCES = (0.7, 0.8, 0.9, 0.95)


def single_label_rows(file: Path) -> list[dict[str, str]]:
    rows = []
    for row in read_rows(file):
        if len(row["label"]) == 1:
            parent, child = row["label"][0].split("-", 1)
            path = path_of([parent, child])
            rows.append({"text": row["text"], "parent": parent, "child": child, "path": path})
    return rows


def main(corpora: Path) -> None:
    train, test = (single_label_rows(corpora / f"duee/{half}.jsonl") for half in ("train", "test"))
    models = {
        "abstaining": textknn.train([(row["text"], row["path"]) for row in train]),
        "falling back": textknn.train(train, text_column="text", label_column=("parent", "child")),
    }
    for least in LEAST_CONFIDENCES:
        for name, model in models.items():
            answers = model.predict([row["text"] for row in test], min_confidence=least)
            given = [(a, row) for a, row in zip(answers, test, strict=True) if a.label]
            right = np.array([answer.label in ancestors_of(row["path"]) for answer, row in given])
            confidence = np.array([answer.confidence for answer, _ in given])
            is_parent = np.array([len(ancestors_of(answer.label)) == 1 for answer, _ in given])
            print(
                f"at {least:<4} {name:12} answers {len(given) / len(test):.2%} of {len(test):,}, "
                f"{right.mean():.2%} right, calibration error "
                f"{calibration_error(right, confidence):.3f}; "
                f"{is_parent.sum()} parents, {right[is_parent].sum()} right"
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
