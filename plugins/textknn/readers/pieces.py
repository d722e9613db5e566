"""Cutting a source's files into pieces, each of which another process can read."""

import itertools
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import IO, Any, NamedTuple, Protocol

import pyarrow as pa

from textknn import filesystem
from textknn.readers.formats.chunk import CHUNK_BYTES
from textknn.readers.formats.spans import WHOLE, Span, count_line_feeds
from textknn.readers.layout import DELIMITED, JSON, PARQUET
from textknn.readers.sources import SourceFile

# A source is cut into this many pieces, unless they would be smaller than a chunk or too large.
USUAL_PIECES = 8
MOST_PIECE_BYTES = 64 << 20
# Opening a file and telling its form take as long as reading this much.
OPENING_BYTES = 4 << 10


class Workers(Protocol):
    """Other processes, which may be on other machines."""

    # Stores some texts until the read's caller has done with them, and gives them a name.
    # It is called in the workers.
    keep: Callable[[pa.Table], str]

    def map(self, function: Callable[[Any], Iterator[Any]], tasks: Sequence[Any]) -> Iterator[Any]:
        """All that the function yields for each task, in order."""


class OutOfReach(Exception):
    """This process cannot open a file, or finds another one under its path."""


class Part(NamedTuple):
    """A file, or a span of one."""

    file: SourceFile
    span: Span


def work_in(sizes: Sequence[int]) -> int:
    """How much there is to read in files of these sizes, in bytes."""
    return sum(sizes) + OPENING_BYTES * len(sizes)


def piece_bytes(files: Sequence[SourceFile]) -> int:
    share = work_in([file.size for file in files]) // USUAL_PIECES
    return min(max(share, CHUNK_BYTES), MOST_PIECE_BYTES)


def parts_of(files: Sequence[SourceFile], size: int, workers: Workers) -> list[Part]:
    """The files in order, with each large one in spans of about `size`, if its format allows."""
    parts = [Part(file, span) for file in map(pinned, files) for span in _spans(file, size)]
    counted = [part for part in parts if _precedes_lines(part)]
    counts = workers.map(_line_feeds, counted)
    numbered = []
    for _, group in itertools.groupby(parts, lambda part: part.file.name):
        spans = list(group)
        lines = [next(counts) if _precedes_lines(part) else 0 for part in spans]
        if None in lines:
            numbered.append(Part(spans[0].file, WHOLE))
            continue
        for part, before in zip(spans, itertools.accumulate(lines, initial=0), strict=False):
            numbered.append(Part(part.file, part.span._replace(lines_before=before)))
    return numbered


def _spans(file: SourceFile, size: int) -> list[Span]:
    count = round(file.size / size)
    if count < 2 or not file.name.lower().endswith(PARQUET + JSON + DELIMITED):
        return [WHOLE]
    starts = [file.size * number // count for number in range(count)]
    return list(map(Span, starts, [*starts[1:], WHOLE.stop]))


def _precedes_lines(part: Part) -> bool:
    """Whether the next span needs the number of this one's lines, to number its own."""
    return part.span.stop != WHOLE.stop and not part.file.name.lower().endswith(PARQUET)


def _line_feeds(part: Part) -> Iterator[int | None]:
    """None stands for a file that is out of reach."""
    try:
        with part.file.open() as stream:
            yield count_line_feeds(stream, part.span.start, part.span.stop)
    except OutOfReach:
        yield None


def pieces_of(parts: Sequence[Part], size: int) -> Iterator[list[Part]]:
    """Consecutive parts in pieces of about `size`."""
    piece: list[Part] = []
    work = 0
    for part in parts:
        own = work_in([min(part.span.stop, part.file.size) - part.span.start])
        if piece and work + own > size:
            yield piece
            piece, work = [], 0
        piece.append(part)
        work += own
    if piece:
        yield piece


def pinned(file: SourceFile) -> SourceFile:
    """The file, for a process that must open this very file or else raise OutOfReach."""
    if filesystem.is_remote(file.location):
        return file._replace(open=partial(_opened, file.location, (file.size, file.mtime)))
    path = filesystem.local_path(file.location).absolute()
    return file._replace(open=partial(_opened, str(path), _local_identity(path.stat())))


def _local_identity(status: os.stat_result) -> tuple[int, ...]:
    """What is the same through any mount of a file. No copy can be given its time of change."""
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


@contextmanager
def _opened(location: str, expected: tuple[float, ...]) -> Iterator[IO[bytes]]:
    with ExitStack() as stack:
        try:
            stream = stack.enter_context(filesystem.open_file(location, "rb"))
            if filesystem.is_remote(location):
                entry = filesystem.entry(location)
                found: tuple[float, ...] = (entry.size, entry.mtime)
            else:
                found = _local_identity(os.fstat(stream.fileno()))
        except OSError as error:
            raise OutOfReach(str(error)) from None
        if found != expected:
            raise OutOfReach(f"they find another file at {location}")
        yield stream
