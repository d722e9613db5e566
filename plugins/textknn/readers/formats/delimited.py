"""CSV and its kin, with any separator. The parser is Python's `csv`."""

import csv
import itertools
import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from textknn.readers.formats.chunk import Chunk, Options
from textknn.readers.formats.delimited_spans import chunks_in_blocks
from textknn.readers.formats.grid import Grid, Row
from textknn.readers.formats.header import MOST_TITLE_ROWS
from textknn.readers.formats.spans import WHOLE, Span, has_several_blocks
from textknn.readers.formats.text_file import TextFile
from textknn.readers.limits import MAX_COLUMNS, MAX_DOCUMENT_BYTES
from textknn.readers.names import LONGEST_NAME, is_known, plain_name
from textknn.readers.shapes import MOST, mostly

SEPARATORS = ("\t", ",", ";", "|")
# Excel's way to name the separator, on a first line of its own.
_DECLARED = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
# Exports keep Excel from reshaping a cell with a tab beside it, or by writing it as ="007".
_GUARDING_TAB = re.compile(r'\t"?(?=[,;])|(?<=[,;])"?\t')
_GUARDING_FORMULA = re.compile(r'\s*="(.*)"\s*')
# No line has this, so each is one cell.
_NO_SEPARATOR = "\uffff"

# The module has one limit for the whole process, and its default is 128 KB.
csv.field_size_limit(max(csv.field_size_limit(), MAX_DOCUMENT_BYTES))


def read_delimited(
    text: TextFile, options: Options, separator: str = "", span: Span = WHOLE
) -> Iterator[Chunk]:
    if not text.first_lines:
        return
    declared = _DECLARED.fullmatch(text.first_lines[0])
    separator = declared[1] if declared else separator or _separator_of(text.first_lines, options)
    lines = text.first_lines
    is_spaced = any(f'{separator} "' in line for line in lines) or f"{separator} " in lines[0]

    def parse(lines: Iterator[str], first: int) -> Iterator[Row]:
        rows = _rows(lines, separator, is_spaced, first)
        return itertools.dropwhile(lambda row: row[0] == 1, rows) if declared else rows

    # Whether a blank row is kept depends on all the rows after it.
    if text.has_line_feeds and has_several_blocks(text.file) and not options.keep_blank:
        chunks = chunks_in_blocks(
            text, span, parse, partial(Grid, options=options, separator=separator)
        )
    else:
        chunks = (
            iter(()) if span.start else Grid(parse(text.lines(), 1), options, separator).chunks()
        )
    for chunk in chunks:
        chunk.separator = None if separator == _NO_SEPARATOR else separator
        yield chunk


def _separator_of(lines: Sequence[str], options: Options) -> str:
    """The one that gives a header, or failing that gives most rows the same number of cells."""
    given, expected = options.settings.separator, set(map(plain_name, options.column_names))
    if given and any(given in line for line in lines):
        return given

    def is_name(cell: str) -> bool:
        return is_known(cell) or (len(cell) <= LONGEST_NAME and plain_name(cell) in expected)

    candidates = dict.fromkeys((*options.separators, *SEPARATORS))
    if is_name(lines[0].strip('" ')) and not any(mark in lines[0] for mark in candidates):
        return _NO_SEPARATOR
    has_guards = mostly([bool(_GUARDING_TAB.search(line)) for line in lines])
    scores = {}
    for separator in candidates:
        rows = [cells for _, cells in _rows((line + "\n" for line in lines), separator)]
        split = [cells[:MAX_COLUMNS] for cells in rows if len(cells) > 1]
        known = max((sum(map(is_name, cells)) for cells in split[:MOST_TITLE_ROWS]), default=0)
        if known > 1 or len(split) >= MOST * len(rows):
            same_width = max(Counter(map(len, split)).values())
            is_guard = has_guards and separator == "\t"
            regularity = (len(split) + same_width) / len(rows)
            scores[separator] = not is_guard, known if known > 1 else 0, regularity
    return max(scores, key=scores.__getitem__, default=_NO_SEPARATOR)


def _rows(
    lines: Iterator[str], separator: str, is_spaced: bool = True, number: int = 1
) -> Iterator[Row]:
    """A quote that doesn't close as CSV requires is text, and must not swallow the next rows.

    `is_spaced` says that a space follows each separator, and is no part of the cell.
    `number` is that of the first line.
    """
    if len(separator) > 1:
        # The parser takes only one character.
        marked = (line.replace(separator, _NO_SEPARATOR) for line in lines)
        for start, cells in _rows(marked, _NO_SEPARATOR, is_spaced, number):
            yield start, [cell.replace(_NO_SEPARATOR, separator) for cell in cells]
        return
    # `taken` has the lines of the row being parsed. If it fails, all but the first are given back.
    given_back: deque[str] = deque()
    taken: list[str] = []

    def following() -> Iterator[str]:
        while line := given_back.popleft() if given_back else next(lines, ""):
            taken.append(line)
            yield line

    source = following()
    while True:
        try:
            reader = csv.reader(
                source, delimiter=separator, skipinitialspace=is_spaced, strict=True
            )
            for cells in reader:
                if len(taken) > 1 and separator == "\t" and _are_whole_rows(taken, len(cells)):
                    raise csv.Error
                row = list(map(_unguarded, cells)) if '="' in taken[0] else cells
                yield number, row or [""]
                number += len(taken)
                taken.clear()
            return
        except csv.Error:
            first, *swallowed = taken
            given_back.extendleft(reversed(swallowed))
            taken.clear()
            yield number, list(map(_unguarded, _misquoted(first.rstrip("\r\n"), separator)))
            number, source = number + 1, following()


def _unguarded(cell: str) -> str:
    """007 for the cell ="007"."""
    guarded = _GUARDING_FORMULA.fullmatch(cell)
    return guarded[1].replace('""', '"') if guarded else cell


def _are_whole_rows(lines: Sequence[str], width: int) -> bool:
    """Most TSV has no quoting, so one text may start with a quote and a later one end with one."""
    return width > 1 and all(line.count("\t") == width - 1 for line in lines)


def _misquoted(line: str, separator: str) -> list[str]:
    """Spark and MySQL escape a quote with a backslash. Failing that, the quotes are text."""
    unpadded = re.sub(rf'"[ \t]+?(?={re.escape(separator)}|$)', '"', line)
    with suppress(csv.Error):
        reader = csv.reader(
            [unpadded], delimiter=separator, escapechar="\\", skipinitialspace=True, strict=True
        )
        return next(reader)
    return line.split(separator)
