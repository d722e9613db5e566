"""Finding the row that names a table's columns, under any title rows."""

import logging
import re
from collections import Counter
from collections.abc import Sequence

from textknn.readers.dates import is_written_date
from textknn.readers.names import is_known, plain_name, rank_of
from textknn.readers.shapes import Shape, is_number
from textknn.settings.reading import ReadSettings

log = logging.getLogger(__name__)

MOST_TITLE_ROWS = 20
_SENTENCE = re.compile(r"[，。！？；!?]")
Row = Sequence[str]


def find_header(rows: Sequence[Row], settings: ReadSettings) -> int | None:
    """The header's position among a table's first rows, or None if they are all data."""
    if settings.header == "no" or not rows:
        return None
    filled = [sum(map(bool, row)) for row in rows]
    given = (*settings.text_column, settings.label_column, settings.id_column, settings.date_column)
    wanted = {plain_name(name) for name in given if name and not name.isdecimal()}
    best, most = None, (0, 0)
    for at, row in enumerate(rows[:MOST_TITLE_ROWS]):
        known = sum(
            (is_known(cell) or plain_name(cell) in wanted) and not _recurs(rows, at, column)
            for column, cell in enumerate(row)
            if 0 < len(cell) <= 60
        )
        is_plausible = known > 1 or (known and _heads_alone(rows, at, filled))
        if is_plausible and (known, filled[at]) > most:
            best, most = at, (known, filled[at])
    usual = Counter(filled).most_common(1)[0][0]
    if best is not None and (most[1] > 1 or usual == 1):
        return best
    at = next(at for at, count in enumerate(filled) if count > 1 or usual == 1)
    if settings.header == "yes":
        return at
    if at < MOST_TITLE_ROWS and _stands_out(rows, at):
        log.info("Taking this row as the header (see --header): %s", ", ".join(rows[at][:10]))
        return at
    return None


def _heads_alone(rows: Sequence[Row], at: int, filled: Sequence[int]) -> bool:
    """One known word may be only a class called 评论, or a text that ends in 内容."""
    row = rows[at]
    if max(filled) == 1:
        return _are_names(row) if not at else at <= 2 and rank_of("".join(row), "text") in (0, 1)
    recurs = any(cell and _recurs(rows, at, column) for column, cell in enumerate(row))
    return max(filled[:at], default=0) < filled[at] and _are_names(row) and not recurs


def _below(rows: Sequence[Row], at: int, column: int) -> list[str]:
    """A column's cells under a row, leaving out repeats of that whole row."""
    return [row[column] for row in rows[at + 1 :] if column < len(row) and row != rows[at]]


def _recurs(rows: Sequence[Row], at: int, column: int) -> bool:
    return rows[at][column] in _below(rows, at, column)


def _are_names(row: Row) -> bool:
    return not any(
        len(cell) > 60 or _SENTENCE.search(cell) or is_number(cell) or is_written_date(cell)
        for cell in row
    )


def _stands_out(rows: Sequence[Row], at: int) -> bool:
    """Whether a row of unknown words is unlike the data under it."""
    row = rows[at]
    named = [column for column, cell in enumerate(row) if cell]
    if len(named) < 2 or not _are_names(row) or any(_recurs(rows, at, c) for c in named):
        return False
    for column in named:
        shape = Shape(_below(rows, at, column))
        shortest = min(map(len, shape.values), default=0)
        is_foreign = row[column].isascii() and not any(map(str.isascii, shape.values))
        if shape.is_numeric or shape.is_dates or (is_foreign and shape.wording >= 6):
            return True
        if len(row[column]) <= 8 and 2 * len(row[column]) <= max(shortest, shape.wording / 2):
            return True
    return False
