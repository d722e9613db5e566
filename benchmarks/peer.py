"""The fastest accurate peer: rjieba's words, TF-IDF and scikit-learn's linear SVM.

    python benchmarks/peer.py TRAIN.jsonl TEST.jsonl OUT.jsonl [--whole-texts]

It needs rjieba and scikit-learn, and nothing of textknn, so give it an environment of its own.
It segments on every core, and reads the same part of a long text as textknn does.
"""

import argparse
import json
import multiprocessing
import os

import rjieba

FIRST_CHARACTERS, LAST_CHARACTERS = 1667, 333
TEXTS_IN_A_TASK = 64


def both_ends(text: str) -> str:
    if len(text) <= FIRST_CHARACTERS + LAST_CHARACTERS:
        return text
    return text[:FIRST_CHARACTERS] + text[-LAST_CHARACTERS:]


def spaced(text: str) -> str:
    """Words joined by spaces, as one string passes between processes faster than a list."""
    return " ".join(rjieba.cut(text.lower()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=argparse.FileType(encoding="utf-8"))
    parser.add_argument("test", type=argparse.FileType(encoding="utf-8"))
    parser.add_argument("out", type=argparse.FileType("w", encoding="utf-8"))
    parser.add_argument("--whole-texts", action="store_true")
    options = parser.parse_args()
    known, wanted = list(map(json.loads, options.train)), list(map(json.loads, options.test))
    texts = [row["text"] for row in known + wanted]
    if not options.whole_texts:
        texts = list(map(both_ends, texts))

    with multiprocessing.Pool(len(os.sched_getaffinity(0))) as workers:
        pending = workers.map_async(spaced, texts, TEXTS_IN_A_TASK)
        # Imported while the workers segment.
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.pipeline import make_pipeline
        from sklearn.svm import LinearSVC

        documents = pending.get()

    model = make_pipeline(
        TfidfVectorizer(analyzer=str.split, min_df=2, sublinear_tf=True),
        LinearSVC(class_weight="balanced", random_state=0),
    )
    model.fit(documents[: len(known)], [row["label"] for row in known])
    labels = model.predict(documents[len(known) :]).tolist()
    with options.out as out:
        for row, label in zip(wanted, labels, strict=True):
            out.write(json.dumps({"id": row["id"], "label": label}, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    main()
