"""The order in which to label a sample of texts, so that each label teaches most.

A label teaches what its text's terms mean. That is worth more if the text is in doubt, if many
other texts in doubt have those terms, and if few labelled texts have them yet. Texts are taken
greedily by that worth, and each one taken counts as labelled, which keeps the next ones varied.
With no labels every text is equally in doubt, so the order is a varied sample of typical texts.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from textknn.features.analyzer import Analyzer
from textknn.features.rows import Rows
from textknn.features.weighting import Vocabulary
from textknn.knn.examples import Examples
from textknn.knn.label_sets import classes_in, sets_of
from textknn.knn.learned import Learned
from textknn.knn.metric import TrainingSet
from textknn.knn.self_training import self_trained_svm
from textknn.knn.svm import fit_svm
from textknn.pipeline.self_training import FEWEST_PER_CLASS
from textknn.settings.training import TrainSettings
from textknn.text.near_duplicates import PERMUTATIONS, groups, minima_of, signatures

SAMPLE_TEXTS = 4000
# So many texts are drawn, to leave a whole sample once near-duplicates are out.
CANDIDATES = 2 * SAMPLE_TEXTS
# Of more labelled texts than this, a sample is read.
MOST_LABELLED = 3000
# So many texts are taken one by one. The others follow by the worth that they have then.
TAKEN_GREEDILY = 200
# Each labelled text that has a term leaves this share of the term's worth.
WORTH_LEFT = 0.5
# A text repeats earlier ones if they have this share of its shingles, and then keeps this much of
# its worth. Such copies can be so many that they pass for boilerplate, and stay in the sample.
REPEATED_SHARE, REPEATS_WORTH = 0.7, 1e-6


def sampled(signatures: pa.Array, labelled: int) -> np.ndarray:
    """Which candidates make the sample: the first that are no near-duplicate of an earlier text.

    The `labelled` texts' signatures come first, and the result counts from the one after them.
    """
    is_first_of_group = groups(signatures) == np.arange(len(signatures))
    return np.flatnonzero(is_first_of_group[labelled:])[:SAMPLE_TEXTS]


def teaching_order(
    waiting: pa.ChunkedArray,
    examples: pa.ChunkedArray,
    labels: Sequence[str],
    confidence: np.ndarray | None = None,
) -> np.ndarray:
    """The places of the `waiting` texts, the best to label first. `examples` have the `labels`.

    Doubt comes from a model's `confidence` in each waiting text, or else from a quick SVM.
    """
    texts = pa.chunked_array([*waiting.chunks, *examples.chunks], pa.string())
    rows, width = _weighted(texts)
    own, known = rows.part(slice(0, len(waiting))), rows.part(slice(len(waiting), rows.height))
    if confidence is None:
        confidence = _margins(own, known, labels, width)
    doubt = _doubt(confidence)
    worth = _term_worth(own, doubt, width)
    worth *= WORTH_LEFT ** np.bincount(known.columns, minlength=width)
    return _greedily(own, doubt, worth, minima_of(signatures(texts)))


def _weighted(texts: pa.ChunkedArray) -> tuple[Rows, int]:
    """TF-IDF rows over the terms that any two of the texts share, and the number of those."""
    counts = Analyzer.of(TrainSettings(), {}).count(texts)
    documents = np.bincount(counts.rows.columns, minlength=len(counts.terms.offsets) - 1)
    shared = documents > 1
    terms = counts.terms.filter(shared).to_arrow()
    features = pa.table({"term": terms, "documents": documents[shared]})
    vocabulary = Vocabulary.of(features, len(texts), Learned.idf_power)
    return vocabulary.weighted(vocabulary.known(counts)), vocabulary.size


def _margins(waiting: Rows, known: Rows, labels: Sequence[str], width: int) -> np.ndarray:
    """How far an SVM of the labelled texts is from giving each waiting text another answer."""
    classes = classes_in(labels)
    if len(classes) < 2:
        return np.zeros(waiting.height)
    distinct, numbers = np.unique(np.array(labels, object), return_inverse=True)
    numbers, every = numbers.astype(np.int32), np.arange(known.height)
    sets = sets_of(distinct.tolist(), {name: number for number, name in enumerate(classes)})
    several = len(sets.columns) > sets.height
    if several or waiting.height < FEWEST_PER_CLASS * len(classes):
        coefficients, biases = fit_svm(known, numbers, every, width, len(classes), sets)
    else:
        given = Examples(every, pa.nulls(known.height), numbers, known)
        training = TrainingSet(TrainSettings(), given, width, len(classes), lambda: known)
        coefficients, biases = self_trained_svm(training, waiting, every)
    decisions = waiting.dot(coefficients) + biases
    second, first = np.partition(decisions, -2, axis=1)[:, -2:].T
    if several:
        # The best class is always given, and any other comes or goes where its decision is 0.
        return np.asarray(np.minimum(first - second, np.abs(decisions).min(axis=1)))
    return np.asarray(first - second)


def _doubt(confidence: np.ndarray) -> np.ndarray:
    """The share of the texts that have at least each one's confidence, whatever its scale."""
    return np.asarray(1 - np.searchsorted(np.sort(confidence), confidence) / len(confidence))


def _term_worth(rows: Rows, doubt: np.ndarray, width: int) -> np.ndarray:
    """Each term's weights times their texts' doubt, summed over all of its texts but one."""
    doubted = rows.values * np.repeat(doubt, np.diff(rows.offsets))
    sums = np.bincount(rows.columns, doubted, width)
    documents = np.bincount(rows.columns, minlength=width)
    return np.asarray(sums * (1 - 1 / np.maximum(documents, 1)), np.float32)


def _greedily(rows: Rows, doubt: np.ndarray, worth: np.ndarray, minima: np.ndarray) -> np.ndarray:
    """The rows by falling worth. `minima` are their signatures, and then the labelled texts'."""
    own_minima, permutations = minima[: rows.height], np.arange(PERMUTATIONS)
    is_known = np.zeros((PERMUTATIONS, 1 << 16), bool)
    is_known[permutations, minima[rows.height :]] = True
    is_repeated = is_known[permutations, own_minima]

    def gains() -> np.ndarray:
        repeats = is_repeated.sum(axis=1) >= REPEATED_SHARE * PERMUTATIONS
        found = rows.dot(worth[:, None])[:, 0] * doubt * np.where(repeats, REPEATS_WORTH, 1)
        found[taken] = -1
        return np.asarray(found)

    taken: list[int] = []
    for _ in range(min(TAKEN_GREEDILY, rows.height)):
        best = int(gains().argmax())
        taken.append(best)
        worth[rows.row(best)[0]] *= WORTH_LEFT
        is_repeated |= own_minima == own_minima[best]
    rest = np.argsort(-gains(), kind="stable")[: rows.height - len(taken)]
    return np.concatenate([taken, rest])
