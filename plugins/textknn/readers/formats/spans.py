"""Reading a file a span at a time. The spans together give the very chunks that the whole gives.

So where a format cuts its chunks depends only on the file. Each chunk has an offset in the file,
and belongs to the span that has that offset. A file that can be read only from its start belongs
to its first span.
"""

import os
import sys
from collections.abc import Iterator
from typing import IO, NamedTuple

import numpy as np

from textknn.errors import InputError
from textknn.languages import sentence
from textknn.readers.formats.chunk import CHUNK_BYTES
from textknn.readers.limits import MAX_DOCUMENT_BYTES, TOO_LONG

# Escapes can double a document's size.
LONGEST_LINE = 2 * MAX_DOCUMENT_BYTES


class Span(NamedTuple):
    """A range of a file's bytes, with the number of line feeds that come before it."""

    start: int = 0
    stop: int = sys.maxsize
    lines_before: int = 0


WHOLE = Span()
FIRST_CHUNK = Span(stop=1)


def line_blocks(file: IO[bytes], span: Span) -> Iterator[tuple[bytes, range]]:
    """A span's blocks of whole lines, each with the numbers of its lines.

    A block ends with the line that reaches the next multiple of CHUNK_BYTES.
    """
    size = file.seek(0, os.SEEK_END)
    first_offset = span.start + -span.start % CHUNK_BYTES
    start = _end_of_line(file, first_offset, size) if first_offset else 0
    number = 1 + span.lines_before + count_line_feeds(file, span.start, start)
    for offset in range(first_offset, min(span.stop, size), CHUNK_BYTES):
        stop = _end_of_line(file, offset + CHUNK_BYTES, size)
        file.seek(start)
        if block := file.read(stop - start):
            count = _line_feeds_in(block) + (not block.endswith(b"\n"))
            yield block, range(number, number + count)
            start, number = stop, number + count


def _end_of_line(file: IO[bytes], offset: int, size: int) -> int:
    """Where the line ends that has the byte at an offset."""
    if offset >= size:
        return size
    file.seek(offset)
    rest = len(file.readline(LONGEST_LINE))
    if rest == LONGEST_LINE:
        raise InputError(sentence("it has a line %(reason)s", reason=TOO_LONG))
    return offset + rest


def count_line_feeds(file: IO[bytes], start: int, stop: int) -> int:
    file.seek(start)
    sizes = (min(CHUNK_BYTES, stop - offset) for offset in range(start, stop, CHUNK_BYTES))
    return sum(_line_feeds_in(file.read(size)) for size in sizes)


def _line_feeds_in(block: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
