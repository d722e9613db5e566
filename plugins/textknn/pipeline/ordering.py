"""The order in which to label a sample of texts, so that each label teaches most.

A label teaches what its text's terms mean. That is worth more if the text is in doubt, if many
other texts in doubt have those terms, and if few labelled texts have them yet. Texts are taken
greedily by that worth, and each one taken counts as labelled, which keeps the next ones varied.
With no labels every text is equally in doubt, so the order is a varied sample of typical texts.

A model scores badly on texts that were chosen for being hard. So where these labels will also
score it, the texts of the held-out fifth are offered as they come, in every fifth place.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from textknn.features.analyzer import Analyzer
from textknn.features.excerpts import Excerpts
from textknn.features.rows import Rows
from textknn.features.weighting import Vocabulary
from textknn.knn.examples import Examples
from textknn.knn.label_sets import classes_in, sets_of
from textknn.knn.learned import Learned
from textknn.knn.metric import TrainingSet
from textknn.knn.self_training import self_trained_svm
from textknn.knn.svm import fit_svm
from textknn.pipeline.self_training import FEWEST_PER_CLASS, MOST_ENTRIES_PER_CLASS
from textknn.settings.training import TrainSettings
from textknn.text.codes import decode, encode
from textknn.text.near_duplicates import (
    HELD_OUT_ONE_IN,
    PERMUTATIONS,
    groups,
    minima_of,
    signatures,
)
from textknn.text.personal import mask

SAMPLE_TEXTS = 4000
# So many texts are drawn, to leave a whole sample once near-duplicates are out.
CANDIDATES = 2 * SAMPLE_TEXTS
# Of more labelled texts than this, a sample is read.
MOST_LABELLED = 3000
# So many texts are taken one by one, from among so many that are most in doubt.
TAKEN_GREEDILY, CONSIDERED = 300, 1000
# These favour the texts most in doubt, and keep the commonest terms from deciding alone.
DOUBT_POWER, WORTH_POWER = 2, 0.5
# A text comes last if earlier ones have this share of its shingles. Such copies can be so many
# that they pass for boilerplate, and stay in the sample.
REPEATED_SHARE = 0.7


def sampled(signatures: pa.Array | pa.ChunkedArray, labelled: int) -> np.ndarray:
    """Which candidates make the sample: the first that are no near-duplicate of an earlier text.

    The `labelled` texts' signatures come first, and the result counts from the one after them.
    """
    is_first_of_group = groups(signatures) == np.arange(len(signatures))
    return np.flatnonzero(is_first_of_group[labelled:])[:SAMPLE_TEXTS]


def as_read(texts: pa.ChunkedArray) -> pa.Array:
    """What the default method reads of each text: some excerpts, with no personal number."""
    codes, offsets = decode(mask(texts.combine_chunks()))
    most = TrainSettings().resolved().max_characters
    assert most is not None
    return encode(Excerpts.of(most).cut(codes, offsets), offsets)


def teaching_order(
    waiting: pa.ChunkedArray,
    examples: pa.ChunkedArray,
    labels: Sequence[str],
    held_out: np.ndarray,
    confidence: np.ndarray | None = None,
) -> Iterator[int]:
    """The places of the `waiting` texts, the best to label first. `examples` have the `labels`.

    The waiting texts are in no meaningful order, and `held_out` marks those that will score models.
    Doubt comes from a model's `confidence` in each waiting text, or else from a quick SVM.
    """
    texts = pa.chunked_array([*waiting.chunks, *examples.chunks], pa.string())
    rows, width = _weighted(texts)
    own, known = rows.part(slice(0, len(waiting))), rows.part(slice(len(waiting), rows.height))
    if confidence is None:
        confidence = _margins(own, known, labels, width)
    minima = minima_of(signatures(texts))
    return _Choice(own, known, width, _doubt(confidence), held_out, minima).order()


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
    # The doubt must be that of the model to come, so this self-trains only where that would.
    are_few = len(known.columns) <= MOST_ENTRIES_PER_CLASS * len(classes)
    if several or not are_few or waiting.height < FEWEST_PER_CLASS * len(classes):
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
    """From 0 to 1, by the share of the texts that are as sure, so that any scale will do."""
    surer = 1 - np.searchsorted(np.sort(confidence), confidence) / len(confidence)
    return np.asarray(surer**DOUBT_POWER)


def _term_worth(rows: Rows, doubt: np.ndarray, width: int) -> np.ndarray:
    """From each term's weights times their texts' doubt, summed over all of its texts but one."""
    doubted = rows.values * np.repeat(doubt, np.diff(rows.offsets))
    sums = np.bincount(rows.columns, doubted, width)
    documents = np.bincount(rows.columns, minlength=width)
    return np.asarray((sums * (1 - 1 / np.maximum(documents, 1))) ** WORTH_POWER, np.float32)


class _Choice:
    """The greedy choice among rows. `minima` are their signatures, then the `known` rows'."""

    def __init__(
        self,
        rows: Rows,
        known: Rows,
        width: int,
        doubt: np.ndarray,
        held_out: np.ndarray,
        minima: np.ndarray,
    ) -> None:
        self.rows, self.doubt, self.held_out = rows, doubt, held_out
        self.labelled = known.height
        self.considered = np.lexsort((-doubt, held_out))[:CONSIDERED]
        self.considered_rows = rows.take(self.considered)
        self.worth = _term_worth(rows, doubt, width)
        # A term's worth is divided by 1 plus the number of labelled or taken texts that have it.
        self.divisors = 1 + np.bincount(known.columns, minlength=width).astype(np.float32)
        self.minima, known_minima = minima[: rows.height], minima[rows.height :]
        self.is_left = np.ones(rows.height, bool)
        # Whether a labelled or a taken text has each of each row's minima.
        columns = zip(self.minima.T, known_minima.T, strict=True)
        self.is_shared = np.column_stack([np.isin(own, others) for own, others in columns])

    def order(self) -> Iterator[int]:
        """Every row's number, the best first."""
        for step in range(min(TAKEN_GREEDILY, self.rows.height)):
            is_fifth = (self.labelled + step + 1) % HELD_OUT_ONE_IN == 0
            best = int(self._ranked(is_fifth)[0])
            self._take(best)
            yield best
        yield from self._ranked(is_fifth=False).tolist()

    def _ranked(self, is_fifth: bool) -> np.ndarray:
        """The rows that are left, the best first, for a fifth place or for another."""
        worth, sums = self.worth / self.divisors, np.zeros(self.rows.height)
        sums[self.considered] = self.considered_rows.dot(worth[:, None])[:, 0]
        is_repeat = self.is_shared.sum(axis=1) >= REPEATED_SHARE * PERMUTATIONS
        # The last key counts most. A stable sort leaves the held-out texts as they came.
        doubt = np.where(self.held_out, 0, self.doubt)
        order = np.lexsort((-doubt, -doubt * sums, self.held_out != is_fifth, is_repeat))
        return order[self.is_left[order]]

    def _take(self, row: int) -> None:
        self.is_left[row] = False
        self.divisors[self.rows.row(row)[0]] += 1
        self.is_shared |= self.minima == self.minima[row]
