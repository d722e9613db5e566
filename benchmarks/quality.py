"""Each method's scores and calibration on the test splits.

python benchmarks/quality.py CORPORA
"""

import sys
from pathlib import Path

from harness import SPLITS

import textknn
from textknn.settings.training import PRESETS


def main(corpora: Path) -> None:
    for method in PRESETS:
        for split in SPLITS:
            model = textknn.train(corpora / split / "train.jsonl", method=method)
            scores = model.evaluate(corpora / split / "test.jsonl")
            print(
                f"{method:12} {split:7} {100 * scores.accuracy:.2f} / {100 * scores.macro_f1:.2f}"
                f"  calibration error {scores.calibration_error:.3f}  k {model.model.tuning.k}"
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
