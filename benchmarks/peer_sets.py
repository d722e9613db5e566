"""The peer for several labels: a linear SVM for each class, on characters and their pairs.

    python benchmarks/peer_sets.py TRAIN.jsonl TEST.jsonl OUT.jsonl

A text gets every class whose SVM accepts it, and the best one in any case. It fits on every core.
"""

import json
import sys
from pathlib import Path

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC


def main(train: Path, test: Path, out: Path) -> None:
    known, wanted = (list(map(json.loads, f.read_bytes().splitlines())) for f in (train, test))
    binarizer = MultiLabelBinarizer()
    model = make_pipeline(
        TfidfVectorizer(analyzer="char", ngram_range=(1, 2), min_df=2, sublinear_tf=True),
        OneVsRestClassifier(LinearSVC(class_weight="balanced", random_state=0), n_jobs=-1),
    )
    truth = binarizer.fit_transform(row["label"] for row in known)
    model.fit([row["text"] for row in known], truth)
    decisions = model.decision_function([row["text"] for row in wanted])
    chosen = (decisions > 0) | (decisions == decisions.max(axis=1, keepdims=True))
    with out.open("w", encoding="utf-8") as lines:
        for row, labels in zip(wanted, binarizer.inverse_transform(chosen), strict=True):
            lines.write(json.dumps({"id": row["id"], "labels": labels}, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
