"""The selected terms, and sublinear TF-IDF over them."""

import functools
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from textknn.compiled import inner, kernel
from textknn.features.analyzer import Counts
from textknn.features.rows import Rows
from textknn.features.terms import WORD, Terms, Traits
from textknn.text.hash_table import key_table, look_up

# Words, character runs, the opening and the ending are each scaled to this length.
KIND_WEIGHTS = (0.8, 1.0, 0.4, 0.3)
TABULATED_COUNTS = 256  # The logarithms of smaller counts are worked out beforehand.
TINY = 1e-30  # Keeps the length of a row of zeros from being 0.


@dataclass(frozen=True)
class Vocabulary:
    """The terms that a model knows. A term's position here is its column in every vector."""

    terms: Terms
    idf: np.ndarray
    kind_weights: np.ndarray

    @classmethod
    def of(cls, features: pa.Table, documents: int, power: float = 1.0) -> "Vocabulary":
        """idf = (1 + ln((1 + N) / (1 + df))) ** power"""
        idf = 1 + np.log((1 + documents) / (1 + features["documents"].to_numpy()))
        terms = Terms.from_arrow(features["term"])
        return cls(terms, (idf**power).astype(np.float32), np.array(KIND_WEIGHTS))

    @property
    def size(self) -> int:
        return len(self.idf)

    @functools.cached_property
    def table(self) -> np.ndarray:
        """The `key_table` of the terms."""
        return key_table(self.terms.keys())

    @functools.cached_property
    def traits(self) -> Traits:
        return self.terms.traits()

    @functools.cached_property
    def informative_words(self) -> np.ndarray:
        return self.traits.informative & (self.traits.kinds == WORD)

    def numbers(self, terms: Terms) -> np.ndarray:
        """Each term's column, or -1 if it was not selected."""
        return look_up(self.table, terms.keys())

    def known(self, counts: Counts) -> Rows:
        """The counts of the selected terms, in the vocabulary's columns."""
        return counts.rows.renumbered(self.numbers(counts.terms))

    def weighted(self, known: Rows) -> Rows:
        """(1 + ln tf) * idf, with each row scaled to length 1."""
        values = np.empty_like(known.values)
        _tf_idf(known, self.idf, self.traits.kinds, self.kind_weights, values)
        return known._replace(values=values)

    def without(self, terms: Collection[str]) -> "Vocabulary":
        """With these terms' spellings blanked. Every term keeps its column."""
        gone = set(terms)
        # No term of a text starts with a space and goes on, so these spellings never match.
        spellings = [
            f" {column}" if term in gone else term
            for column, term in enumerate(self.terms.to_arrow().to_pylist())
        ]
        return replace(self, terms=Terms.from_arrow(pa.array(spellings)))


def scaled(rows: Rows, factors: np.ndarray) -> Rows:
    """Each value times its factor, with each row then scaled to length 1."""
    result = rows._replace(values=(rows.values * factors).astype(np.float32))
    normalise(result)
    return result


@kernel
def normalise(rows: Rows) -> np.ndarray:
    """In place, scale each row to length 1. Returns the lengths that the rows had."""
    offsets, _, values = rows
    lengths = np.empty(len(offsets) - 1)
    for row in range(len(lengths)):
        squares = TINY
        for at in range(offsets[row], offsets[row + 1]):
            squares += values[at] * values[at]
        lengths[row] = np.sqrt(squares)
        shrink = 1 / lengths[row]
        for at in range(offsets[row], offsets[row + 1]):
            values[at] *= shrink
    return lengths


