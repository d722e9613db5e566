"""Finding the row that names a table's columns, under any title rows."""

import re
from collections import Counter
from collections.abc import Sequence

from textknn.readers.dates import is_written_date
from textknn.readers.formats.chunk import Options
from textknn.readers.names import LONGEST_NAME, is_known, is_plainly, plain_name, rank_of
from textknn.readers.shapes import Shape, is_number

MOST_TITLE_ROWS = 20
# An unknown word of up to this length is a name if the cells under it are twice as long.
SHORT_NAME = 8
_SENTENCE = re.compile(r"[，。！？；!?]")
Rows = Sequence[Sequence[str]]


def find_header(rows: Rows, options: Options) -> int | None:
    """The header's position among a table's first rows, or None if they are all data."""
    if options.settings.header == "no" or not rows:
        return None
    if _numbers_the_columns(rows[0]):
        return 0
    filled = [sum(map(bool, row)) for row in rows]
    is_one_column = Counter(filled).most_common(1)[0][0] == 1
    wanted = set(map(plain_name, options.column_names))
    scores = {}
    for at, row in enumerate(rows[:MOST_TITLE_ROWS]):
        known = sum(
            (is_known(cell) or plain_name(cell) in wanted) and not _recurs(rows, at, column)
            for column, cell in enumerate(row)
        )
        if known > 1 or (known and (filled[at] > 1 or is_one_column) and _heads(rows, at, filled)):
            scores[at] = known, filled[at]
    if scores:
        return max(scores, key=scores.__getitem__)
    # A title fills one cell, so the table starts at the first row that fills more.
    first = next(at for at, count in enumerate(filled) if count > 1 or is_one_column)
    return first if options.settings.header == "yes" or _stands_out(rows, first) else None


def is_translation(rows: Rows, header: int) -> bool:
    """Whether the row under the header names the columns again, in another language."""
    if header + 2 >= len(rows) or not _could_be_names(rows, header + 1):
        return False
    names, again = rows[header], rows[header + 1]
    is_named = sum(map(is_known, again)) > 1 or any(is_plainly(cell, "text") for cell in again)
    return is_named and "".join(names).isascii() != "".join(again).isascii()


def has_row_names(rows: Rows, header: int) -> bool:
    """Whether each row starts with a number that the header has no cell for, as R writes it."""
    names, below = rows[header], rows[header + 1 :]
    is_one_longer = all(len(row) == len(names) + 1 and row[0].isdecimal() for row in below)
    # If the header names an id first, the extra cell is from a separator inside a text.
    names_an_id = rank_of(names[0], "id") is not None or plain_name(names[0]) in ("序号", "index")
    is_numbered = Shape.of(below, 0).is_unique and not names_an_id
    return is_one_longer and is_numbered and any(row[-1] for row in below)


def _numbers_the_columns(row: Sequence[str]) -> bool:
    """pandas heads unnamed columns 0, 1 and so on, after a blank for its index."""
    cells = list(row[1:] if row[0] == "" else row)
    return bool(cells) and cells == list(map(str, range(len(cells))))


def _heads(rows: Rows, at: int, filled: Sequence[int]) -> bool:
    """Whether a row with one known word is a header. The word may be only a class called 评论."""
    if max(filled) == 1 and at:
        return at <= 2 and is_plainly("".join(rows[at]), "text")
    return max(filled[:at], default=0) < filled[at] and _could_be_names(rows, at)


def _recurs(rows: Rows, at: int, column: int) -> bool:
    """Whether a cell comes again in its column, other than in a repeat of its whole row."""
    cell = rows[at][column : column + 1]
    return any(row[column : column + 1] == cell and row != rows[at] for row in rows[at + 1 :])


def _could_be_names(rows: Rows, at: int) -> bool:
    return not any(
        len(cell) > LONGEST_NAME
        or _SENTENCE.search(cell)
        or is_number(cell)
        or is_written_date(cell)
        or (cell and _recurs(rows, at, column))
        for column, cell in enumerate(rows[at])
    )


def _stands_out(rows: Rows, at: int) -> bool:
    """Whether a row of unknown words is unlike the data under it."""
    names = {column: cell for column, cell in enumerate(rows[at]) if cell}
    if len(names) < 2 or not _could_be_names(rows, at):
        return False
    for column, name in names.items():
        below = Shape.of([row for row in rows[at + 1 :] if row != rows[at]], column)
        is_foreign = name.isascii() and not any(map(str.isascii, below.values))
        if below.is_numeric or below.is_dates or (is_foreign and below.has_sentences):
            return True
        shortest = min(map(len, below.values), default=0)
        if len(name) <= SHORT_NAME and 2 * len(name) <= max(shortest, below.wording / 2):
            return True
    return False
