"""Exact statistics of a shortlist of candidates, from integer counts that add up over batches.

A key holds a lexicon node, the kind of thing counted, and a value such as a neighbour's code.
"""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from textknn.compiled import inner, int64, kernel
from textknn.newwords.characters import BOUNDARY, NUMERAL, classes
from textknn.newwords.grams import COUNTS, cohesion, split_spans, tallied, whole_spans
from textknn.text import lexicon
from textknn.text.codes import decode
from textknn.text.dictionary import Entries
from textknn.text.hash_table import MIXER

LEFT, RIGHT, BEFORE, AFTER, INSIDE_KNOWN, COUNT = range(6)
KIND_SHIFT, NODE_SHIFT = 16, 19
# A passage is the WINDOW characters on one side of an occurrence, known by a hash of 15 bits.
WINDOW, NO_PASSAGE, ENOUGH_PASSAGES = 8, 1 << 15, 3


class Statistics(NamedTuple):
    count: np.ndarray  # type: ignore[assignment]
    cohesion: np.ndarray
    scp: np.ndarray
    left_entropy: np.ndarray
    right_entropy: np.ndarray
    after_number: np.ndarray
    inside_known: np.ndarray
    surroundings: np.ndarray
    """Different passages beside it, on the side with fewer, counted up to ENOUGH_PASSAGES."""


class Shortlist(NamedTuple):
    """Candidates, their pieces, and the known words that hold one, in one lexicon."""

    strings: lexicon.Lexicon
    splits: np.ndarray
    candidate: np.ndarray
    known: np.ndarray

    @classmethod
    def of(cls, grams: np.ndarray, dictionary: Entries) -> Self:
        found = lexicon.Matcher.of(*whole_spans(grams)).find(dictionary.codes, dictionary.offsets)
        holders = np.unique(found[:, 1])
        starts, stops = split_spans(grams)
        strings, nodes = lexicon.build(
            np.concatenate([grams.ravel(), dictionary.codes]),
            np.concatenate([starts.ravel(), dictionary.offsets[holders] + grams.size]),
            np.concatenate([stops.ravel(), dictionary.offsets[holders + 1] + grams.size]),
        )
        splits = nodes[: starts.size].reshape(starts.shape)
        return cls(
            strings,
            splits,
            strings.mask_of(splits[:, 0, -1]),
            strings.mask_of(nodes[starts.size :]),
        )


def count_occurrences(batch: pa.Table, shortlist: Shortlist) -> pa.Table:
    codes, offsets = decode(batch["text"])
    strings, _, candidate, known = shortlist
    counts, rows = lexicon.scan(strings, codes, offsets, candidate | known)
    # The root stands for N, the number of characters that can be in a word.
    counts[lexicon.ROOT] = np.count_nonzero(classes().take(codes, mode="clip"))
    nodes = np.flatnonzero(counts)
    totals = pa.table([nodes << NODE_SHIFT | COUNT << KIND_SHIFT, counts[nodes]], schema=COUNTS)
    observed = _observe(codes, offsets, rows, candidate, known, classes())
    del codes, rows
    return pa.concat_tables([totals, tallied(observed)])


