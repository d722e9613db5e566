"""Feature selection: sum document counts over the corpus, then rank the terms."""

import numpy as np
import pyarrow as pa

from textknn.engine.base import Dataset
from textknn.errors import InputError
from textknn.features.analyzer import Counts, numbered_terms
from textknn.features.selection import chi_square, information_gain
from textknn.features.terms import Terms
from textknn.knn.label_sets import pairs
from textknn.pipeline.classes import Classes, count_classes
from textknn.settings.training import TrainSettings
from textknn.text.hash_table import key_table, look_up

FEATURES = pa.schema({"term": pa.string(), "documents": pa.int64(), "score": pa.float64()})
_FREQUENCIES = pa.schema({"term": pa.string(), "documents": pa.int64()})
_CELLS = pa.schema({"cell": pa.int64(), "documents": pa.int64()})

SMALL_CORPUS = 2000  # With fewer texts, even a term that only one of them has is kept.
SCORE_DECIMALS = 10  # Scores that differ only by rounding error then tie.
# The learned metric holds a number for each feature and class.
MOST_FEATURES, MOST_CELLS = 1_000_000, 100_000_000


def select_features(
    matrix: Dataset, settings: TrainSettings, classes: Classes | None = None
) -> pa.Table:
    """The selected terms in FEATURES, best first. Ties go to the lower hash of the term.

    The matrix's `classes` are counted here unless they are given.
    """
    settings, classes = settings.resolved(), classes or count_classes(matrix)
    least = settings.min_df or (1 if classes.texts < SMALL_CORPUS else 2)
    sums = matrix.select("terms").map(_frequencies, _FREQUENCIES).sum_by("term")
    terms = sums.map(_frequent, _FREQUENCIES, least).collect()
    if not terms.num_rows:
        raise InputError(f"No word is in {least} or more texts, stop words aside. See --min-df.")
    keys, scores = Terms.from_arrow(terms["term"]).keys(), terms["documents"].to_numpy()
    kept = np.arange(len(keys))
    if settings.selection == "df-chi2":
        kept = _ranked(scores, keys)[: settings.df_features]
    if settings.selection != "df":
        measure = information_gain if settings.selection == "ig" else chi_square
        table = _class_table(matrix, keys[kept], classes)
        scores = measure(*table, classes.sizes).round(SCORE_DECIMALS)
    most = settings.max_features or min(MOST_FEATURES, MOST_CELLS // len(classes.names))
    best = _ranked(scores, keys[kept])[:most]
    return terms.take(kept[best]).append_column("score", pa.array(scores[best].astype(np.float64)))


def _ranked(scores: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Positions by falling score, and then by rising key."""
    by_key = np.argsort(keys)
    return by_key[np.argsort(-scores[by_key], kind="stable")]


def _frequencies(batch: pa.Table) -> pa.Table:
    """How many of a batch's texts have each term."""
    terms = numbered_terms(batch)
    documents = np.bincount(terms.indices.to_numpy(), minlength=len(terms.dictionary))
    return pa.table([terms.dictionary, documents], schema=_FREQUENCIES)


def _frequent(batch: pa.Table, least: int) -> pa.Table:
    return batch.filter(batch["documents"].to_numpy() >= least)


def _class_table(
    matrix: Dataset, keys: np.ndarray, classes: Classes
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Term, class and count of each non-zero cell, in one order whatever the engine."""
    cells = matrix.map(_cells, _CELLS, key_table(keys), classes).sum_by("cell").collect()
    cells = cells.sort_by("cell")
    term, label = np.divmod(cells["cell"].to_numpy(), len(classes.names))
    return term, label, cells["documents"].to_numpy()


def _cells(batch: pa.Table, table: np.ndarray, classes: Classes) -> pa.Table:
    """How many of a batch's texts are in each cell, which is numbered term * classes + class.

    A text with several classes counts once for each.
    """
    counts = Counts.from_arrow(batch)
    rows = counts.rows.renumbered(look_up(table, counts.terms.keys()))
    labels = np.repeat(classes.numbers(batch["label"]), np.diff(rows.offsets))
    entries, own_classes = pairs(classes.sets, labels)
    cells = rows.columns[entries].astype(np.int64) * len(classes.names) + own_classes
    return pa.table(list(np.unique(cells, return_counts=True)), schema=_CELLS)
