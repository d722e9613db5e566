"""Every method on one split, beside the two baselines that the source papers use."""

import logging
import time
import typing
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import LinearSVC

from textknn.api.sources import read
from textknn.engine import open_engine
from textknn.engine.base import Dataset, sliced
from textknn.errors import InputError
from textknn.features.analyzer import Analyzer
from textknn.features.rows import Rows
from textknn.features.terms import WORD, Terms
from textknn.features.weighting import Vocabulary
from textknn.knn.metrics import Metrics, evaluate
from textknn.pipeline.classification import classify_texts
from textknn.pipeline.matrix import build_matrix, labelled
from textknn.pipeline.selection import select_features
from textknn.pipeline.training import train_model
from textknn.readers.duplicates import distinct
from textknn.readers.schemas import TEXTS
from textknn.settings.reading import ReadSettings
from textknn.settings.training import AnswerSettings, Method, TrainSettings
from textknn.text.near_duplicates import held_out, signatures
from textknn.threads import in_threads

log = logging.getLogger(__name__)

BASELINES = {
    "naive Bayes": partial(MultinomialNB, alpha=0.01),
    "linear SVM": partial(LinearSVC, class_weight="balanced", random_state=0),
}
Answers = tuple[list[str | None], list[float | None]]


class Result(NamedTuple):
    method: str
    metrics: Metrics
    seconds: float
    """To train and to classify, segmenting included."""


def compare(source: Any, *, engine: str = "local", **settings: Any) -> list[Result]:
    """Train on four fifths of the labelled texts, and score on the rest."""
    reading, training = ReadSettings.take(settings), TrainSettings.parse(settings)
    batches = list(distinct(read(source, reading, labelled=True)))
    texts = labelled(pa.concat_tables(batches or [TEXTS.empty_table()])).sort_by("text_hash")
    held = held_out(texts["text_hash"].to_numpy(), signatures(texts["text"]))
    if not held.any():
        raise InputError("There are too few labelled texts to hold any out.")
    with open_engine(engine) as running:
        train, test = (running.load([texts.filter(side)], TEXTS) for side in (~held, held))
        return list(compare_on(train, test, training))


def compare_on(train: Dataset, test: Dataset, settings: TrainSettings) -> Iterator[Result]:
    """Each method's and baseline's score.

    If the first refuses the input, so does this. A later one that refuses is left out.
    """
    truth = test.select("text_hash", "label").collect().sort_by("text_hash")["label"].to_pylist()
    runs: dict[str, Callable[[], Answers]] = {
        method: partial(_neighbours, train, test, settings.model_copy(update={"method": method}))
        for method in typing.get_args(Method)
    }
    runs |= {name: partial(_baseline, train, test, make()) for name, make in BASELINES.items()}
    for name, run in runs.items():
        start = time.perf_counter()
        try:
            answers = run()
        except InputError as error:
            if name == next(iter(runs)):
                raise
            log.warning("%s is left out. %s", name, error)
        else:
            yield Result(name, evaluate(truth, *answers), time.perf_counter() - start)


def _neighbours(train: Dataset, test: Dataset, settings: TrainSettings) -> Answers:
    model = train_model(train, {}, settings)
    answers = classify_texts(test, model, AnswerSettings()).collect().sort_by("text_hash")
    return answers["label"].to_pylist(), answers["confidence"].to_pylist()


def _baseline(train: Dataset, test: Dataset, estimator: Any) -> Answers:
    """A scikit-learn estimator on the TF-IDF of all words, as a stop list would only weaken it."""
    settings = TrainSettings(max_characters=10**9)
    analyzer = Analyzer.of(settings, {})
    features = select_features(build_matrix(train, analyzer).cache(), settings)
    features = features.filter(Terms.from_arrow(features["term"]).traits().kinds == WORD)
    learn, score = (texts.collect().sort_by("text_hash") for texts in (train, test))
    vocabulary = Vocabulary.of(features, learn.num_rows)

    def vectors(texts: pa.Table) -> csr_array:
        counts = in_threads(lambda batch: analyzer.count(batch["text"]), sliced([texts]))
        rows = vocabulary.weighted(Rows.stacked([vocabulary.known(part) for part in counts]))
        arrays = rows.values, rows.columns, rows.offsets.astype(np.int32)
        return csr_array(arrays, shape=(rows.height, vocabulary.size))

    labels = estimator.fit(vectors(learn), learn["label"].to_pylist()).predict(vectors(score))
    return labels.tolist(), [None] * len(labels)
