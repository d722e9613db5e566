"""Rows of cells, from a delimited file or a sheet, as a table with named columns."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from operator import length_hint
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from textknn.readers.cells import cell_text, check_width, column_names, column_of
from textknn.readers.formats.chunk import Chunk, Options, batched, batched_by_count
from textknn.readers.formats.header import find_header, has_row_names, is_translation
from textknn.readers.limits import MAX_COLUMNS
from textknn.readers.shapes import SAMPLE_CHARACTERS, Shape, is_number

SAMPLE_ROWS = 200
# A width is common if this share of the rows have it.
COMMON_SHARE = 0.25
_TOTAL = re.compile(r"(合计|总计|合計|總計|(grand )?totals?|sum)[:：]?", re.IGNORECASE)
# A row's number and its cells.
Row = tuple[int, list[Any]]


class Grid:
    """A table's rows below its header, each fitted to the table's width.

    `separator` is given for a delimited file, whose rows can have too many cells.
    """

    def __init__(self, rows: Iterable[Row], options: Options, separator: str | None = None) -> None:
        ahead, rows = itertools.tee(itertools.dropwhile(lambda row: _is_blank(row[1]), rows))
        first_rows = next(row_batches(itertools.islice(_filled(ahead), SAMPLE_ROWS)), [])
        sample = [list(map(_trimmed, cells[: MAX_COLUMNS + 1])) for _, cells in first_rows]
        self._header: list[Any] = []
        self._last_heading = 0
        if (at := find_header(sample, options)) is not None:
            self._header = first_rows[at][1]
            if has_row_names(sample, at):
                self._header = ["", *self._header]
            if is_translation(sample, at):
                at += 1  # The next row has the names again in another language, and is no data.
            self._last_heading, sample = first_rows[at][0], sample[at + 1 :]
        self._rows = rows

        width = len(self._header) or _usual_width(sample)
        check_width(width)
        self.names = column_names(self._header or [""] * width)
        self._keep_blank = options.keep_blank and width == 1
        wording = [Shape.of(sample, column).wording for column in range(width)]
        # An unquoted separator in a text is plain to see only when the text comes last.
        self._joiner = separator if width and wording[-1] == max(wording) else None

    def chunks(self) -> Iterator[Chunk]:
        return map(self._chunk, row_batches(self._data(self._rows), self._keep_blank))

    def chunks_of_block(self, rows: Iterable[Row]) -> Iterator[Chunk]:
        """The chunks of a run of the table's rows whose size in bytes is bounded already."""
        return map(self._chunk, batched_by_count(_filled(self._data(rows))))

    def _data(self, rows: Iterable[Row]) -> Iterator[Row]:
        return itertools.dropwhile(lambda row: row[0] <= self._last_heading, rows)

    def _chunk(self, batch: list[Row]) -> Chunk:
        rows, problems, width = [cells for _, cells in batch], {}, len(self.names)
        last_name = self._header[-1:] or None
        for at, row in enumerate(rows):
            if len(row) != width and (problem := self._fit(row)):
                problems[at] = problem
            elif row[-1:] == last_name and column_names(row) == self.names:
                problems[at] = "repeats the header"
        columns = [column_of([row[column] for row in rows]) for column in range(width)]
        # Exports that were joined have totals in the middle too.
        totals = (at for at in _may_be_totals(columns) if _is_total(rows[at]))
        problems |= dict.fromkeys(totals, "a row of totals")
        return Chunk(pa.table(columns, names=self.names), [number for number, _ in batch], problems)

    def _fit(self, row: list[Any]) -> str | None:
        """Give a row the table's width, and say what is wrong if that loses a cell."""
        width, cells = len(self.names), len(row)
        extra = row[width:]
        row[:] = row[:width] + [None] * (width - cells)
        if _is_blank(extra):
            return None
        if self._joiner:
            row[-1] = self._joiner.join([row[-1], *extra])
            return None
        return f"{cells} cells in a table of {width} columns"


def row_batches(rows: Iterable[Row], keep_blank: bool = False) -> Iterator[list[Row]]:
    """Rows in lists of a chunk's worth. Blank ones after the last that is filled are never kept."""
    return batched(_filled(rows, keep_blank), lambda row: sum(map(length_hint, row[1])))


def _filled(rows: Iterable[Row], keep_blank: bool = False) -> Iterator[Row]:
    """The rows that are not blank. With `keep_blank`, also those that a filled row follows."""
    blanks: list[int] = []
    for row in rows:
        first = row[1][0] if row[1] else None
        # The first cell nearly always settles it, which spares a call for each row.
        if (isinstance(first, str) and first.strip()) or not _is_blank(row[1]):
            if blanks:
                yield from ((number, [""]) for number in blanks)
                blanks = []
            yield row
        elif keep_blank:
            blanks.append(row[0])


def _trimmed(cell: Any) -> str:
    return (cell_text(cell) or "")[:SAMPLE_CHARACTERS].lstrip("\ufeff").strip()


def _is_blank(cells: Sequence[Any]) -> bool:
    return all(cell is None or (isinstance(cell, str) and not cell.strip()) for cell in cells)


def _usual_width(rows: Sequence[Sequence[str]]) -> int:
    """Unquoted separators inside texts only add cells, so the narrowest common width is right."""
    widths = Counter(map(len, rows))
    common = [width for width, count in widths.items() if count >= COMMON_SHARE * len(rows)]
    return min(common) if common else max(widths, key=widths.__getitem__, default=0)


def _may_be_totals(columns: Sequence[pa.Array]) -> Iterator[int]:
    """The rows in which some cell has no other letters than those of a word such as 合计."""
    pattern = rf"^\PL*{_TOTAL.pattern}\PL*$"
    for column in columns:
        if pa.types.is_string(column.type):
            matches = pc.match_substring_regex(column, pattern, ignore_case=True)
            yield from pc.indices_nonzero(matches).to_pylist()


def _is_total(row: Sequence[Any]) -> bool:
    """Whether a row is a word such as 合计 followed only by numbers."""
    first, *others = list(filter(None, map(_trimmed, row))) or [""]
    return len(row) > 1 and bool(_TOTAL.fullmatch(first)) and all(map(is_number, others))
