"""xlsx. What Excel can't hold in one cell or one sheet goes on in the next."""

import datetime
import logging
import math
import tempfile
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

import pyarrow as pa
import xlsxwriter
from xlsxwriter.worksheet import Worksheet

from textknn.readers.cells import cell_text, values_of
from textknn.writers.uniform import flat, uniform

log = logging.getLogger(__name__)

SHEET_ROWS = 1_048_576
# In UTF-16 units, of which an emoji takes two.
CELL_LENGTH = 32_767
# Excel keeps 15 digits of a number.
_LARGEST_EXACT = 10**15


def write_workbook(file: BinaryIO, batches: Iterable[pa.Table]) -> None:
    cells_needed: dict[str, int] = {}

    def measured() -> Iterator[pa.Table]:
        for batch in map(flat, batches):
            for name, column in zip(batch.column_names, batch.columns, strict=True):
                values = values_of(column) if column.nbytes > CELL_LENGTH else ()
                needed = (len(_pieces(value)) for value in values if isinstance(value, str))
                cells_needed[name] = max(cells_needed.get(name, 1), max(needed, default=1))
            yield batch

    with uniform(measured()) as (schema, conformed), tempfile.TemporaryDirectory() as scratch:
        widths = [cells_needed[name] for name in schema.names]
        header = [
            f"{name} ({part + 1})" if part else name
            for name, width in zip(schema.names, widths, strict=True)
            for part in range(width)
        ]
        if len(header) > len(widths):
            log.warning("Texts too long for one cell go on in the next columns.")
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        book = xlsxwriter.Workbook(file, options)
        sheets = _Sheets(book, header)
        for batch in conformed:
            for values in zip(*map(values_of, batch.columns), strict=True):
                sheets.add(values if len(header) == len(widths) else _spread(values, widths))
        book.close()


class _Sheets:
    """Each cell is written by its type, so that no text is taken for a formula or a link."""

    def __init__(self, book: xlsxwriter.Workbook, header: list[str]) -> None:
        self.book, self.header = book, header
        self.bold = book.add_format({"bold": True})
        self.day = book.add_format({"num_format": "yyyy-mm-dd"})
        self.time = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        self.sheet, self.row = self._new_sheet(), 1

    def _new_sheet(self) -> Worksheet:
        sheet = self.book.add_worksheet()
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, max(len(self.header) - 1, 0), 18)
        for column, name in enumerate(self.header):
            sheet.write_string(0, column, name, self.bold)
        return sheet

    def add(self, values: Iterable[Any]) -> None:
        if self.row == SHEET_ROWS:
            log.warning("The sheet is full, and the rows go on in another.")
            self.sheet, self.row = self._new_sheet(), 1
        for column, value in enumerate(values):
            if value is not None:
                self._write(column, value)
        self.row += 1

    def _write(self, column: int, value: Any) -> None:
        if isinstance(value, bool):
            self.sheet.write_boolean(self.row, column, value)
        elif (
            isinstance(value, int | float) and math.isfinite(value) and abs(value) < _LARGEST_EXACT
        ):
            self.sheet.write_number(self.row, column, value)
        elif (
            isinstance(value, datetime.date)
            and value.year > 1900
            and not getattr(value, "tzinfo", None)
        ):
            style = self.time if isinstance(value, datetime.datetime) else self.day
            self.sheet.write_datetime(self.row, column, value, style)
        elif text := cell_text(value):
            # XlsxWriter takes a string of this form for its own rich text, and won't escape it.
            if text.startswith("<r>") and text.endswith("</r>"):
                self.sheet.write_rich_string(self.row, column, text[:1], text[1:2], text[2:])
            else:
                self.sheet.write_string(self.row, column, text)


def _pieces(text: str) -> list[str]:
    if len(text) <= CELL_LENGTH // 2:
        return [text]
    has_pairs = len(text.encode("utf-16-le")) > 2 * len(text)
    step = CELL_LENGTH // 2 if has_pairs else CELL_LENGTH
    return [text[start : start + step] for start in range(0, len(text), step)]


def _spread(values: Iterable[Any], widths: list[int]) -> Iterator[Any]:
    for value, width in zip(values, widths, strict=True):
        pieces = _pieces(value) if width > 1 and isinstance(value, str) else [value]
        yield from pieces + [None] * (width - len(pieces))
