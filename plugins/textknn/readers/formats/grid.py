"""Rows of cells, from a delimited file or a sheet, as a table with named columns."""

import itertools
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textknn.readers.cells import cell_text, check_width, column_names, column_of
from textknn.readers.formats.chunk import CHUNK_BYTES, CHUNK_ROWS, Chunk
from textknn.readers.formats.header import find_header
from textknn.readers.limits import MAX_COLUMNS
from textknn.readers.shapes import Shape, is_number
from textknn.settings.reading import ReadSettings

log = logging.getLogger(__name__)

HEAD_ROWS = 200
_TOTAL = re.compile(r"(合计|总计|合計|總計|(grand )?totals?|sum)[:：]?", re.IGNORECASE)
# A row's number, its cells, and roughly how many bytes they take.
NumberedRow = tuple[int, list[Any], int]


class Grid:
    """`separator` is given for a delimited file, whose rows can have too many cells."""

    def __init__(
        self, rows: Iterable[NumberedRow], settings: ReadSettings, separator: str | None = None
    ) -> None:
        self._rest = iter(rows)
        head, shown, size = [], [], 0
        for row in self._rest:
            if not _is_blank(row[1]):
                shown.append([_shown(cell) for cell in row[1][: MAX_COLUMNS + 1]])
            elif not shown:
                continue
            head.append(row)
            size += row[2]
            if len(shown) == HEAD_ROWS or (size > CHUNK_BYTES and len(shown) > 1):
                break
        at = find_header(shown, settings)
        self._header: list[Any] = []
        self._last_row = 0
        if at is not None:
            position = [index for index, row in enumerate(head) if not _is_blank(row[1])][at]
            (self._last_row, self._header, _), head = head[position], head[position + 1 :]
            if at:
                log.info("The header is row %d. Those above are skipped.", self._last_row)
        data = shown if at is None else shown[at + 1 :]
        width = len(self._header) or _usual_width(data)
        check_width(width)
        self.names = column_names(self._header or [""] * width)
        self._rest = itertools.chain(head, self._rest)
        wording = [Shape(row[c] for row in data if c < len(row)).wording for c in range(width)]
        # An unquoted separator in a text is plain to see only when the text comes last.
        self._joiner = separator if width and wording[-1] == max(wording) else None

    def chunks(self, more: Iterable[NumberedRow] = (), *, keep_blank: bool) -> Iterator[Chunk]:
        """The rows not yet given, and `more`.

        In a table of one column, `keep_blank` takes a blank row above another as an empty text.
        """
        keep_blank = keep_blank and len(self.names) == 1
        numbers: list[int] = []
        rows: list[list[Any]] = []
        size = 0
        for number, cells, row_size in itertools.chain(self._rest, more):
            if not (isinstance(cells[0], str) and cells[0].strip()) and _is_blank(cells):
                continue
            if size > CHUNK_BYTES or len(rows) >= CHUNK_ROWS:
                yield self._chunk(numbers, rows)
                numbers, rows, size = [], [], 0
            if keep_blank:
                skipped = range(self._last_row + 1, number) if self._last_row else ()
                numbers += skipped
                rows += [[""] for _ in skipped]
                self._last_row = number + (cells[0].count("\n") if self._joiner else 0)
            numbers.append(number)
            rows.append(cells)
            size += row_size
        if rows:
            yield self._chunk(numbers, rows)

    def is_all_data(self, table: pa.Table) -> bool:
        """Whether `chunks` would skip none of these rows of text, and set none aside."""
        if _is_total([column[-1].as_py() for column in table.columns]):
            return False
        if self._header and pc.any(pc.equal(table.columns[-1], self._header[-1])).as_py():
            return False
        for at in range(table.num_columns):
            column = table.column(at)
            table = table.filter(pc.or_(pc.equal(column, ""), pc.utf8_is_space(column)))
        return not table.num_rows

    def _chunk(self, numbers: list[int], rows: list[list[Any]]) -> Chunk:
        width, problems = len(self.names), {}
        if set(map(len, rows)) != {width}:
            for at, row in enumerate(rows):
                if len(row) != width and (problem := self._fit(row)):
                    problems[at] = problem
        # Of exports put end to end, each may start with a byte-order mark.
        headers = [
            self._header,
            *([f"\ufeff{first}", *self._header[1:]] for first in self._header[:1]),
        ]
        if any(header in rows for header in headers):
            repeats = (at for at, row in enumerate(rows) if row in headers)
            problems |= dict.fromkeys(repeats, "repeats the header")
        if _is_total(rows[-1]):
            problems[len(rows) - 1] = "a row of totals"
        columns = [column_of([row[column] for row in rows]) for column in range(width)]
        return Chunk(pa.table(columns, names=self.names), np.array(numbers, np.int64), problems)

    def _fit(self, row: list[Any]) -> str | None:
        """Give a row the table's width, and say what is wrong if that loses a cell."""
        width, cells = len(self.names), len(row)
        extra = row[width:]
        row[width:] = []
        row += [None] * (width - cells)
        if _is_blank(extra):
            return None
        if self._joiner:
            row[-1] = self._joiner.join([row[-1], *extra])
            return None
        return f"{cells} cells in a table of {width} columns"


def _shown(cell: Any) -> str:
    return (cell_text(cell) or "")[:2000].lstrip("\ufeff").strip()


def _is_blank(cells: Sequence[Any]) -> bool:
    return all(cell is None or (isinstance(cell, str) and not cell.strip()) for cell in cells)


def _usual_width(rows: Sequence[Sequence[str]]) -> int:
    widths = Counter(map(len, rows))
    # Separators inside texts make rows of every width, and then the least common to many is true.
    return min((width for width, count in widths.items() if 4 * count >= len(rows)), default=0) or (
        widths.most_common(1)[0][0] if rows else 0
    )


def _is_total(row: Sequence[Any]) -> bool:
    first, *others = [text for cell in row if (text := (cell_text(cell) or "").strip())] or [""]
    return len(row) > 1 and bool(_TOTAL.fullmatch(first)) and all(map(is_number, others))
