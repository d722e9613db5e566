"""Accuracy and time with an encoder, and what it saves to encode only the texts in doubt.

python benchmarks/encoder.py CORPORA SPLIT [--encoder NAME]
"""

import argparse
import time
from pathlib import Path

import pyarrow as pa
from harness import read_rows

import textknn

# Encoding every text is timed on this many, and scaled up.
TEXTS_TIMED = 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("split")
    parser.add_argument("--encoder", default="google-bert/bert-base-chinese")
    options = parser.parse_args()
    train, test = (options.corpora / options.split / f"{half}.jsonl" for half in ("train", "test"))

    start = time.perf_counter()
    classifier = textknn.train(train, encoder=options.encoder)
    trained = time.perf_counter()
    scores = classifier.evaluate(test)
    classified = time.perf_counter()
    print(f"accuracy {100 * scores.accuracy:.2f}, calibration error {scores.calibration_error:.3f}")
    print(f"training {trained - start:.0f} s, classifying {classified - trained:.0f} s")

    texts, model = pa.array([row["text"] for row in read_rows(test)]), classifier.model
    timed = texts[:TEXTS_TIMED]
    start = time.perf_counter()
    model.encoder.encode(timed)
    whole = (time.perf_counter() - start) * len(texts) / len(timed)
    print(f"{model.wants_encoder(texts).mean():.1%} were encoded; all would take {whole:.0f} s")


if __name__ == "__main__":
    main()