def statistics_of(shortlist: Shortlist, counts: pa.Table) -> Statistics:
    """From the sums of `count_occurrences` over the whole corpus."""
    keys, totals = (column.to_numpy() for column in counts.columns)
    kinds = (keys >> KIND_SHIFT).astype(np.uint8) & 7
    own = shortlist.splits[:, 0, -1]

    def summed(kind: int, weigh: Callable = lambda _, total: total) -> np.ndarray:
        """By node. Summing in order of key keeps rounding the same on every engine."""
        rows = np.flatnonzero(kinds == kind)
        rows = rows[np.argsort(keys[rows])]
        weights = weigh(keys[rows] & 0xFFFF, totals[rows])
        return np.bincount(keys[rows] >> NODE_SHIFT, weights, shortlist.strings.size)

    by_node = summed(COUNT).astype(np.int64)
    some = np.maximum(by_node[own], 1)
    left, right = (np.log(some) - summed(side, _n_log_n)[own] / some for side in (LEFT, RIGHT))
    before, after = (
        summed(side, lambda value, total: np.where(value == NO_PASSAGE, total, 1))[own]
        for side in (BEFORE, AFTER)
    )
    return Statistics(
        by_node[own],
        *cohesion(by_node[shortlist.splits], shortlist.splits[:, 1] != 0, by_node[lexicon.ROOT]),
        np.maximum(left, 0),
        np.maximum(right, 0),
        summed(LEFT, lambda code, total: total * (classes()[code] & NUMERAL > 0))[own],
        summed(INSIDE_KNOWN)[own],
        np.minimum(before, after).clip(0, ENOUGH_PASSAGES),
    )


def _n_log_n(neighbours: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Each boundary is a different neighbour, and one that is seen once adds nothing."""
    return np.where(neighbours == BOUNDARY, 0, totals * np.log(totals))


@kernel
def _observe(
    codes: np.ndarray,
    offsets: np.ndarray,
    rows: np.ndarray,
    candidate: np.ndarray,
    known: np.ndarray,
    table: np.ndarray,
) -> np.ndarray:
    """The keys of each candidate's occurrence among `rows`, which come from `lexicon.scan`."""
    keys = np.empty(5 * len(rows), np.int64)
    # Once a batch has shown enough different passages, the rest need not be sent.
    passages = np.zeros((len(candidate), 2), np.int64)
    seen = np.full((len(candidate), 2, ENOUGH_PASSAGES), -1, np.int32)
    size = reach = 0
    for row in range(len(rows)):
        node, text = int64(rows[row, 0]), rows[row, 1]
        start, stop = int64(rows[row, 2]), int64(rows[row, 3])
        if candidate[node]:
            inside, longer = reach >= stop, row + 1
            while longer < len(rows) and rows[longer, 2] == start:
                inside |= known[rows[longer, 0]]
                longer += 1
            first, last = offsets[text], offsets[text + 1]
            key = node << NODE_SHIFT
            keys[size] = (
                key | LEFT << KIND_SHIFT | _neighbour(codes, start - 1, first < start, table)
            )
            keys[size + 1] = key | RIGHT << KIND_SHIFT | _neighbour(codes, stop, stop < last, table)
            keys[size + 2] = key | INSIDE_KNOWN << KIND_SHIFT
            size += 2 + inside
            for side, (at, edge, step) in enumerate(((start - 1, first - 1, -1), (stop, last, 1))):
                if passages[node, side] < ENOUGH_PASSAGES:
                    value = _passage(codes, at, edge, step)
                    if value == NO_PASSAGE or value not in seen[node, side]:
                        seen[node, side, passages[node, side]] = value
                        passages[node, side] += 1
                        keys[size] = key | BEFORE + side << KIND_SHIFT | value
                        size += 1
        if known[node]:
            reach = max(reach, stop)
    return keys[:size]


@inner
def _neighbour(codes: np.ndarray, at: int, exists: bool, table: np.ndarray) -> int:
    if exists and codes[at] < len(table) and table[codes[at]]:
        return int64(codes[at])
    return int64(BOUNDARY)


@inner
def _passage(codes: np.ndarray, start: int, edge: int, step: int) -> int:
    """A hash of the next WINDOW characters, skipping digits, which adverts vary.

    With no more than a full stop before the text's edge, there is no passage to compare.
    """
    digest = taken = 0
    for at in range(start, start + step * min(abs(edge - start), 4 * WINDOW), step):
        if not 0x30 <= codes[at] <= 0x39:
            digest = int64(np.uint64(digest ^ digest >> 29 ^ codes[at]) * MIXER)
            taken += 1
            if taken == WINDOW:
                break
    return digest >> 40 & NO_PASSAGE - 1 if taken > 1 else NO_PASSAGE
