"""xlsx. What Excel can't hold in one cell or one sheet goes on in the next."""

import logging
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from textknn.readers.cells import as_text
from textknn.writers.sheet_xml import write_sheet
from textknn.writers.uniform import flat, uniform
from textknn.writers.xlsx_package import pack

log = logging.getLogger(__name__)

SHEET_ROWS = 1_048_576
# In UTF-16 units, of which an emoji takes two.
CELL_LENGTH = 32_767


def write_workbook(file: BinaryIO, batches: Iterable[pa.Table]) -> None:
    cells_needed: dict[str, int] = {}
    rows = 0

    def measured() -> Iterator[pa.Table]:
        nonlocal rows
        for batch in map(flat, batches):
            rows += batch.num_rows
            for name, column in zip(batch.column_names, batch.columns, strict=True):
                cells_needed[name] = max(cells_needed.get(name, 1), _cells_needed(column))
            yield batch

    with uniform(measured()) as (schema, conformed), tempfile.TemporaryDirectory() as scratch:
        header = [
            f"{name} ({part + 1})" if part else name
            for name in schema.names
            for part in range(cells_needed[name])
        ]
        if len(header) > len(schema):
            log.warning("Texts too long for one cell go on in the next columns.")
        spread = (_spread(batch, cells_needed, header) for batch in conformed)
        pack(file, _write_sheets(Path(scratch), header, spread, rows))


def _write_sheets(
    folder: Path, header: list[str], batches: Iterator[pa.Table], rows: int
) -> list[Path]:
    """Write a file for each sheet that so many rows need. Each starts with the header."""
    room = SHEET_ROWS - 1
    if rows > room:
        log.warning("The rows do not fit in one sheet, and go on in another.")
    left_over = pa.table({})

    def next_rows(count: int) -> Iterator[pa.Table]:
        nonlocal left_over
        while count:
            batch = left_over if left_over.num_rows else next(batches)
            taken = min(count, batch.num_rows)
            left_over, count = batch.slice(taken), count - taken
            yield batch.slice(0, taken)

    sheets = []
    for start in range(0, max(rows, 1), room):
        count = min(room, rows - start)
        sheets.append(folder / f"{start}.xml")
        with sheets[-1].open("wb") as sheet:
            write_sheet(sheet, header, next_rows(count), count)
    return sheets


def _cells_needed(column: pa.ChunkedArray) -> int:
    """How many cells the column's longest text takes."""
    if pa.types.is_primitive(column.type) or column.nbytes <= CELL_LENGTH:
        return 1
    texts = as_text(column)
    long_texts = texts.filter(pc.greater(pc.binary_length(texts), CELL_LENGTH))
    return max((len(_pieces(text)) for text in long_texts.to_pylist()), default=1)


def _pieces(text: str) -> list[str]:
    """A text cut into pieces that each fit a cell."""
    length = len(text.encode("utf-16-le")) // 2
    if length <= CELL_LENGTH:
        return [text]
    step = CELL_LENGTH // 2 if length > len(text) else CELL_LENGTH
    return [text[start : start + step] for start in range(0, len(text), step)]


def _spread(batch: pa.Table, cells_needed: dict[str, int], header: list[str]) -> pa.Table:
    """With the long texts cut over the several cells that their columns have."""
    columns = []
    for name, column in zip(batch.column_names, batch.columns, strict=True):
        if cells_needed[name] == 1:
            columns.append(column)
            continue
        rows = [_pieces(text or "") for text in as_text(column).to_pylist()]
        for part in range(cells_needed[name]):
            cells = [pieces[part] if part < len(pieces) else None for pieces in rows]
            columns.append(pa.array(cells, pa.string()))
    return pa.table(columns, names=header)
