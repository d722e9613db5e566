"""One sheet of an xlsx file. Its XML is made a column at a time, where libraries go by the cell.

Each cell states its type, so no text is taken for a formula or a link.
"""

import datetime
import re
from collections.abc import Iterable
from string import ascii_uppercase
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textknn.readers.cells import as_text
from textknn.text.utf8 import one_array, utf8_of
from textknn.writers.xlsx_package import BOLD, DATE, DATE_AND_TIME, DECLARATION, MAIN, PLAIN

COLUMN_WIDTH = 18
ROWS_AT_ONCE = 8192
# Excel keeps 15 digits of a number.
LARGEST_EXACT = 1e15
# Excel counts days from the first of these, but takes 1900 for a leap year.
DAY_ZERO, FIRST_SAFE_DAY = datetime.datetime(1899, 12, 30), datetime.datetime(1901, 1, 1)
MICROSECONDS_A_DAY = 86_400_000_000

_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
# A character that XML can't hold is written as _xHHHH_, and so is the _ that starts such a string.
_NEEDS_CODE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_MAY_NEED_CODE = r"[\x00-\x08\x0b-\x1f\x{fffe}\x{ffff}]|_x"
_FROZEN_HEADER = '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>'


def write_sheet(file: BinaryIO, header: list[str], batches: Iterable[pa.Table], rows: int) -> None:
    """Write the header, and under it the batches, which have so many rows in all."""
    width = max(len(header), 1)
    file.write(
        f'{DECLARATION}<worksheet xmlns="{MAIN}">'
        f'<dimension ref="A1:{_letters(width - 1)}{rows + 1}"/>'
        f'<sheetViews><sheetView workbookViewId="0">{_FROZEN_HEADER}</sheetView></sheetViews>'
        f'<cols><col min="1" max="{width}" width="{COLUMN_WIDTH}" customWidth="1"/></cols>'
        "<sheetData>".encode()
    )
    names = [_text_cells(pa.array([name], pa.string()), BOLD) for name in header]
    file.write(_rows(names, first=1, count=1))
    written = 1
    for batch in batches:
        for part in filter(len, batch.to_batches(ROWS_AT_ONCE)):
            file.write(_rows(list(map(_cells, part.columns)), written + 1, part.num_rows))
            written += part.num_rows
    file.write(b"</sheetData></worksheet>")


def _rows(columns: list[pa.Array], first: int, count: int) -> memoryview:
    """The XML of the rows that are numbered from `first`, from each column's `_cells`."""
    numbers = pa.array(np.arange(first, first + count)).cast(pa.string())
    cells = [
        _joined(f'<c r="{_letters(place)}', numbers, '"', column, "</c>").fill_null("")
        for place, column in enumerate(columns)
    ]
    utf8, offsets = utf8_of(_joined('<row r="', numbers, '">', *cells, "</row>"))
    return utf8[offsets[0] : offsets[-1]].data


def _cells(column: pa.Array) -> pa.Array:
    """Each cell's XML between its address and its closing tag. It is null for an empty cell."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        return _cells(column.cast(kind.value_type))
    if pa.types.is_boolean(kind):
        return _joined(' t="b"><v>', column.cast(pa.int8()).cast(pa.string()), "</v>")
    if pa.types.is_integer(kind) or pa.types.is_floating(kind):
        numbers = column.cast(pa.float64(), safe=False)
        return _number_cells(column, numbers, pc.less(pc.abs(numbers), LARGEST_EXACT), PLAIN)
    if pa.types.is_date(kind) or (pa.types.is_timestamp(kind) and kind.tz is None):
        moments = column.cast(pa.timestamp("us"), safe=False)
        since_zero = pc.microseconds_between(DAY_ZERO, moments).cast(pa.float64(), safe=False)
        days = pc.divide(since_zero, float(MICROSECONDS_A_DAY))
        style = DATE if pa.types.is_date(kind) else DATE_AND_TIME
        return _number_cells(column, days, pc.greater_equal(moments, FIRST_SAFE_DAY), style)
    return _text_cells(as_text(column), PLAIN)


def _number_cells(column: pa.Array, numbers: pa.Array, fits: pa.Array, style: int) -> pa.Array:
    """The numbers where they fit, and elsewhere the column's own values as text."""
    cells = _joined(f' s="{style}"><v>', numbers.cast(pa.string()), "</v>")
    others = pc.invert(fits).fill_null(False)
    return pc.replace_with_mask(cells, others, _text_cells(as_text(column.filter(others)), PLAIN))


def _text_cells(texts: pa.Array, style: int) -> pa.Array:
    texts = pc.if_else(pc.equal(texts, ""), None, texts)
    opening = f' s="{style}" t="inlineStr"><is><t xml:space="preserve">'
    return _joined(opening, _escaped(texts), "</t></is>")


def _escaped(texts: pa.Array) -> pa.Array:
    """Ampersands come before the other entities, which add more of them."""
    rare = pc.match_substring_regex(texts, _MAY_NEED_CODE).fill_null(False)
    coded = [_NEEDS_CODE.sub(_code, text) for text in texts.filter(rare).to_pylist()]
    if coded:
        texts = pc.replace_with_mask(texts, rare, pa.array(coded, pa.string()))
    utf8 = utf8_of(texts)[0]
    for character, entity in _ENTITIES.items():
        if ord(character) in utf8:
            texts = pc.replace_substring(texts, character, entity)
    return texts


def _code(match: re.Match[str]) -> str:
    return f"_x{ord(match[0]):04X}_"


def _joined(*parts: str | pa.Array) -> pa.Array:
    """Each row's parts in one string, which is null if any part is."""
    return one_array(pc.binary_join_element_wise(*parts, ""))


def _letters(column: int) -> str:
    """A column's name, by its number from 0: A, B, ... Z, AA."""
    before, last = divmod(column, len(ascii_uppercase))
    return (_letters(before - 1) if before else "") + ascii_uppercase[last]
