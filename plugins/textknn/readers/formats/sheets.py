"""Workbooks: xlsx, xls, xlsb and ods."""

import io
import logging
import zipfile
from collections.abc import Iterator
from typing import IO, Any

import python_calamine as calamine

from textknn.errors import InputError
from textknn.readers.archives import damage_named
from textknn.readers.formats.chunk import Chunk
from textknn.readers.formats.grid import Grid, Row
from textknn.readers.limits import Allowance
from textknn.readers.names import plain_name, rank_of
from textknn.settings.reading import ReadSettings

log = logging.getLogger(__name__)


def read_workbook(
    file: IO[bytes], settings: ReadSettings, allowance: Allowance, keep_blank: bool
) -> Iterator[Chunk]:
    """The main sheet and every other with the same columns. Those are named in `Chunk.file`."""
    sheets = _sheets(file.read(), settings.sheet, allowance)
    grids = {sheet: Grid(_rows(sheet, merged), settings) for sheet, merged in sheets}
    grids = {sheet: grid for sheet, grid in grids.items() if grid.names}

    def likelihood(sheet: calamine.CalamineSheet) -> tuple[bool, int]:
        return any(rank_of(name, "text") is not None for name in grids[sheet].names), sheet.height

    is_first = True
    for sheet, grid in grids.items():
        if _heading(grid) != _heading(grids[max(grids, key=likelihood)]):
            log.warning("Sheet %s has other columns, and is skipped. See --sheet.", sheet.name)
            continue
        for chunk in grid.chunks(keep_blank):
            chunk.file = "" if is_first else sheet.name
            yield chunk
        is_first = False


def _heading(grid: Grid) -> set[str]:
    """The names of a sheet's columns, or their number if they have none."""
    named = {plain_name(name) for name in grid.names if not name.startswith("column ")}
    return named or {str(len(grid.names))}


def _sheets(
    content: bytes, wanted: str | None, allowance: Allowance
) -> Iterator[tuple[calamine.CalamineSheet, list[Any]]]:
    """The wanted sheet, or else the visible ones, each with the corners of its merged cells."""
    with damage_named(calamine.CalamineError):
        if content.startswith(b"PK"):
            parts = zipfile.ZipFile(io.BytesIO(content))
            allowance.spend(sum(part.file_size for part in parts.infolist()))
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        if wanted and wanted not in book.sheet_names:
            raise InputError(f"no sheet {wanted!r}. The sheets are: {', '.join(book.sheet_names)}")
        visible = calamine.SheetVisibleEnum.Visible
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == visible]
        for name in [wanted] if wanted else names:
            try:
                sheet = book.get_sheet_by_name(name, load_merged_cells=True)
                yield sheet, sheet.merged_cell_ranges
            except calamine.MergedCellsNotSupported:
                yield book.get_sheet_by_name(name, load_merged_cells=False), []


def _rows(sheet: calamine.CalamineSheet, merged: list[Any]) -> Iterator[Row]:
    """A cell merged down over several rows gives its value to each."""
    if not sheet.start:
        return
    last_rows = {(top, column - sheet.start[1]): last for (top, column), (last, _) in merged}
    carried: dict[int, tuple[Any, int]] = {}
    for index, row in enumerate(sheet.iter_rows(empty_as_none=True)):
        # A workbook keeps every number as a float.
        cells = [int(c) if isinstance(c, float) and c.is_integer() else c for c in row]
        cells = cells[-sheet.width :]
        for column, cell in enumerate(cells if merged and any(row) else ()):
            if (index, column) in last_rows:
                carried[column] = cell, last_rows[index, column]
            elif cell is None and column in carried and index <= carried[column][1]:
                cells[column] = carried[column][0]
        yield index + 1, cells