@kernel
def _tf_idf(
    known: Rows, idf: np.ndarray, kinds: np.ndarray, kind_weights: np.ndarray, values: np.ndarray
) -> None:
    """Fill `values` with (1 + ln count) * idf, scaled twice within each row.

    First the terms of each kind are scaled to that kind's weight, and then the row to length 1.
    """
    offsets, columns, counts = known
    sublinear = np.ones(TABULATED_COUNTS, np.float32)
    for count in range(2, TABULATED_COUNTS):
        sublinear[count] += np.log(count)
    squares, factors = np.zeros(len(kind_weights)), np.zeros(len(kind_weights))
    for row in range(len(offsets) - 1):
        entries = range(np.uint64(offsets[row]), np.uint64(offsets[row + 1]))
        for kind in range(len(kind_weights)):
            squares[kind] = 0
        # Terms of a kind mostly stand together, and their sum then stays in a register.
        last_kind, square = 0, 0.0
        for at in entries:
            column, count = np.uint32(columns[at]), counts[at]
            tf = sublinear[np.uint32(count)] if count < TABULATED_COUNTS else 1 + np.log(count)
            values[at] = tf * idf[column]
            if kinds[column] != last_kind:
                squares[last_kind] = square
                last_kind = kinds[column]
                square = squares[last_kind]
            square += values[at] * values[at]
        squares[last_kind] = square
        row_square = 0.0
        for kind in range(len(kind_weights)):
            if squares[kind]:
                row_square += kind_weights[kind] ** 2
                factors[kind] = kind_weights[kind] / np.sqrt(squares[kind])
        shrink = 1 / np.sqrt(row_square)
        for at in entries:
            values[at] *= factors[kinds[np.uint32(columns[at])]] * shrink


@kernel
def heaviest(rows: Rows, scale: np.ndarray, most: int) -> Rows:
    """Each row's `most` greatest values after scaling the columns. Of equals, the earlier stay."""
    offsets, columns, values = rows
    kept_offsets = np.zeros(len(offsets), np.int64)
    longest = 0
    for row in range(len(offsets) - 1):
        length = offsets[row + 1] - offsets[row]
        longest = max(longest, length)
        kept_offsets[row + 1] = kept_offsets[row] + min(most, length)
    # A value that is not kept is written too, and then overwritten, which saves a branch.
    kept_columns = np.empty(kept_offsets[-1] + 1, np.int32)
    kept_values = np.empty(kept_offsets[-1] + 1, np.float32)
    weights = np.empty(longest, np.float32)
    all_bits = weights.view(np.int32)
    for row in range(len(offsets) - 1):
        start, stop = np.uint64(offsets[row]), np.uint64(offsets[row + 1])
        for at in range(start, stop):
            weights[at - start] = values[at] * scale[np.uint32(columns[at])]
        length = offsets[row + 1] - offsets[row]
        threshold, places_for_ties = _threshold(all_bits, length, most)
        size = np.uint64(kept_offsets[row])
        for at in range(start, stop):
            bits = all_bits[at - start]
            is_kept_tie = (bits == threshold) & (places_for_ties > 0)
            places_for_ties -= is_kept_tie
            kept_columns[size], kept_values[size] = columns[at], weights[at - start]
            size += np.uint64((bits > threshold) | is_kept_tie)
    return Rows(kept_offsets, kept_columns[:-1], kept_values[:-1])


@inner
def _threshold(all_bits: np.ndarray, length: int, most: int) -> tuple[int, int]:
    """A value that at most `most` of `length` values exceed, and how many ties make up `most`.

    The values are positive floats read as integers, which sort as the floats do. A count over
    integers compiles to vector code, which makes bisection quicker than a partial sort.
    """
    if length <= most:
        return -1, 0
    bits = all_bits[:length]
    least = greatest = bits[0]
    for at in range(len(bits)):
        least, greatest = min(least, bits[at]), max(greatest, bits[at])
    low, high, above_high = np.int64(least) - 1, np.int64(greatest), np.int32(0)
    while high - low > 1 and above_high < most:
        middle = (low + high) >> 1
        above = np.int32(0)
        for at in range(len(bits)):
            above = np.int32(above + (bits[at] > np.int32(middle)))
        if above <= most:
            high, above_high = middle, above
        else:
            low = middle
    return int(high), most - int(above_high)
