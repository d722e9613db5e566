"""The rows of a large delimited file, a block at a time.

A quoted cell may hold line ends, so only a parser that has come from the file's start knows where
a row begins. A span therefore starts at a guess. The span before it reads on to that place, and
so proves the guess right, or raises RunsOn.
"""

import bisect
import io
import itertools
from collections.abc import Callable, Iterator
from functools import partial

from textknn.readers.formats.chunk import Chunk
from textknn.readers.formats.grid import Grid, Row
from textknn.readers.formats.spans import WHOLE, Block, RunsOn, Span, line_blocks
from textknn.readers.formats.text_file import TextFile

# From lines, and the number of the first, to rows.
Parser = Callable[[Iterator[str], int], Iterator[Row]]
MOST_LINES_TRIED = 500


def chunks_in_blocks(
    text: TextFile, span: Span, parse: Parser, grid_of: Callable[[Iterator[Row]], Grid]
) -> Iterator[Chunk]:
    """A span's chunks, none of which has rows of two blocks. The file's start gives the header."""
    start = (text.lines_in(each.content, not each.offset) for each in line_blocks(text.file, WHOLE))
    grid = grid_of(parse(itertools.chain.from_iterable(start), 1))
    for rows in _row_blocks(text, span, parse, len(grid.names)):
        yield from grid.chunks_of_block(rows)


def _row_blocks(text: TextFile, span: Span, parse: Parser, width: int) -> Iterator[Iterator[Row]]:
    """The rows that begin in each of a span's blocks."""
    to_the_end = span._replace(stop=WHOLE.stop)
    blocks = line_blocks(text.file, to_the_end, partial(_likely_row_start, text, parse, width))
    first = next(blocks, None)
    if first is None or first.offset >= span.stop:
        return
    # The number of the first line of each of the span's blocks that the parser has entered.
    starts: list[int] = []
    # The same for the block after them, as this parser counts, and as the next span does.
    border: int | None = None
    border_in_next_span = 0

    def lines(block: Block) -> Iterator[list[str]]:
        nonlocal border, border_in_next_span
        number = block.lines.start
        for each in itertools.chain([block], blocks):
            if each.offset < span.stop:
                starts.append(number)
            elif border is None:
                border, border_in_next_span = number, each.lines.start
            decoded = list(text.lines_in(each.content, is_first=not each.offset))
            number += len(decoded)
            yield decoded

    def own_rows(rows: Iterator[Row]) -> Iterator[Row]:
        for row in rows:
            if border is not None and row[0] == border == border_in_next_span:
                return
            if border is not None and row[0] >= border:
                break
            yield row
        if border is not None:
            raise RunsOn

    rows = own_rows(parse(itertools.chain.from_iterable(lines(first)), first.lines.start))
    for _, group in itertools.groupby(rows, lambda row: bisect.bisect(starts, row[0])):
        yield group


def _likely_row_start(text: TextFile, parse: Parser, width: int, content: bytes) -> int:
    """Where the first line is that begins a row of the table's width, with its quotes in pairs."""
    raw = io.BytesIO(content).readlines()[:MOST_LINES_TRIED]
    lines = [line.decode(text.codec, "replace") for line in raw]
    first = 2  # Any number will do but 1, since a file's first line may be no row.
    for at in range(len(lines)):
        rows = list(itertools.islice(parse(iter(lines[at:]), first + at), 2))
        if len(rows) < 2:
            break
        (_, cells), (next_row, _) = rows
        quotes = sum(line.count('"') for line in lines[at : next_row - first])
        if len(cells) == width and quotes % 2 == 0:
            return sum(map(len, raw[:at]))
    return 0
