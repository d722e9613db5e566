"""Workbooks: xlsx, xls, xlsb and ods."""

import io
import logging
import zipfile
from collections.abc import Iterator
from typing import IO, Any

from textknn.errors import InputError
from textknn.languages import sentence
from textknn.readers.archives import damage_named
from textknn.readers.formats.chunk import CHUNK_BYTES, Chunk, Options
from textknn.readers.formats.grid import Grid, Row
from textknn.readers.formats.sparse_sheets import without_long_gaps
from textknn.readers.limits import Allowance
from textknn.readers.names import is_unnamed, plain_name, rank_of

log = logging.getLogger(__name__)

_ZIP_START, _OLD_OFFICE_START = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def is_workbook(file: IO[bytes], is_named_as_table: bool) -> bool:
    """By its first bytes. Other programs' files start alike, so an odd name needs more proof."""
    start = file.read(len(_ZIP_START))
    is_one = start in (_ZIP_START, _OLD_OFFICE_START)
    if is_one and not is_named_as_table:
        content = file.read(CHUNK_BYTES)
        is_one = b"xl/work" in content or "Workbook".encode("utf-16-le") in content
    file.seek(0)
    return is_one


def read_workbook(file: IO[bytes], options: Options, allowance: Allowance) -> Iterator[Chunk]:
    """The main sheet and those like it. All but the first are named in `Chunk.file`."""
    sheets = _sheets(file.read(), options.settings.sheet, allowance)
    grids = {sheet: Grid(_rows(sheet, merged), options) for sheet, merged in sheets}
    grids = {sheet: grid for sheet, grid in grids.items() if grid.names}
    main = max(grids, key=lambda sheet: (bool(_texts(grids[sheet])), sheet.height), default=None)
    is_first = True
    for sheet, grid in grids.items():
        if not _is_like(grid, grids[main]):
            log.warning("Sheet %s has other columns, and is skipped. See --sheet.", sheet.name)
            continue
        for chunk in grid.chunks():
            chunk.file = "" if is_first else sheet.name
            chunk.path_labels["sheet"] = sheet.name
            yield chunk
        is_first = False


def _texts(grid: Grid) -> set[str]:
    """The columns that are named as texts."""
    return {plain_name(name) for name in grid.names if rank_of(name, "text") is not None}


def _is_like(grid: Grid, main: Grid) -> bool:
    """Whether a sheet shares the main one's text and most columns. With no header, its width."""
    names, main_names = (
        {plain_name(name) for name in each.names if not is_unnamed(name)} for each in (grid, main)
    )
    if not names and not main_names:
        return len(grid.names) == len(main.names)
    if not _texts(main):
        return bool(main_names) and main_names <= names
    shares_most = 2 * len(names & main_names) > min(len(names), len(main_names))
    return shares_most and bool(names & _texts(main))


def _sheets(content: bytes, wanted: str | None, allowance: Allowance) -> Iterator[tuple[Any, Any]]:
    """The wanted sheet, or else the visible ones, each with the corners of its merged cells."""
    import python_calamine as calamine

    with damage_named(calamine.CalamineError):
        if content.startswith(_ZIP_START):
            parts = zipfile.ZipFile(io.BytesIO(content))
            allowance.spend(sum(part.file_size for part in parts.infolist()))
            content = without_long_gaps(content, parts)
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        if wanted and wanted not in book.sheet_names:
            raise InputError(
                sentence(
                    "no sheet %(sheet)s. The sheets are: %(sheets)s",
                    sheet=repr(wanted),
                    sheets=", ".join(book.sheet_names),
                )
            )
        visible = calamine.SheetVisibleEnum.Visible
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == visible]
        for name in [wanted] if wanted else names:
            try:
                sheet = book.get_sheet_by_name(name, load_merged_cells=True)
                yield sheet, sheet.merged_cell_ranges
            except calamine.MergedCellsNotSupported:
                yield book.get_sheet_by_name(name, load_merged_cells=False), []


def _rows(sheet: Any, merged: list[Any]) -> Iterator[Row]:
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
