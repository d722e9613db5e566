"""Building a model. The workers weigh the texts; the driver fits on a bounded sample of them."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from textknn.engine.base import Dataset, empty
from textknn.features.analyzer import Analyzer, Counts
from textknn.features.rows import Rows
from textknn.features.weighting import Vocabulary
from textknn.knn.examples import VECTOR, VECTORS, Examples, vector_rows, vector_table
from textknn.knn.fitting import (
    Fitter,
    Tuning,
    embedded,
    fit_voter,
    metric_class,
    tune,
    validation_folds,
)
from textknn.knn.metric import Metric, TfIdf, TrainingSet
from textknn.knn.model import Model
from textknn.knn.naming import Naming
from textknn.knn.search import SHARD_ROWS
from textknn.knn.set_fitting import tune_sets, validate_sets
from textknn.labels import SINGLE, LabelKind
from textknn.pipeline.classes import Classes, count_classes
from textknn.pipeline.matrix import labelled
from textknn.settings.training import TrainSettings
from textknn.threads import in_background, in_threads

SAMPLE_ENTRIES = 48_000_000  # The most non-zero counts in the sample.
SAMPLE_CELLS = 100_000_000  # The most texts times classes.
SAMPLE_CLASS_TEXTS = 200  # A class gives about this many texts at least, or all that it has.
DRAW_BITS = 24  # This many bits from the middle of a text's hash decide whether it is sampled.


class Sample(NamedTuple):
    """The same share of each class, by hash, but more of a small class."""

    classes: Classes
    shares: np.ndarray
    """Of each label's texts. A set of classes gets the share of its smallest."""

    @classmethod
    def of(cls, classes: Classes) -> "Sample":
        cells = classes.texts * len(classes.names)
        share = min(SAMPLE_ENTRIES / max(classes.entries, 1), SAMPLE_CELLS / cells)
        smallest = np.minimum.reduceat(
            classes.sizes[classes.sets.columns], classes.sets.offsets[:-1]
        )
        return cls(classes, np.maximum(share, SAMPLE_CLASS_TEXTS / smallest))

    @property
    def is_whole(self) -> bool:
        return bool((self.shares >= 1).all())


def build_model(
    texts: Dataset,
    matrix: Dataset,
    features: pa.Table,
    analyzer: Analyzer,
    settings: TrainSettings,
    drop_lines: Sequence[str] = (),
    classes: Classes | None = None,
    kind: LabelKind = SINGLE,
) -> Model:
    """The model of a matrix and its selected features. `classes` are counted unless given."""
    settings, classes = settings.resolved(), classes or count_classes(matrix)
    sets = classes.sets_for(kind)
    vocabulary = Vocabulary.of(features, classes.texts, metric_class(settings).idf_power)
    sample = Sample.of(classes)
    fitter = Fitter.of(
        _training_set(texts, matrix, sample, analyzer, vocabulary, settings, sets), vocabulary
    )
    hashes = fitter.training.examples.hashes
    tuning = _tuning(fitter)
    metric = fitter.metric(np.arange(len(hashes)))
    parts: Iterable[Examples]
    if sample.is_whole:
        parts = [embedded(metric, fitter.training.examples)]
    else:
        tuning.result()  # Wait for the folds, which still use the sample.
        del fitter  # It holds the sample, which must make room for the index.
        vectors = matrix.map(_vectors, VECTORS, vocabulary, metric).batches()
        # Groups reach across the whole corpus, so it cannot be taken a shard at a time.
        pieces = _shard_sized(vectors) if settings.grouping == "none" else [vectors]
        parts = (Examples.of(piece, classes.labels) for piece in pieces)
        hashes = matrix.select("text_hash").collect()["text_hash"].to_numpy()
    voter = fit_voter(settings, metric, parts, vocabulary.size, len(classes.names), sets)
    return Model(
        settings=settings.model_dump(),
        drop_lines=list(drop_lines),
        analyzer=analyzer,
        vocabulary=vocabulary,
        naming=Naming(classes.names),
        kind=kind,
        voter=voter,
        tuning=tuning.result(),
        text_hashes=np.sort(hashes),
    )


def _tuning(fitter: Fitter) -> Future[Tuning]:
    """Start on the validation folds, beside whatever this thread does next."""
    folds = validation_folds(len(fitter.training.examples.hashes))
    if fitter.training.sets is not None:
        set_outcomes = in_threads(partial(validate_sets, fitter), folds)
        return in_background(lambda: tune_sets(list(set_outcomes)))
    outcomes = in_threads(fitter.validate, folds)
    return in_background(lambda: tune(list(outcomes)))


def _training_set(
    texts: Dataset,
    matrix: Dataset,
    sample: Sample,
    analyzer: Analyzer,
    vocabulary: Vocabulary,
    settings: TrainSettings,
    sets: Rows | None,
) -> TrainingSet:
    """The sampled texts, brought to this process as TF-IDF rows."""

    def paragraphs() -> Rows:
        sampled = texts.map(labelled, texts.schema).map(_sampled, texts.schema, sample)
        counted = sampled.map(_paragraphs, VECTOR, analyzer, vocabulary)
        return Rows.stacked([vector_rows(batch) for batch in counted.batches()])

    sampled = matrix.map(_sampled, matrix.schema, sample)
    weighted = sampled.map(_vectors, VECTORS, vocabulary, TfIdf())
    examples = Examples.of(weighted.batches(), sample.classes.labels)
    classes = len(sample.classes.names)
    return TrainingSet(settings, examples, vocabulary.size, classes, paragraphs, sets)


def _shard_sized(batches: Iterable[pa.Table]) -> Iterator[Iterable[pa.Table]]:
    """The rows in pieces that fill a shard each. Indexed so, they are never in memory twice."""
    held = empty(VECTORS)
    for batch in batches:
        held = pa.concat_tables([held, batch])
        while held.num_rows > SHARD_ROWS:
            yield [held.slice(0, SHARD_ROWS)]
            held = held.slice(SHARD_ROWS)
    yield [held]


def _sampled(batch: pa.Table, sample: Sample) -> pa.Table:
    """The rows that are in the sample. Each text's hash gives it a draw from 0 to 1."""
    if sample.is_whole:
        return batch
    draws = (batch["text_hash"].to_numpy() >> DRAW_BITS) % 2**DRAW_BITS / 2**DRAW_BITS
    return batch.filter(draws < sample.shares[sample.classes.numbers(batch["label"])])


def _vectors(batch: pa.Table, vocabulary: Vocabulary, metric: Metric) -> pa.Table:
    """A batch of the matrix, weighted and embedded."""
    weighted = vocabulary.weighted(vocabulary.known(Counts.from_arrow(batch)))
    return vector_table(batch, metric.embed(weighted))


def _paragraphs(batch: pa.Table, analyzer: Analyzer, vocabulary: Vocabulary) -> pa.Table:
    """The counts of the known terms in each line of a batch of texts."""
    import pyarrow.compute as pc

    paragraphs = pc.list_flatten(pc.split_pattern(batch["text"], "\n"))
    counts = vocabulary.known(analyzer.count(paragraphs))
    return pa.table(list(counts.to_arrow()), schema=VECTOR)
