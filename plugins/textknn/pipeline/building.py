"""Building a model. The workers weigh the texts; the driver fits on a bounded sample of them."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from textknn.engine.base import Dataset, empty
from textknn.features.analyzer import Analyzer, Counts
from textknn.features.relatedness import Relatedness
from textknn.features.rows import Rows
from textknn.features.weighting import Vocabulary
from textknn.knn.examples import VECTORS, Examples, vector_rows, vector_table
from textknn.knn.fitting import Fitter, embedded, tune, validation_folds
from textknn.knn.learned import IDF_POWER
from textknn.knn.model import Model
from textknn.knn.search import SHARD_ROWS
from textknn.knn.voter import Metric, embed
from textknn.pipeline.classes import Classes, count_classes
from textknn.pipeline.matrix import labelled
from textknn.settings.training import TrainSettings
from textknn.threads import in_background, in_threads

# Bounds on the sample: cells of the matrix, and texts times classes.
SAMPLE_ENTRIES, SAMPLE_CELLS = 48_000_000, 100_000_000
SAMPLE_CLASS_TEXTS = 200


class Sample(NamedTuple):
    """The same share of each class, by hash, but more of a small class."""

    classes: Classes
    shares: np.ndarray

    @classmethod
    def of(cls, classes: Classes) -> "Sample":
        cells = classes.sizes.sum() * len(classes.names)
        share = min(SAMPLE_ENTRIES / max(classes.entries, 1), SAMPLE_CELLS / cells)
        return cls(classes, np.maximum(share, SAMPLE_CLASS_TEXTS / classes.sizes))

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
) -> Model:
    settings, classes = settings.resolved(), count_classes(matrix)
    power = IDF_POWER if settings.weighting == "learned" else 1.0
    vocabulary = Vocabulary.of(features, int(classes.sizes.sum()), power)
    sample = Sample.of(classes)
    relatedness = None
    if settings.weighting == "relatedness":
        relatedness = _relate(texts, sample, analyzer, vocabulary, settings)
    fitter = Fitter(settings, vocabulary, len(classes.names), relatedness)

    weighted = matrix.map(_sampled, matrix.schema, sample).map(_vectors, VECTORS, vocabulary, None)
    examples = Examples.of(weighted.batches(), classes.names)
    hashes = examples.hashes
    folds = in_threads(functools.partial(fitter.validate, examples), validation_folds(len(hashes)))
    tuning = in_background(lambda: tune(list(folds)))
    metric = fitter.metric(examples, np.arange(len(hashes)))
    if sample.is_whole:
        voter = fitter.voter(metric, [embedded(metric, examples)])
    else:
        tuning.result()
        del examples  # Make room for the index.
        vectors = matrix.map(_vectors, VECTORS, vocabulary, metric).batches()
        parts = _shardfuls(vectors) if settings.grouping == "none" else [vectors]
        voter = fitter.voter(metric, (Examples.of(part, classes.names) for part in parts))
        hashes = matrix.select("text_hash").collect()["text_hash"].to_numpy()
    return Model(
        settings,
        list(drop_lines),
        analyzer,
        vocabulary,
        classes.names,
        voter,
        tuning.result(),
        np.sort(hashes),
    )


def _shardfuls(batches: Iterable[pa.Table]) -> Iterator[Iterable[pa.Table]]:
    """Indexed a shard at a time, the vectors are never in memory twice."""
    held = empty(VECTORS)
    for batch in batches:
        held = pa.concat_tables([held, batch])
        while held.num_rows > SHARD_ROWS:
            yield [held.slice(0, SHARD_ROWS)]
            held = held.slice(SHARD_ROWS)
    yield [held]


def _sampled(batch: pa.Table, sample: Sample) -> pa.Table:
    if sample.is_whole:
        return batch
    draws = (batch["text_hash"].to_numpy() >> 24 & 0xFFFFFF) / (1 << 24)
    return batch.filter(draws < sample.shares[sample.classes.numbers(batch["label"])])


def _vectors(batch: pa.Table, vocabulary: Vocabulary, metric: Metric) -> pa.Table:
    weighted = vocabulary.weighted(vocabulary.known(Counts.from_arrow(batch)))
    return vector_table(batch, embed(metric, weighted))


def _relate(
    texts: Dataset,
    sample: Sample,
    analyzer: Analyzer,
    vocabulary: Vocabulary,
    settings: TrainSettings,
) -> Relatedness:
    chosen = texts.map(labelled, texts.schema).map(_sampled, texts.schema, sample)
    paragraphs = chosen.map(_paragraphs, _PARAGRAPHS, analyzer, vocabulary)
    rows = Rows.stacked([vector_rows(batch) for batch in paragraphs.batches()])
    return Relatedness.fit(rows, vocabulary.size, settings.min_paragraphs, settings.rho)


_PARAGRAPHS = pa.schema(list(VECTORS)[3:])


def _paragraphs(batch: pa.Table, analyzer: Analyzer, vocabulary: Vocabulary) -> pa.Table:
    import pyarrow.compute as pc

    paragraphs = pc.list_flatten(pc.split_pattern(batch["text"], "\n"))
    return pa.table(
        list(vocabulary.known(analyzer.count(paragraphs)).to_arrow()), schema=_PARAGRAPHS
    )
