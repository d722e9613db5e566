"""Compile the kernels into Numba's disk cache, so that no real run has to."""

import multiprocessing
import tempfile
import typing

import textknn
from textknn.demo import CORPUS
from textknn.settings.training import Method

TEXTS = ["小区门口的路灯坏了三天"]


def warm_training() -> None:
    for method in typing.get_args(Method):
        with tempfile.TemporaryDirectory() as folder:
            textknn.train(CORPUS, method=method, model=f"{folder}/model").model.suspects(1)
            textknn.load(f"{folder}/model").predict(TEXTS, explain=True)


def warm_discovery() -> None:
    import pyarrow as pa

    from textknn.text.near_duplicates import signatures

    textknn.discover(CORPUS)
    signatures(pa.array(TEXTS))


if __name__ == "__main__":
    # Numba compiles on one core.
    discovery = multiprocessing.Process(target=warm_discovery)
    discovery.start()
    warm_training()
    discovery.join()
    raise SystemExit(discovery.exitcode)
