"""Confidence on a class that was never seen, on junk, and with near-copies in training.

python benchmarks/confidence.py CORPORA
"""

import random
import sys
from pathlib import Path

import numpy as np
from harness import read_rows

import textknn

KEPT_SHARE, HIGH_CONFIDENCE = 0.9, 0.8
COPIED_TEXTS = 2000
SHORT = ["测试", "你好", "谢谢", "不知道", "好的好的", "测试一下", "123456", "啊啊啊啊啊啊啊啊"]
ENGLISH = [
    "test",
    "asdf qwer zxcv",
    "Please call me back tomorrow about this",
    "The kettle had boiled twice before anyone came down, and by then the toast was cold. " * 3,
]


def confidences(model: textknn.Classifier, texts: list) -> np.ndarray:
    return np.array([answer.confidence or 0 for answer in model.predict(texts)])


def unseen_classes(train: list[dict], test: list[dict]) -> None:
    """Leave each class out in turn. The least confidence is the one that keeps 90% of the rest."""
    labels, caught, high = np.array([row["label"] for row in test]), [], []
    for unseen in np.unique(labels):
        sure = confidences(textknn.train([row for row in train if row["label"] != unseen]), test)
        least = np.quantile(sure[labels != unseen], 1 - KEPT_SHARE)
        caught.append((sure[labels == unseen] < least).mean())
        high.append((sure[labels == unseen] >= HIGH_CONFIDENCE).mean())
    print(f"  an unseen class: abstains on {np.mean(caught):.1%}, sure of {np.mean(high):.1%}")


def junk(train: list[dict]) -> None:
    model, chance = textknn.train(train), random.Random(0)
    used = "".join(row["text"][:100] for row in train[:COPIED_TEXTS])
    kinds = {
        "a few characters": SHORT,
        "English": ENGLISH,
        "random characters": [
            "".join(chr(chance.randrange(0x4E00, 0x9FA6)) for _ in range(size))
            for size in range(5, 200, 5)
        ],
        "shuffled characters": ["".join(chance.choices(used, k=size)) for size in range(5, 200, 5)],
    }
    means = (f"{name} {confidences(model, texts).mean():.2f}" for name, texts in kinds.items())
    print("  mean confidence in junk:", ", ".join(means))


def near_copies(train: list[dict], test: list[dict], copies: int) -> None:
    """Each copy has one character of the text replaced, and a number added."""
    chance, rows = random.Random(0), []
    for row in train[:COPIED_TEXTS]:
        for _ in range(copies):
            text, at = row["text"], chance.randrange(len(row["text"]))
            copy = f"{text[:at]}{chance.choice(text)}{text[at + 1 :]} {chance.randrange(1000)}"
            rows.append((copy, row["label"]))
    scores = textknn.train(rows).evaluate(test)
    print(
        f"  {copies} near-copies: accuracy {scores.accuracy:.1%}, "
        f"calibration error {scores.calibration_error:.3f}"
    )


def main(corpora: Path) -> None:
    for split in "titles", "sogou":
        print(split)
        train, test = (read_rows(corpora / split / f"{half}.jsonl") for half in ("train", "test"))
        junk(train)
        for copies in 5, 20:
            near_copies(train, test, copies)
        unseen_classes(train, test)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
