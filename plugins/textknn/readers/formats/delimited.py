"""CSV and its kin, with any separator."""

import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from textknn.readers.formats.chunk import CHUNK_BYTES, Chunk
from textknn.readers.formats.decoding import block_of, first_lines, lines_of, text_of
from textknn.readers.formats.grid import Grid, NumberedRow
from textknn.readers.formats.quoting import RowParser
from textknn.readers.limits import MAX_COLUMNS
from textknn.readers.names import is_known
from textknn.settings.reading import ReadSettings

# The header and the columns are found from this much, which is always parsed in Python.
FIRST_BLOCK_BYTES = 2 << 20
SEPARATORS = ("\t", ",", ";", "|", "，")
_DECLARED = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_FENCE = re.compile(r"```\w*\s*")
# No line has this, so each is one cell.
_NO_SEPARATOR = "\uffff"


def read_delimited(
    file: IO[bytes], codec: str, settings: ReadSettings, *, keep_blank: bool, separator: str = ""
) -> Iterator[Chunk]:
    head = first_lines(file, codec)
    if not head:
        return
    declared = _DECLARED.fullmatch(head[0])
    separator = declared[1] if declared else separator or separator_of(head)
    is_wrapped = declared or _FENCE.fullmatch(head[0])
    with text_of(file, codec, newline="") as text:
        parser = RowParser(lines_of(text), separator)

        def rows_in(block: str) -> Iterator[NumberedRow]:
            rows = parser.rows(io.StringIO(block, newline=""))
            return (row for row in rows if not (is_wrapped and _is_wrapper(separator.join(row[1]))))

        grid = Grid(rows_in(block_of(text, FIRST_BLOCK_BYTES)), settings, separator)
        yield from grid.chunks(keep_blank=keep_blank)
        while block := block_of(text, CHUNK_BYTES):
            table = _parse_regular(block, separator, grid.names)
            if table is not None and grid.is_all_data(table):
                yield Chunk.following(table, parser.lines_read)
                parser.lines_read += table.num_rows
            else:
                yield from grid.chunks(rows_in(block), keep_blank=keep_blank)


def _parse_regular(block: str, separator: str, names: list[str]) -> pa.Table | None:
    """Arrow's parser, several times faster, where each line is one row with proper quotes."""
    if len(names) < 2 or not separator.isascii():
        return None
    data, mark = block.encode(), f"\\x{ord(separator):02x}"
    if b'"' in data:
        cell = rf'(?:"(?:[^"\r\n]|"")*"|[^"\r\n{mark}]*)'
        regular = rf"^{cell}(?:(?:{mark}|\r?\n){cell})*$"
        if not pc.match_substring_regex(pa.scalar(data), regular).as_py():
            return None
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=len(data) + 1, column_names=names
            ),
            pyarrow.csv.ParseOptions(delimiter=separator),
            pyarrow.csv.ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(names, pa.string())
            ),
        )
    except pa.ArrowInvalid:
        return None
    return table if table.num_rows == data.count(b"\n") + (data[-1] != 10) else None


def separator_of(lines: Sequence[str]) -> str:
    """The one that gives a header, or failing that gives most rows the same number of cells."""

    def fitness(separator: str) -> tuple[int, float]:
        parsed = RowParser(iter(()), separator).rows(line + "\n" for line in lines)
        rows = [cells[:MAX_COLUMNS] for _, cells, _ in parsed]
        split = [cells for cells in rows if len(cells) > 1]
        known = max((sum(is_known(cell) for cell in cells) for cells in split[:20]), default=0)
        widths = Counter(map(len, split))
        # Most Chinese sentences have a comma, so only a header can show that it is a separator.
        if known < 2 and (separator == "，" or len(split) < 0.8 * len(rows)):
            return 0, 0
        return known * (known > 1), (len(split) + max(widths.values())) / len(rows)

    if is_known(lines[0].strip('" ')) and not any(mark in lines[0] for mark in SEPARATORS):
        return _NO_SEPARATOR
    scores = {mark: fitness(mark) for mark in SEPARATORS if any(mark in line for line in lines)}
    best = max(scores, key=scores.__getitem__, default=_NO_SEPARATOR)
    return best if scores.get(best, (0, 0)) > (0, 0) else _NO_SEPARATOR


def _is_wrapper(line: str) -> bool:
    return bool(_FENCE.fullmatch(line) or _DECLARED.match(line))
