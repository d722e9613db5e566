"""Feature selection: sum document counts over the corpus, then rank the terms."""

import numpy as np
import pyarrow as pa

from textknn.engine.base import Dataset
from textknn.errors import InputError
from textknn.features.analyzer import Counts, numbered_terms
from textknn.features.rows import Rows
from textknn.features.selection import chi_square, information_gain
from textknn.features.terms import Terms
from textknn.knn.examples import Examples
from textknn.knn.label_sets import pairs
from textknn.pipeline.classes import Classes, count_classes
from textknn.settings.training import TrainSettings
from textknn.text.hash_table import key_table, look_up

FEATURES = pa.schema({"term": pa.string(), "documents": pa.int64(), "score": pa.float64()})
_FREQUENCIES = pa.schema({"term": pa.string(), "documents": pa.int64()})
_KEYED_FREQUENCIES = _FREQUENCIES.append(pa.field("key", pa.int64()))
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
    terms = frequent_terms(matrix, least)
    if not terms.num_rows:
        raise InputError(f"No word is in {least} or more texts, stop words aside. See --min-df.")
    keys, scores = Terms.from_arrow(terms["term"]).keys(), terms["documents"].to_numpy()
    kept = np.arange(len(keys))
    if settings.selection == "df-chi2":
        kept = _ranked(scores, keys)[: settings.df_features]
    if settings.selection != "df":
        scores = _scores(settings, *_class_table(matrix, keys[kept], classes), classes.sizes)
    most = settings.max_features or most_features(classes)
    best = _ranked(scores, keys[kept])[:most]
    return terms.take(kept[best]).append_column("score", pa.array(scores[best].astype(np.float64)))


def most_features(classes: Classes) -> int:
    return min(MOST_FEATURES, MOST_CELLS // len(classes.names))


def frequent_terms(matrix: Dataset, least: int) -> pa.Table:
    """Each `term` that is in so many texts at least, with the number of those `documents`."""
    counts = matrix.select("terms").map(_frequencies, _KEYED_FREQUENCIES)
    sums = counts.sum_by("key", "term", fingerprint="key")
    return sums.map(_frequent, _FREQUENCIES, least).collect()


def with_more_terms(features: pa.Table, more: pa.Table, classes: Classes) -> pa.Table:
    """Features by frequency, with the `frequent_terms` of other texts counted in."""
    both = pa.concat_tables(
        table.select(_FREQUENCIES.names).cast(_FREQUENCIES) for table in (features, more)
    )
    sums = both.group_by("term").aggregate([("documents", "sum")])
    terms, documents = sums["term"], sums["documents_sum"].to_numpy()
    best = _ranked(documents, Terms.from_arrow(terms).keys())[: most_features(classes)]
    return pa.table([terms, documents, documents.astype(np.float64)], schema=FEATURES).take(best)


def candidate_features(matrix: Dataset, settings: TrainSettings, classes: Classes) -> pa.Table:
    """The terms that a selection by the labels chooses from, in FEATURES."""
    most = settings.df_features if settings.selection == "df-chi2" else most_features(classes)
    by_frequency = settings.model_copy(update={"selection": "df", "max_features": most})
    return select_features(matrix, by_frequency, classes)


def selected_from(
    examples: Examples, keys: np.ndarray, count: int, settings: TrainSettings, classes: Classes
) -> np.ndarray:
    """Whether each candidate, given by its key, is among the `count` best by these examples."""
    cells, documents = _cell_counts(examples.rows, examples.labels, classes)
    term, label = np.divmod(cells, len(classes.names))
    sizes = np.bincount(pairs(classes.sets, examples.labels)[1], minlength=len(classes.names))
    scores = _scores(settings, term, label, documents, sizes)
    selected = np.zeros(len(keys), bool)
    selected[_ranked(scores, keys[: len(scores)])[:count]] = True
    return selected


def _scores(
    settings: TrainSettings,
    term: np.ndarray,
    label: np.ndarray,
    documents: np.ndarray,
    sizes: np.ndarray,
) -> np.ndarray:
    """The measure that the settings name, of the cells of a table of terms by classes."""
    measure = information_gain if settings.selection == "ig" else chi_square
    return measure(term, label, documents, sizes).round(SCORE_DECIMALS)


def _ranked(scores: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Positions by falling score, and then by rising key."""
    by_key = np.argsort(keys)
    return by_key[np.argsort(-scores[by_key], kind="stable")]


def _frequencies(batch: pa.Table) -> pa.Table:
    """How many of a batch's texts have each term."""
    terms = numbered_terms(batch)
    documents = np.bincount(terms.indices.to_numpy(), minlength=len(terms.dictionary))
    keys = Terms.from_arrow(terms.dictionary).keys()
    return pa.table([terms.dictionary, documents, keys], schema=_KEYED_FREQUENCIES)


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
    """How many of a batch's texts are in each cell."""
    counts = Counts.from_arrow(batch)
    rows = counts.rows.renumbered(look_up(table, counts.terms.keys()))
    cells = _cell_counts(rows, classes.numbers(batch["label"]), classes)
    return pa.table(list(cells), schema=_CELLS)


def _cell_counts(rows: Rows, labels: np.ndarray, classes: Classes) -> tuple[np.ndarray, np.ndarray]:
    """The cells that the rows are in, numbered term * classes + class, and how many are in each.

    A text with several classes counts once for each.
    """
    entries, own_classes = pairs(classes.sets, np.repeat(labels, np.diff(rows.offsets)))
    cells = rows.columns[entries].astype(np.int64) * len(classes.names) + own_classes
    return np.unique(cells, return_counts=True)
