"""A sparse matrix as three arrays. SciPy's own would add a third of a second to every start."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from textknn.compiled import AHEAD, inner, int64, kernel, prefetch
from textknn.threads import in_threads

ENTRIES_IN_A_CACHE_LINE = 16
# The processor fetches the rest of a longer row by itself, once it is being read.
MOST_ENTRIES_FETCHED = 256


class Rows(NamedTuple):
    """Row i has `values[offsets[i]:offsets[i + 1]]` in those `columns`, in any order.

    It is a tuple so that kernels can take it. Indexing gives one of the three arrays: for rows,
    use `row`, `part` or `take`.
    """

    offsets: np.ndarray  # int64
    columns: np.ndarray  # int32
    values: np.ndarray  # float32

    @property
    def height(self) -> int:
        return len(self.offsets) - 1

    def row(self, number: int) -> tuple[np.ndarray, np.ndarray]:
        """The columns and values of one row."""
        span = slice(self.offsets[number], self.offsets[number + 1])
        return self.columns[span], self.values[span]

    def take(self, numbers: np.ndarray) -> "Rows":
        """A copy of these rows, in this order."""
        taken = blank_rows(np.diff(self.offsets)[numbers])
        _copy(self, numbers.astype(np.int64), taken, np.arange(len(numbers)))
        return taken

    def part(self, rows: slice) -> "Rows":
        """A stretch of rows, without a copy."""
        offsets = self.offsets[rows.start : rows.stop + 1]
        span = slice(offsets[0], offsets[-1])
        return Rows(offsets - offsets[0], self.columns[span], self.values[span])

    def renumbered(self, numbers: np.ndarray, overwrite: bool = False) -> "Rows":
        """Column c becomes `numbers[c]`, or is dropped where that is negative.

        With `overwrite` the result takes over the memory of these rows, which are then spoilt.
        """
        if overwrite:
            kept = self._replace(offsets=np.zeros_like(self.offsets))
        else:
            kept = blank_rows(np.diff(self.offsets))
        size = _renumber(self, np.asarray(numbers, np.int32), kept)
        return Rows(kept.offsets, kept.columns[:size], kept.values[:size])

    def only(self, kept: np.ndarray) -> "Rows":
        """With only the columns where `kept` is True, under their own numbers."""
        return self.renumbered(np.where(kept, np.arange(len(kept)), -1))

    def transposed(self, width: int) -> "Rows":
        """The columns of the result are in ascending order."""
        ends = np.zeros(width + 2, np.int64)
        rows, values = np.empty_like(self.columns), np.empty_like(self.values)
        _transpose(self, ends, rows, values)
        return Rows(ends[:-1], rows, values)

    def dot(self, weights: np.ndarray) -> np.ndarray:
        """The product with a dense float32 matrix."""
        return _dot(self, weights)

    def tally(self, marked: np.ndarray) -> np.ndarray:
        """How many of each row's columns are True in `marked`."""
        return _tally(self, marked)

    def total(self, marked: np.ndarray) -> np.ndarray:
        """The sum of each row's values in the columns that are True in `marked`."""
        return _total(self, marked)

    def to_arrow(self, columns: pa.Array | None = None) -> tuple[pa.Array, pa.Array]:
        """A list of columns and a list of values for each row."""
        offsets = pa.array(self.offsets.astype(np.int32))
        return (
            pa.ListArray.from_arrays(offsets, self.columns if columns is None else columns),
            pa.ListArray.from_arrays(offsets, self.values),
        )

    @classmethod
    def from_arrow(cls, columns: np.ndarray, values: pa.ListArray) -> "Rows":
        """From all rows' columns, one after another, and a list of values for each row."""
        offsets = values.offsets.to_numpy().astype(np.int64)
        flat = values.flatten().to_numpy().astype(np.float32)
        return cls(offsets - offsets[0], columns.astype(np.int32), flat)

    @classmethod
    def stacked(cls, parts: Sequence["Rows"], order: np.ndarray | None = None) -> "Rows":
        """The parts one below another, and then their rows in `order`."""
        lengths = np.concatenate([np.empty(0, np.int64), *(np.diff(p.offsets) for p in parts)])
        order = np.arange(len(lengths)) if order is None else order
        stack, places = blank_rows(lengths[order]), np.argsort(order)
        starts = np.cumsum([0, *(part.height for part in parts)])

        def copy(number: int) -> None:
            part = parts[number]
            _copy(part, np.arange(part.height), stack, places[starts[number] :])

        list(in_threads(copy, range(len(parts))))
        return stack


def chunks(total: int, size: int) -> list[slice]:
    """`total` rows as stretches of `size`. The last may be shorter."""
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]


def blank_rows(lengths: np.ndarray) -> Rows:
    """Rows of these lengths, for a kernel to fill.

    NumPy gives large arrays huge pages, which are quicker to use, and Numba does not.
    """
    offsets = np.append(0, np.cumsum(lengths))
    return Rows(offsets, np.empty(offsets[-1], np.int32), np.empty(offsets[-1], np.float32))


