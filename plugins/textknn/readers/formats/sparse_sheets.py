"""An xlsx sheet with a stray cell far below its table.

A sheet takes memory for every cell up to its last row and column, filled or not. So before such
a sheet is loaded, the long runs of empty rows are shortened.
"""

import io
import re
import zipfile

from textknn.errors import InputError
from textknn.languages import sentence
from textknn.readers.formats.chunk import CHUNK_BYTES
from textknn.readers.limits import MAX_EMPTY_CELLS, MAX_EMPTY_PER_FILLED

LONGEST_GAP = 1000
_SHEET_PART = re.compile(r"xl/worksheets/[^/]+\.xml")
# The column and the row of a cell that holds something.
_FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>/]*>')
# The tag of a row or a cell up to its row's number, and that number.
_ROW_NUMBER = re.compile(rb'(<(?:row|c) r="[A-Z]*)(\d+)')


def without_long_gaps(content: bytes, parts: zipfile.ZipFile) -> bytes:
    """The workbook, as it is unless a sheet is sparse. `parts` is the same workbook, opened."""
    sheets = filter(_SHEET_PART.fullmatch, parts.namelist())
    sparse = [name for name in sheets if _stray_corner(parts, name)]
    if not sparse:
        return content
    rewritten = io.BytesIO()
    with zipfile.ZipFile(rewritten, "w") as book:
        for name in parts.namelist():
            book.writestr(
                name, _closed_up(parts.read(name)) if name in sparse else parts.read(name)
            )
        for name in sparse:
            if _stray_corner(book, name):
                raise InputError(
                    sentence(
                        "a sheet reaches to %(cell)s, and is nearly all empty. Delete the stray "
                        "rows and columns beyond its table",
                        cell=_stray_corner(parts, name),
                    )
                )
    return rewritten.getvalue()


def _stray_corner(parts: zipfile.ZipFile, name: str) -> str | None:
    """A sheet's far corner, such as Z1048576, if too many of the cells up to it are empty."""
    filled, last_row, last_column = 0, 0, b""
    with parts.open(name) as xml:
        while block := xml.read(CHUNK_BYTES):
            if cells := _FILLED_CELL.findall(block):
                filled, last_row = filled + len(cells), int(cells[-1][1])
                columns = {last_column, *(column for column, _ in cells)}
                last_column = max(columns, key=lambda letters: (len(letters), letters))
    width = 0
    for letter in last_column:
        width = 26 * width + letter - ord("A") + 1
    is_sparse = last_row * width - filled > max(MAX_EMPTY_CELLS, MAX_EMPTY_PER_FILLED * filled)
    return f"{last_column.decode()}{last_row}" if is_sparse else None


def _closed_up(xml: bytes) -> bytes:
    """With rows moved up so that none is more than LONGEST_GAP below the last filled one."""
    filled = sorted({int(row) for _, row in _FILLED_CELL.findall(xml)})
    moved = {0: 0}
    for above, row in zip([0, *filled], filled, strict=False):
        moved[row] = moved[above] + min(row - above, LONGEST_GAP)
    return _ROW_NUMBER.sub(lambda tag: b"%s%d" % (tag[1], moved.get(int(tag[2]), int(tag[2]))), xml)
