"""The kernels of the exact search: scoring one shard's documents, and keeping the best so far."""

from typing import NamedTuple

import numpy as np

from textknn.compiled import inner, kernel, prefetch
from textknn.features.rows import Rows

BLOCK = 128  # Documents that are compared with the threshold at once.
# How many terms ahead a term's offset, and then its postings, are fetched from memory.
OFFSETS_AHEAD, POSTINGS_AHEAD = 8, 4


class Neighbours(NamedTuple):
    """A row for each query, best first. Where there are too few, the rest are -1 with score 0."""

    numbers: np.ndarray
    scores: np.ndarray
    """Similarity plus the bonus of the neighbour's class."""
    similarities: np.ndarray

    @classmethod
    def none(cls, queries: int, k: int) -> "Neighbours":
        """With room for k neighbours of each query."""
        shape = (queries, k)
        return cls(np.full(shape, -1, np.int32), np.zeros(shape), np.zeros(shape, np.float32))

    def take(self, queries: np.ndarray) -> "Neighbours":
        return Neighbours(*(table[queries] for table in self))

    def put(self, queries: np.ndarray, others: "Neighbours") -> None:
        """In place, give some of the queries other neighbours."""
        for table, part in zip(self, others, strict=True):
            table[queries] = part

    def first(self, k: int) -> "Neighbours":
        return Neighbours(self.numbers[:, :k], self.scores[:, :k], self.similarities[:, :k])


class Documents(NamedTuple):
    """The fields of an Index that the kernels need beside a shard."""

    labels: np.ndarray
    hashes: np.ndarray
    alive: np.ndarray
    precision: float


@kernel
def search_shard(
    queries: Rows,
    bonus: np.ndarray,
    shard: Rows,
    bounds: np.ndarray,
    documents: Documents,
    found: Neighbours,
) -> None:
    """Merge one shard's best documents for each query into `found`.

    The documents from `bounds[i]` to `bounds[i + 1]` are a stretch that is all of one class.
    """
    first, stretches = bounds[0], len(bounds) - 1
    classes = np.empty(stretches, np.int64)
    for stretch in range(stretches):
        classes[stretch] = documents.labels[bounds[stretch]]
    similarities = np.zeros(bounds[-1] - first, np.float32)
    for query in range(len(queries.offsets) - 1):
        _accumulate(queries, query, shard, similarities)
        # The class with the greatest bonus goes first, and sets a threshold that few others pass.
        favoured = 0
        for stretch in range(stretches):
            if bonus[query, classes[stretch]] > bonus[query, classes[favoured]]:
                favoured = stretch
        for step in range(stretches):
            stretch = (favoured + step) % stretches
            start, stop = bounds[stretch], bounds[stretch + 1]
            class_bonus = bonus[query, classes[stretch]]
            _offer(similarities, first, start, stop, class_bonus, documents, found, query)
        for at in range(len(similarities)):
            similarities[at] = 0


@inner
def _accumulate(queries: Rows, query: int, shard: Rows, similarities: np.ndarray) -> None:
    """Add a query's dot product with each document of the shard."""
    query_offsets, terms, weights = queries
    offsets, posted_documents, posted_weights = shard
    last = len(terms) - 1
    for at in range(query_offsets[query], query_offsets[query + 1]):
        prefetch(offsets, np.int64(terms[min(at + OFFSETS_AHEAD, last)]))
        coming = offsets[terms[min(at + POSTINGS_AHEAD, last)]]
        prefetch(posted_documents, coming)
        prefetch(posted_weights, coming)
        weight, term = weights[at], terms[at]
        # Unsigned positions spare Numba its test for a negative index.
        for posting in range(np.uint64(offsets[term]), np.uint64(offsets[term + 1])):
            similarities[np.uint32(posted_documents[posting])] += weight * posted_weights[posting]


@inner
def _offer(
    similarities: np.ndarray,
    first: int,
    start: int,
    stop: int,
    bonus: float,
    documents: Documents,
    found: Neighbours,
    query: int,
) -> None:
    """Insert those of the documents `start` to `stop` that belong among a query's neighbours.

    `similarities` begins at document `first`. Most blocks have none that passes the threshold,
    which a count in vector code shows quickly.
    """
    precision = documents.precision
    threshold = _threshold(found, query, bonus, precision)
    for block_start in range(start, stop, BLOCK):
        block = similarities[block_start - first : min(block_start + BLOCK, stop) - first]
        passing = np.int32(0)
        for at in range(len(block)):
            passing = np.int32(passing + (block[at] > threshold))
        if not passing:
            continue
        for at in range(len(block)):
            if block[at] > threshold and documents.alive[block_start + at]:
                score = rounded(block[at], bonus, precision)
                insert(found, query, documents.hashes, block_start + at, score, block[at])
                threshold = _threshold(found, query, bonus, precision)


@inner
def _threshold(found: Neighbours, query: int, bonus: float, precision: float) -> np.float32:
    """A similarity up to this cannot displace the last neighbour, even by a tie after rounding."""
    return np.float32(max(found.scores[query, -1] - bonus - 2 / precision, 0))


@inner
def rounded(similarity: np.float32, bonus: float, precision: float) -> float:
    """A neighbour's score: similarity + bonus, to the nearest multiple of 1 / precision."""
    return np.rint((np.float64(similarity) + bonus) * precision) / precision


@inner
def insert(
    found: Neighbours,
    query: int,
    hashes: np.ndarray,
    number: int,
    score: float,
    similarity: np.float32,
) -> None:
    """Move a document up a query's list from its end, past each neighbour that it beats."""
    numbers, scores, similarities = found
    for at in range(numbers.shape[1] - 1, -1, -1):
        other, other_score = numbers[query, at], scores[query, at]
        if score < other_score:
            return
        if score == other_score and (other < 0 or hashes[other] <= hashes[number]):
            return
        if at + 1 < numbers.shape[1]:
            numbers[query, at + 1], scores[query, at + 1] = other, other_score
            similarities[query, at + 1] = similarities[query, at]
        numbers[query, at], scores[query, at], similarities[query, at] = number, score, similarity


@kernel
def fill_weights(
    shard: Rows, documents: np.ndarray, terms: Rows, rows: np.ndarray, weights: np.ndarray
) -> None:
    """For each entry of these rows of `terms`, set the weight that it has in the row's document.

    It is found by binary search in the term's postings, and is left alone if there is none.
    """
    offsets, posted_documents, posted_weights = shard
    for row in rows:
        document = documents[row]
        for at in range(terms.offsets[row], terms.offsets[row + 1]):
            low, high = offsets[terms.columns[at]], offsets[terms.columns[at] + 1]
            while high - low > 1:
                middle = (low + high) // 2
                if posted_documents[middle] <= document:
                    low = middle
                else:
                    high = middle
            if low < high and posted_documents[low] == document:
                weights[at] = posted_weights[low]
