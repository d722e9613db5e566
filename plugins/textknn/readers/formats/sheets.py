"""Workbooks: xlsx, xls, xlsb and ods."""

import logging
import zipfile
from collections.abc import Iterator
from typing import IO, Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)

from textknn.errors import InputError
from textknn.readers.archives import Allowance
from textknn.readers.formats.chunk import Chunk
from textknn.readers.formats.grid import Grid, NumberedRow
from textknn.readers.names import plain_name, rank_of
from textknn.settings.reading import ReadSettings

log = logging.getLogger(__name__)

# The row and column of a range's first cell, and of its last.
Range = tuple[tuple[int, int], tuple[int, int]]


def read_workbook(
    file: IO[bytes], settings: ReadSettings, allowance: Allowance, *, keep_blank: bool
) -> Iterator[Chunk]:
    """The main sheet and every other with the same columns. Those are named in `Chunk.file`."""
    try:
        if zipfile.is_zipfile(file):
            with zipfile.ZipFile(file) as parts:
                allowance.spend(sum(part.file_size for part in parts.infolist()))
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
        sheets = [_load(book, name) for name in _sheet_names(book, settings.sheet)]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"the workbook is damaged, too large or needs a password: {error}"
        ) from None
    grids = [
        (sheet, Grid(_rows(sheet, merged), settings)) for sheet, merged in sheets if sheet.height
    ]
    grids = [(sheet, grid) for sheet, grid in grids if grid.names]
    if not grids:
        return

    def likelihood(pair: tuple[CalamineSheet, Grid]) -> tuple[bool, int]:
        return any(rank_of(name, "text") is not None for name in pair[1].names), pair[0].height

    main = _heading(max(grids, key=likelihood)[1])
    is_first = True
    for sheet, grid in grids:
        if _heading(grid) != main:
            log.warning("Sheet %s has other columns, and is skipped. See --sheet.", sheet.name)
            continue
        for chunk in grid.chunks(keep_blank=keep_blank):
            chunk.file = "" if is_first else sheet.name
            yield chunk
        is_first = False


def _heading(grid: Grid) -> set[str]:
    return {plain_name(name) for name in grid.names if not name.startswith("column ")} or {
        str(len(grid.names))
    }


def _sheet_names(book: CalamineWorkbook, wanted: str | None) -> list[str]:
    if wanted is None:
        shown = SheetVisibleEnum.Visible
        return [sheet.name for sheet in book.sheets_metadata if sheet.visible == shown]
    if wanted not in book.sheet_names:
        raise InputError(f"no sheet {wanted!r}. The sheets are: {', '.join(book.sheet_names)}")
    return [wanted]


def _load(book: CalamineWorkbook, name: str) -> tuple[CalamineSheet, list[Range]]:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False), []
    return sheet, sheet.merged_cell_ranges


def _rows(sheet: CalamineSheet, merged: list[Range]) -> Iterator[NumberedRow]:
    """The rows that hold anything. A cell merged down over several gives its value to each."""
    left, width = sheet.start[1] if sheet.start else 0, sheet.width
    merged_until = {
        (top, column - left): bottom for (top, column), (bottom, _) in merged if bottom > top
    }
    carried: dict[int, tuple[Any, int]] = {}
    for index, row in enumerate(sheet.iter_rows(empty_as_none=True)):
        if row.count(None) == len(row):
            continue
        # A workbook keeps every number as a float.
        cells = [int(c) if isinstance(c, float) and c.is_integer() else c for c in row[-width:]]
        for column, (value, bottom) in carried.items():
            if index <= bottom and cells[column] is None:
                cells[column] = value
        for column, cell in enumerate(cells if merged_until else ()):
            if (index, column) in merged_until:
                carried[column] = cell, merged_until[index, column]
        yield index + 1, cells, sum(3 * len(cell) for cell in cells if isinstance(cell, str))
