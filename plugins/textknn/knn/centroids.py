"""Centre vectors of groups within each class, which stand in for the training set."""

import math
from typing import NamedTuple

import numpy as np

from textknn.compiled import kernel
from textknn.features.rows import Rows
from textknn.features.weighting import heaviest, normalise
from textknn.knn.examples import Examples
from textknn.knn.groups import Groups
from textknn.knn.search import Index
from textknn.threads import in_threads

KMEANS_ROUNDS = 3
CENTRE_TERMS = 1000  # A centre from k-means keeps this many of its heaviest terms.


class Partition(NamedTuple):
    """The texts of one class, divided into groups."""

    members: np.ndarray
    """The texts' numbers, group by group, and in each group the most typical first."""
    sizes: np.ndarray
    centres: Rows
    lengths: np.ndarray
    """The length of each centre before it was scaled to 1."""

    @property
    def typical(self) -> np.ndarray:
        """The most typical text of each group."""
        return self.members[np.cumsum(self.sizes) - self.sizes]


def grouped(
    examples: Examples, width: int, grouping: str, size: int | None
) -> tuple[Examples, Groups]:
    """A centre for each group, under the id and hash of its most typical text, and the groups."""

    def partition(label: int) -> Partition:
        texts = np.flatnonzero(examples.labels == label)
        count = math.ceil(len(texts) / size if size else math.sqrt(len(texts)))
        if count == len(texts):
            return Partition(texts, np.ones(count, int), examples.rows.take(texts), np.ones(count))
        divide = _kmeans if grouping == "kmeans" else _equal_chunks
        found = divide(examples.take(texts), width, count)
        return found._replace(members=texts[found.members])

    classes = list(in_threads(partition, np.unique(examples.labels)))
    typical = np.concatenate([part.typical for part in classes])
    centres = examples.take(typical)._replace(rows=Rows.stacked([part.centres for part in classes]))
    members = np.concatenate([part.members for part in classes])
    sizes = np.concatenate([part.sizes for part in classes])
    return centres, Groups(
        hashes=examples.hashes[members],
        ids=examples.ids.take(members),
        centres=np.repeat(np.arange(len(sizes)), sizes),
        lengths=np.concatenate([part.lengths for part in classes]),
    )


def _equal_chunks(texts: Examples, width: int, count: int) -> Partition:
    """`count` groups of equal size, in hash order."""
    return _partition(texts.rows, _chunk_numbers(texts, count), width, most_terms=width)


def _chunk_numbers(texts: Examples, count: int) -> np.ndarray:
    return np.arange(texts.rows.height) * count // texts.rows.height


def _kmeans(texts: Examples, width: int, count: int) -> Partition:
    """Up to `count` groups, by rounds of spherical k-means."""
    groups = _chunk_numbers(texts, count)
    partition = _partition(texts.rows, groups, width, CENTRE_TERMS)
    for round_number in range(KMEANS_ROUNDS):
        # The first round starts from single texts, as the chunks' means are all alike.
        seeds = texts.take(partition.typical)
        if round_number:
            seeds = seeds._replace(rows=partition.centres)
        nearest = Index.of(seeds, width).search(texts.rows, 1).numbers[:, 0]
        # A text that shares no term with any centre stays put. Empty groups lose their numbers.
        groups = np.unique(np.where(nearest < 0, groups, nearest), return_inverse=True)[1]
        partition = _partition(texts.rows, groups, width, CENTRE_TERMS)
    return partition


def _partition(rows: Rows, groups: np.ndarray, width: int, most_terms: int) -> Partition:
    """The partition in which row i belongs to group `groups[i]`."""
    sizes = np.bincount(groups)
    by_group = np.argsort(groups, kind="stable")
    sums, typicality = _sums(rows, by_group, np.append(0, np.cumsum(sizes)), width)
    centres = heaviest(sums, np.ones(width, np.float32), most_terms)
    lengths = normalise(centres)
    return Partition(np.lexsort((-typicality, groups)), sizes, centres, lengths)


@kernel
def _sums(
    rows: Rows, by_group: np.ndarray, bounds: np.ndarray, width: int
) -> tuple[Rows, np.ndarray]:
    """The sum of each group's rows, and each row's dot product with the sum of its group.

    Group g has the rows `by_group[bounds[g]:bounds[g + 1]]`.
    """
    offsets, terms, weights = rows
    dense_sum = np.zeros(width, np.float32)
    sum_offsets = np.zeros(len(bounds), np.int64)
    sum_terms, sums = np.empty(len(terms) + 1, np.int32), np.empty(len(terms), np.float32)
    products = np.zeros(len(by_group))
    size = 0
    for group in range(len(bounds) - 1):
        members = by_group[bounds[group] : bounds[group + 1]]
        for row in members:
            for at in range(offsets[row], offsets[row + 1]):
                # Each term is listed when the group first has it.
                sum_terms[size] = terms[at]
                size += dense_sum[terms[at]] == 0
                dense_sum[terms[at]] += weights[at]
        for row in members:
            product = 0.0
            for at in range(offsets[row], offsets[row + 1]):
                product += weights[at] * dense_sum[terms[at]]
            products[row] = product
        for at in range(sum_offsets[group], size):
            sums[at] = dense_sum[sum_terms[at]]
            dense_sum[sum_terms[at]] = 0
        sum_offsets[group + 1] = size
    return Rows(sum_offsets, sum_terms[:size], sums[:size]), products
