"""Lines as rows of cells, where a quote may be CSV's or only part of the text."""

import csv
import itertools
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence

from textknn.readers.formats.grid import NumberedRow
from textknn.readers.limits import MAX_DOCUMENT_BYTES


class RowParser:
    """A quote that doesn't close as CSV requires is text, and must not swallow the next rows."""

    def __init__(self, later_lines: Iterator[str], separator: str) -> None:
        # The module has one limit for the whole process, and its default is 128 KB.
        csv.field_size_limit(max(csv.field_size_limit(), MAX_DOCUMENT_BYTES))
        self.lines_read = 0
        self._later_lines, self._separator = later_lines, separator
        self._waiting: deque[str] = deque()

    def rows(self, lines: Iterable[str]) -> Iterator[NumberedRow]:
        """The rows that start in these lines. The last may run on into the later ones."""
        self._waiting.extend(lines)
        while self._waiting:
            line = self._waiting.popleft()
            self.lines_read += 1
            if '"' not in line:
                yield self.lines_read, line.rstrip("\r\n").split(self._separator), 3 * len(line)
            else:
                number, cells = self.lines_read, self._quoted(line)
                yield number, cells, 3 * sum(map(len, cells))

    def _quoted(self, first: str) -> list[str]:
        taken: list[str] = []

        def following() -> Iterator[str]:
            while line := self._waiting.popleft() if self._waiting else next(self._later_lines, ""):
                taken.append(line)
                yield line

        lines = itertools.chain([first], following())
        reader = csv.reader(lines, delimiter=self._separator, skipinitialspace=True, strict=True)
        try:
            cells = next(reader)
        except csv.Error:
            cells = []
        if cells and not (
            taken and self._separator == "\t" and _swallows_rows([first, *taken], cells)
        ):
            self.lines_read += len(taken)
            return cells
        self._waiting.extendleft(reversed(taken))
        return _leniently(first.rstrip("\r\n"), self._separator)


def _swallows_rows(lines: Sequence[str], cells: Sequence[str]) -> bool:
    """Most TSV has no quoting, so one text may start with a quote and a later one end with one."""
    return len(cells) > 1 and all(line.count("\t") == len(cells) - 1 for line in lines)


def _leniently(line: str, separator: str) -> list[str]:
    """Cells that are quoted whole lose their quotes, and any other quote is kept.

    Spark and MySQL escape a quote with a backslash.
    """
    mark = re.escape(separator)
    cell = re.compile(rf' *"((?:\\"|[^"]|"")*+)" *(?={mark}|$)|([^{mark}]*)')
    cells, at = [], 0
    while at <= len(line) and (match := cell.match(line, at)):
        cells.append(match[2] if match[1] is None else re.sub(r'["\\]"', '"', match[1]))
        at = match.end() + 1
    return cells
