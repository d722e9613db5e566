"""Bringing a bounded sample of the texts to the driver, as TF-IDF rows to fit on."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from textknn.engine.base import Dataset
from textknn.features.analyzer import Analyzer, Counts
from textknn.features.rows import Rows
from textknn.features.weighting import Vocabulary
from textknn.knn.examples import VECTOR, VECTORS, Examples, vector_rows, vector_table
from textknn.knn.fitting import metric_class
from textknn.knn.label_sets import left_open
from textknn.knn.metric import Metric, TfIdf, TrainingSet
from textknn.labels import LabelKind
from textknn.pipeline.classes import Classes
from textknn.pipeline.matrix import labelled
from textknn.pipeline.self_training import STAND_IN_LABEL, Pool
from textknn.settings.training import TrainSettings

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


@dataclass(frozen=True)
class Material:
    """All that a model is built from, but for its features."""

    texts: Dataset
    matrix: Dataset
    analyzer: Analyzer
    settings: TrainSettings
    sample: Sample
    sets: Rows | None
    pool: Pool | None
    kind: LabelKind

    def vocabulary(self, features: pa.Table) -> Vocabulary:
        texts = self.sample.classes.texts + (len(self.pool.hashes) if self.pool else 0)
        return Vocabulary.of(features, texts, metric_class(self.settings).idf_power)

    def training_set(self, vocabulary: Vocabulary) -> TrainingSet:
        """The sampled texts and the pool, in this process."""
        texts, sample = self.texts, self.sample

        def paragraphs() -> Rows:
            sampled = texts.map(labelled, texts.schema).map(_sampled, texts.schema, sample)
            counted = sampled.map(_paragraphs, VECTOR, self.analyzer, vocabulary)
            return Rows.stacked([vector_rows(batch) for batch in counted.batches()])

        def weighted(matrix: Dataset, labels: list[str]) -> Examples:
            rows = matrix.map(embedded_rows, VECTORS, vocabulary, TfIdf())
            return Examples.of(rows.batches(), labels)

        return TrainingSet(
            self.settings,
            weighted(self.matrix.map(_sampled, self.matrix.schema, sample), sample.classes.labels),
            vocabulary.size,
            len(sample.classes.names),
            paragraphs,
            self.sets,
            weighted(self.pool.matrix, [STAND_IN_LABEL]).rows if self.pool else None,
            left_open(sample.classes.labels, sample.classes.names) if self.kind.levels else None,
        )


def _sampled(batch: pa.Table, sample: Sample) -> pa.Table:
    """The rows that are in the sample. Each text's hash gives it a draw from 0 to 1."""
    if sample.is_whole:
        return batch
    draws = (batch["text_hash"].to_numpy() >> DRAW_BITS) % 2**DRAW_BITS / 2**DRAW_BITS
    return batch.filter(draws < sample.shares[sample.classes.numbers(batch["label"])])


def embedded_rows(batch: pa.Table, vocabulary: Vocabulary, metric: Metric) -> pa.Table:
    """A batch of the matrix, weighted and embedded."""
    weighted = vocabulary.weighted(vocabulary.known(Counts.from_arrow(batch)))
    return vector_table(batch, metric.embed(weighted))


def _paragraphs(batch: pa.Table, analyzer: Analyzer, vocabulary: Vocabulary) -> pa.Table:
    """The counts of the known terms in each line of a batch of texts."""
    import pyarrow.compute as pc

    paragraphs = pc.list_flatten(pc.split_pattern(batch["text"], "\n"))
    counts = vocabulary.known(analyzer.count(paragraphs))
    return pa.table(list(counts.to_arrow()), schema=VECTOR)
