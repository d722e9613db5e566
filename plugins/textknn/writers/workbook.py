"""xlsx. What Excel can't hold in one cell or one sheet goes on in the next."""

import datetime
import io
import logging
import tempfile
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

import pyarrow as pa

from textknn.readers.cells import cell_text, values_of
from textknn.writers.uniform import flat, uniform

log = logging.getLogger(__name__)

SHEET_ROWS = 1_048_576
# In UTF-16 units, of which an emoji takes two.
CELL_LENGTH = 32_767
# Excel keeps 15 digits of a number.
_LARGEST_EXACT = 10**15
COLUMN_WIDTH = 18
_DATES = {datetime.date: "yyyy-mm-dd", datetime.datetime: "yyyy-mm-dd hh:mm:ss"}


def write_workbook(file: BinaryIO, batches: Iterable[pa.Table]) -> None:
    import xlsxwriter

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
        # Packed in memory, as a zip that fails on disk fails again when it is collected.
        packed = io.BytesIO()
        book = xlsxwriter.Workbook(packed, options)
        rows = (
            row for batch in conformed for row in zip(*map(values_of, batch.columns), strict=True)
        )
        _fill(book, header, rows if len(header) == len(widths) else _spread(rows, widths))
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            # It wraps the system's error, such as a full disk, which is the one to report.
            raise error.args[0] from None
        file.write(packed.getbuffer())


def _fill(book: Any, header: list[str], rows: Iterable[Iterable[Any]]) -> None:
    bold = book.add_format({"bold": True})
    date_styles = {kind: book.add_format({"num_format": form}) for kind, form in _DATES.items()}

    def new_sheet() -> Any:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, max(len(header) - 1, 0), COLUMN_WIDTH)
        for column, name in enumerate(header):
            sheet.write_string(0, column, name, bold)
        return sheet

    sheet, row = new_sheet(), 1
    for values in rows:
        if row == SHEET_ROWS:
            log.warning("The sheet is full, and the rows go on in another.")
            sheet, row = new_sheet(), 1
        # Each cell is written by its type, so that no text is taken for a formula or a link.
        for column, value in enumerate(values):
            if isinstance(value, bool):
                sheet.write_boolean(row, column, value)
            elif isinstance(value, int | float) and abs(value) < _LARGEST_EXACT:
                sheet.write_number(row, column, value)
            elif type(value) in _DATES and value.year > 1900 and not getattr(value, "tzinfo", None):
                sheet.write_datetime(row, column, value, date_styles[type(value)])
            elif (text := cell_text(value) or "").startswith("<r>") and text.endswith("</r>"):
                # XlsxWriter takes such a string for its own rich text, and won't escape it.
                sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
            elif text:
                sheet.write_string(row, column, text)
        row += 1


def _pieces(text: str) -> list[str]:
    """A text cut into pieces that each fit a cell."""
    if len(text) <= CELL_LENGTH // 2:
        return [text]
    has_pairs = len(text.encode("utf-16-le")) > 2 * len(text)
    step = CELL_LENGTH // 2 if has_pairs else CELL_LENGTH
    return [text[start : start + step] for start in range(0, len(text), step)]


def _spread(rows: Iterable[Iterable[Any]], widths: list[int]) -> Iterator[list[Any]]:
    """Each row with its long texts cut over the several cells that their columns have."""
    for row in rows:
        cells: list[Any] = []
        for value, width in zip(row, widths, strict=True):
            pieces = _pieces(value) if isinstance(value, str) else [value]
            cells += pieces + [None] * (width - len(pieces))
        yield cells
