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
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

from textknn.api.sources import read
from textknn.engine import open_engine
from textknn.engine.base import Dataset, sliced
from textknn.errors import InputError
from textknn.features.analyzer import Analyzer
from textknn.features.rows import Rows
from textknn.features.terms import WORD, Terms
from textknn.features.weighting import Vocabulary
from textknn.knn.answers import whole_labels
from textknn.knn.metrics import Metrics, evaluate
from textknn.labels import SINGLE, LabelKind, classes_of, label_of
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


class Answers(NamedTuple):
    """As `metrics.evaluate` takes them."""

    predicted: list[str | None]
    confidence: list[float | None]
    best: list[str | None] | None = None


class Result(NamedTuple):
    method: str
    metrics: Metrics
    seconds: float
    """To train and to classify, segmenting included."""


def compare(source: Any, *, engine: str = "local", **settings: Any) -> list[Result]:
    """Train on four fifths of the labelled texts, and score on the rest."""
    reading, training = ReadSettings.take(settings), TrainSettings.parse(settings)
    records = read(source, reading, labelled=True)
    batches = list(distinct(records))
    texts = labelled(pa.concat_tables(batches or [TEXTS.empty_table()])).sort_by("text_hash")
    held = held_out(texts["text_hash"].to_numpy(), signatures(texts["text"]))
    if not held.any():
        raise InputError("There are too few labelled texts to hold any out.")
    with open_engine(engine) as running:
        train, test = (running.load([texts.filter(side)], TEXTS) for side in (~held, held))
        return list(compare_on(train, test, training, records.recipe.labels))


def compare_on(
    train: Dataset, test: Dataset, settings: TrainSettings, kind: LabelKind = SINGLE
) -> Iterator[Result]:
    """Each method's and baseline's score.

    If the first refuses the input, so does this. A later one that refuses is left out.
    """
    truth = test.select("text_hash", "label").collect().sort_by("text_hash")["label"].to_pylist()
    runs: dict[str, Callable[[], Answers]] = {
        method: partial(_neighbours, train, test, _for_method(settings, method), kind)
        for method in typing.get_args(Method)
    }
    runs |= {
        name: partial(_baseline, train, test, make(), kind) for name, make in BASELINES.items()
    }
    for name, run in runs.items():
        start = time.perf_counter()
        try:
            predicted, confidence, best = run()
        except InputError as error:
            if name == next(iter(runs)):
                raise
            log.warning("%s is left out. %s", name, error)
        else:
            seconds = time.perf_counter() - start
            yield Result(name, evaluate(truth, predicted, confidence, kind, best), seconds)


def _for_method(settings: TrainSettings, method: str) -> TrainSettings:
    """An encoder goes with `learned` alone."""
    encoder = settings.encoder if method == "learned" else None
    return settings.model_copy(update={"method": method, "encoder": encoder})


def _neighbours(train: Dataset, test: Dataset, settings: TrainSettings, kind: LabelKind) -> Answers:
    model = train_model(train, {}, settings, kind=kind)
    answers = classify_texts(test, model, AnswerSettings()).collect().sort_by("text_hash")
    columns = whole_labels(answers), answers["confidence"], answers["label"]
    return Answers(*(column.to_pylist() for column in columns))


def _baseline(train: Dataset, test: Dataset, estimator: Any, kind: LabelKind) -> Answers:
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

    labels = learn["label"].to_pylist()
    if kind.several:
        predicted = _one_against_the_rest(estimator, vectors(learn), labels, vectors(score))
    else:
        predicted = estimator.fit(vectors(learn), labels).predict(vectors(score)).tolist()
    return Answers(predicted, [None] * len(predicted))


def _one_against_the_rest(
    estimator: Any, learn: csr_array, labels: list[str], score: csr_array
) -> list[str | None]:
    """Every class whose own estimator accepts a text, and always the likeliest."""
    sets = MultiLabelBinarizer()
    fitted = OneVsRestClassifier(estimator).fit(learn, sets.fit_transform(map(classes_of, labels)))
    has_margins = hasattr(estimator, "decision_function")
    scores = fitted.decision_function(score) if has_margins else fitted.predict_proba(score)
    chosen = fitted.predict(score).astype(bool)
    chosen[np.arange(len(chosen)), scores.argmax(axis=1)] = True
    return [label_of(sets.classes_[row]) for row in chosen]
