"""Reading a file a span at a time. The spans together give the very chunks that the whole gives.

So where a format cuts its chunks depends only on the file. Each chunk has an offset in the file,
and belongs to the span that has that offset. A file that can be read only from its start belongs
to its first span.
"""

import os
import sys
from collections.abc import Callable, Iterator
from typing import IO, NamedTuple

import numpy as np

from textknn.errors import InputError
from textknn.languages import sentence
from textknn.readers.formats.chunk import CHUNK_BYTES
from textknn.readers.limits import MAX_DOCUMENT_BYTES, TOO_LONG

# Escapes can double a document's size.
LONGEST_LINE = 2 * MAX_DOCUMENT_BYTES
# How far a block may go on, to end at a better place.
CUT_BYTES = 256 << 10


class Span(NamedTuple):
    """A range of a file's bytes, with the number of line feeds that come before it."""

    start: int = 0
    stop: int = sys.maxsize
    lines_before: int = 0


WHOLE = Span()
FIRST_CHUNK = Span(stop=1)


class RunsOn(Exception):
    """The next span does not begin where this one ends, so the rest of the file is to be read."""


class Block(NamedTuple):
    """Whole lines, with their numbers."""

    content: bytes
    lines: range
    offset: int


def has_several_blocks(file: IO[bytes]) -> bool:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    return size > CHUNK_BYTES


def line_blocks(
    file: IO[bytes], span: Span, better_cut: Callable[[bytes], int] | None = None
) -> Iterator[Block]:
    """A span's blocks. Each ends with the line that reaches the next multiple of CHUNK_BYTES.

    `better_cut` gets what follows such a line, and says how much of that goes with the block.
    """
    size = file.seek(0, os.SEEK_END)

    def cut_after(offset: int) -> int:
        if not 0 < offset < size:
            return min(offset, size)
        file.seek(offset)
        rest = len(file.readline(LONGEST_LINE))
        if rest == LONGEST_LINE:
            raise InputError(sentence("it has a line %(reason)s", reason=TOO_LONG))
        # It must not pass the next cut.
        room = max(0, min(CUT_BYTES, CHUNK_BYTES - rest))
        return offset + rest + (better_cut(file.read(room)) if better_cut else 0)

    first_offset = span.start + -span.start % CHUNK_BYTES
    start = cut_after(first_offset)
    number = 1 + span.lines_before + count_line_feeds(file, span.start, start)
    for offset in range(first_offset, min(span.stop, size), CHUNK_BYTES):
        stop = cut_after(offset + CHUNK_BYTES)
        file.seek(start)
        if content := file.read(stop - start):
            count = _line_feeds_in(content) + (not content.endswith(b"\n"))
            yield Block(content, range(number, number + count), offset)
            start, number = stop, number + count


def count_line_feeds(file: IO[bytes], start: int, stop: int) -> int:
    file.seek(start)
    sizes = (min(CHUNK_BYTES, stop - offset) for offset in range(start, stop, CHUNK_BYTES))
    return sum(_line_feeds_in(file.read(size)) for size in sizes)


def _line_feeds_in(block: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
