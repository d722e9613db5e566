"""Compile the kernels into their cache on disk, so that no real run has to."""

import csv
import multiprocessing
import tempfile
import typing
from dataclasses import replace

import textknn
from textknn.demo import CORPUS
from textknn.knn.shortlist import SHORTLISTING
from textknn.settings.training import Method

# The number is there for the kernels that mask it.
TEXTS = ["小区门口的路灯坏了三天，电话13800000000"]
RISING_NAME, RISING_TEXTS = "锦澜雅苑", 12


def warm_training() -> None:
    for method in typing.get_args(Method):
        with tempfile.TemporaryDirectory() as folder:
            textknn.train(CORPUS, method=method, model=f"{folder}/model").model.suspects(1)
            textknn.load(f"{folder}/model").classify(TEXTS, f"{folder}/out.jsonl", explain=True)


def warm_shortlists() -> None:
    """The demo corpus is small enough to be searched exactly."""
    model = textknn.train(CORPUS).model
    index = replace(model.voter.index, shortlisting=SHORTLISTING)
    textknn.Classifier(replace(model, voter=replace(model.voter, index=index))).predict(TEXTS)


def warm_discovery() -> None:
    import pyarrow as pa

    from textknn.store.word_search import Folded, in_units
    from textknn.text.near_duplicates import signatures

    textknn.discover(CORPUS, why="路灯")
    textknn.segment(TEXTS, {"该水": 0, "app": None})
    signatures(pa.array(TEXTS))
    Folded.of(pa.table({"text_hash": [0], "text": TEXTS})).having([in_units(TEXTS[0])])


def warm_trends() -> None:
    """Some kernels run only once a word has risen."""
    with CORPUS.open(encoding="utf-8-sig", newline="") as demo:
        rows = list(csv.DictReader(demo))
    for row in rows[-RISING_TEXTS:]:
        row["text"] += RISING_NAME
    textknn.trends(rows, days=1)


if __name__ == "__main__":
    # Numba compiles on one core.
    discovery = multiprocessing.Process(target=warm_discovery)
    discovery.start()
    warm_training()
    warm_shortlists()
    warm_trends()
    discovery.join()
    raise SystemExit(discovery.exitcode)
