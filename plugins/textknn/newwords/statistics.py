"""Exact statistics of a shortlist of candidates, from its counts over the whole corpus."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from textknn.newwords import observations
from textknn.newwords.characters import BOUNDARY, NUMERAL, has_flag
from textknn.newwords.occurrences import Shortlist
from textknn.text import lexicon

Term = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From the values of some observations and their counts, what each adds to a sum."""


class Statistics(NamedTuple):
    """Columns with an element for each candidate."""

    count: np.ndarray  # type: ignore[assignment]
    cohesion: np.ndarray
    scp: np.ndarray
    left_entropy: np.ndarray
    right_entropy: np.ndarray
    after_number: np.ndarray
    """Its occurrences that follow a numeral."""
    inside_known: np.ndarray
    """Its occurrences that lie inside a known word."""
    passages: np.ndarray
    """Different passages beside it, on the side with fewer, counted up to ENOUGH_PASSAGES."""


def statistics_of(shortlist: Shortlist, counts: pa.Table) -> Statistics:
    """The statistics, from the sums of `count_occurrences` over all batches.

    entropy = log n - sum over neighbours of (c log c) / n, for n occurrences and c beside that one
    """
    keys, totals = counts["key"].to_numpy(), counts["count"].to_numpy()
    kinds = observations.kinds_of(keys)
    candidates = shortlist.splits.whole

    def sum_by_node(kind: int, term: Term) -> np.ndarray:
        """Summing in order of key keeps the rounding the same on every engine."""
        rows = np.flatnonzero(kinds == kind)
        rows = rows[np.argsort(keys[rows])]
        terms = term(observations.values_of(keys[rows]), totals[rows])
        return np.bincount(observations.nodes_of(keys[rows]), terms, shortlist.strings.size)

    counts_by_node = sum_by_node(observations.OCCURRENCE, _count).astype(np.int64)
    characters = counts_by_node[lexicon.ROOT]
    cohesion, scp = shortlist.splits.cohesion_and_scp(counts_by_node, characters)

    def entropy(kind: int) -> np.ndarray:
        """The entropy of each candidate's neighbours on one side."""
        count = np.maximum(counts_by_node[candidates], 1)
        sums = sum_by_node(kind, _count_log_count)[candidates]
        return np.maximum(np.log(count) - sums / count, 0)

    passages = np.minimum(
        sum_by_node(observations.LEFT_PASSAGE, _different_passages),
        sum_by_node(observations.RIGHT_PASSAGE, _different_passages),
    )
    return Statistics(
        count=counts_by_node[candidates],
        cohesion=cohesion,
        scp=scp,
        left_entropy=entropy(observations.LEFT_NEIGHBOUR),
        right_entropy=entropy(observations.RIGHT_NEIGHBOUR),
        after_number=sum_by_node(observations.LEFT_NEIGHBOUR, _count_of_numerals)[candidates],
        inside_known=sum_by_node(observations.INSIDE_KNOWN, _count)[candidates],
        passages=np.minimum(passages[candidates], observations.ENOUGH_PASSAGES),
    )


def _count(_values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The count, whatever the value."""
    return counts


def _count_of_numerals(neighbours: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The count of a neighbour that is a numeral, and 0 for any other."""
    return counts * has_flag(neighbours, NUMERAL)


def _count_log_count(neighbours: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """c log c. Each boundary is a different neighbour, so it has c = 1 and adds nothing."""
    return np.where(neighbours == BOUNDARY, 0, counts * np.log(counts))


def _different_passages(passages: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """1 for a passage, however often it is seen. Each NO_PASSAGE counts as a different one."""
    return np.where(passages == observations.NO_PASSAGE, counts, 1)
