"""Choosing the unlabelled texts that a model learns from."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from textknn.engine.base import Dataset
from textknn.features.analyzer import Analyzer
from textknn.labels import LabelKind
from textknn.pipeline.classes import Classes
from textknn.pipeline.matrix import HASHES, among, build_matrix
from textknn.pipeline.selection import frequent_terms, with_more_terms
from textknn.readers.schemas import with_labels
from textknn.settings.training import TrainSettings

# Guesses stop paying at this many labels to a class. Long texts teach more each, and reach the
# bound on the non-zero counts of a class's labelled texts sooner.
MOST_LABELS_PER_CLASS, MOST_ENTRIES_PER_CLASS = 500, 30_000
# The classes' shares cannot be estimated from fewer unlabelled texts to a class.
FEWEST_PER_CLASS = 20
MOST_TEXTS, MOST_ENTRIES = 20_000, 12_000_000
# A term that no labelled text has must be in this many of the unlabelled ones.
LEAST_DOCUMENTS = 3
STAND_IN_LABEL = ""


class Pool(NamedTuple):
    """The unlabelled texts to learn from."""

    hashes: np.ndarray
    matrix: Dataset
    """Their rows, which all have STAND_IN_LABEL."""

    def features(self, labelled: pa.Table, settings: TrainSettings, classes: Classes) -> pa.Table:
        """The features of the labelled texts, with the pool's terms unless the user limits them."""
        if settings.max_features:
            return labelled
        least = max(LEAST_DOCUMENTS, settings.min_df or 0)
        return with_more_terms(labelled, frequent_terms(self.matrix, least), classes)


def pays(labelled: int, classes: int) -> bool:
    """Whether so few texts are labelled that a model may learn from unlabelled ones."""
    return labelled <= MOST_LABELS_PER_CLASS * classes


def unlabelled_pool(
    texts: Dataset, analyzer: Analyzer, classes: Classes, settings: TrainSettings, kind: LabelKind
) -> Pool | None:
    """A bounded sample of the unlabelled texts, by hash. None if they would teach nothing."""
    count = len(classes.names)
    can_learn = settings.weighting == "learned" and settings.selection == "df" and not kind.several
    are_few = pays(classes.texts, count) and classes.entries <= MOST_ENTRIES_PER_CLASS * count
    if not (settings.self_training and can_learn and are_few):
        return None
    hashes = texts.select("text_hash", "label").map(_unlabelled, HASHES).collect()["text_hash"]
    if len(hashes) < max(classes.texts, FEWEST_PER_CLASS * count):
        return None
    most = min(MOST_TEXTS, MOST_ENTRIES * classes.texts // classes.entries)
    chosen = np.sort(hashes.to_numpy())[:most]
    pooled = texts.map(among, texts.schema, chosen).map(_with_stand_in_label, texts.schema)
    return Pool(chosen, build_matrix(pooled, analyzer).cache())


def _unlabelled(batch: pa.Table) -> pa.Table:
    return batch.filter(batch["label"].is_null())


def _with_stand_in_label(batch: pa.Table) -> pa.Table:
    return with_labels(batch, pa.repeat(STAND_IN_LABEL, batch.num_rows))