@inner
def fetch_row(matrix: Rows, row: int) -> None:
    """Start loading a row from memory."""
    start = matrix.offsets[row]
    stop = min(matrix.offsets[row + 1], start + MOST_ENTRIES_FETCHED)
    for at in range(start, stop, ENTRIES_IN_A_CACHE_LINE):
        prefetch(matrix.columns, at)
        prefetch(matrix.values, at)


@kernel
def _copy(source: Rows, numbers: np.ndarray, target: Rows, places: np.ndarray) -> None:
    """Row `numbers[i]` of the source becomes row `places[i]` of the target."""
    for row in range(len(numbers)):
        start, stop = source.offsets[numbers[row]], source.offsets[numbers[row] + 1]
        columns, values = source.columns[start:stop], source.values[start:stop]
        new_start = target.offsets[places[row]]
        new_columns, new_values = target.columns[new_start:], target.values[new_start:]
        for at in range(len(columns)):
            new_columns[at], new_values[at] = columns[at], values[at]


@kernel
def _renumber(source: Rows, numbers: np.ndarray, target: Rows) -> int:
    """Fill the target as `Rows.renumbered` says. Returns how many entries are kept."""
    offsets, columns, values = source
    new_offsets, new_columns, new_values = target
    size = 0
    for row in range(len(offsets) - 1):
        for at in range(offsets[row], offsets[row + 1]):
            number = numbers[columns[at]]
            # A dropped entry is written too, and then overwritten, which saves a branch.
            new_columns[size], new_values[size] = number, values[at]
            size += number >= 0
        new_offsets[row + 1] = size
    return size


@kernel
def _transpose(matrix: Rows, ends: np.ndarray, rows: np.ndarray, new_values: np.ndarray) -> None:
    """Fill the transpose's arrays, by a counting sort of the entries on their columns.

    `ends[c + 1]` starts at column c's first place, and moves to its end as the column fills.
    """
    offsets, columns, values = matrix
    for column in columns:
        ends[np.uint32(column + 2)] += 1
    for column in range(2, len(ends)):
        ends[column] += ends[column - 1]
    for row in range(len(offsets) - 1):
        for at in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            coming = ends[np.uint32(columns[min(int64(at) + AHEAD, len(columns) - 1)] + 1)]
            prefetch(rows, coming)
            prefetch(new_values, coming)
            end = np.uint32(columns[at] + 1)
            place = np.uint64(ends[end])
            rows[place], new_values[place] = row, values[at]
            ends[end] += 1


@kernel
def _dot(matrix: Rows, weights: np.ndarray) -> np.ndarray:
    """product[r, j] = the sum over columns c of matrix[r, c] * weights[c, j]"""
    offsets, columns, values = matrix
    product = np.zeros((len(offsets) - 1, weights.shape[1]), np.float32)
    for row in range(len(offsets) - 1):
        start, stop = offsets[row], offsets[row + 1]
        add_products(columns[start:], values[start:stop], weights, product[row])
    return product


@inner
def add_products(
    columns: np.ndarray, values: np.ndarray, weights: np.ndarray, sums: np.ndarray
) -> None:
    """Add to the sums each value times its column's weights, in order.

    Any columns past the last value are only prefetched. Taking four values at a time spares three
    quarters of the sums' trips to memory.
    """
    in_fours = len(values) - len(values) % 4
    for first in range(0, in_fours, 4):
        for at in range(first, first + 4):
            fetch_weights(weights, columns[min(at + AHEAD, len(columns) - 1)])
        a, b = np.uint32(columns[first]), np.uint32(columns[first + 1])
        c, d = np.uint32(columns[first + 2]), np.uint32(columns[first + 3])
        of_a, of_b, of_c, of_d = values[first : first + 4]
        for at in range(len(sums)):
            halfway = sums[at] + of_a * weights[a, at] + of_b * weights[b, at]
            sums[at] = halfway + of_c * weights[c, at] + of_d * weights[d, at]
    for last in range(in_fours, len(values)):
        column, value = np.uint32(columns[last]), values[last]
        for at in range(len(sums)):
            sums[at] += value * weights[column, at]


@inner
def fetch_weights(weights: np.ndarray, column: int) -> None:
    """Start loading a column's weights, which may lie across two cache lines."""
    width = weights.shape[1]
    prefetch(weights, np.int64(column) * width)
    prefetch(weights, np.int64(column) * width + width - 1)


@kernel
def _tally(matrix: Rows, marked: np.ndarray) -> np.ndarray:
    """count[r] = the sum of marked[c] over the columns c that row r has"""
    counts = np.empty(len(matrix.offsets) - 1, np.int64)
    for row in range(len(counts)):
        count = 0
        for column in matrix.columns[matrix.offsets[row] : matrix.offsets[row + 1]]:
            count += marked[np.uint32(column)]
        counts[row] = count
    return counts


@kernel
def _total(matrix: Rows, marked: np.ndarray) -> np.ndarray:
    """total[r] = the sum over the columns c of matrix[r, c] * marked[c]"""
    offsets, columns, values = matrix
    totals = np.empty(len(offsets) - 1)
    for row in range(len(totals)):
        total = 0.0
        for at in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            total += values[at] * marked[np.uint32(columns[at])]
        totals[row] = total
    return totals
