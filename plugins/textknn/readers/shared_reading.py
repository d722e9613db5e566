"""A read that workers share. Their reports pass through the one Mapper, in the source's order."""

import itertools
import logging
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence

from textknn.readers.formats.chunk import Chunk
from textknn.readers.formats.documents import Document
from textknn.readers.formats.spans import WHOLE, Span
from textknn.readers.mapping import Chosen, Mapper
from textknn.readers.piece_reading import ConvertedChunk, ConvertedDocument, End, PieceReader
from textknn.readers.pieces import Workers, parts_of, piece_bytes, pieces_of
from textknn.readers.sources import SourceFile

log = logging.getLogger(__name__)


class SharedRead:
    """Starts the workers on some files. `read` must then be called for each, in their order."""

    def __init__(
        self, files: Sequence[SourceFile], mapper: Mapper, reader: PieceReader, workers: Workers
    ) -> None:
        self._mapper, self._accepted = mapper, reader.accepted
        size = piece_bytes(files)
        parts = parts_of(files, size, workers)
        self._spans: dict[str, list[Span]] = defaultdict(list)
        for part in parts:
            self._spans[part.file.name].append(part.span)
        alike = itertools.groupby(parts, lambda part: self._accepted.get(part.file.name))
        pieces = [piece for _, run in alike for piece in pieces_of(list(run), size)]
        self._events = itertools.chain.from_iterable(workers.map(reader, pieces))
        self._has_warned = False

    def read(self, file: SourceFile) -> Iterator[Chunk | Document]:
        """As `Mapper.read` does, but what a worker has read comes converted."""
        own, chosen = self._accepted.get(file.name), Chosen()
        for span in self._spans[file.name]:
            used = yield from self._reported(file, span, chosen)
            if used is not None:
                rest = self._mapper.folder(own).read(file, span._replace(stop=WHOLE.stop))
                yield from self._mapper.mapped(
                    file, itertools.islice(rest, used, None), chosen, own
                )
                return

    def _reported(
        self, file: SourceFile, span: Span, chosen: Chosen
    ) -> Generator[Chunk, None, int | None]:
        """A worker's chunks of a span. If more is left to read, returns how many items it had."""
        own = self._accepted.get(file.name)
        # This also passes over what was not used of earlier parts.
        items = (item for part, item in self._events if part == (file.name, span.start))
        for used, item in enumerate(items):
            if isinstance(item, End):
                self._warn(item.out_of_reach)
                return None if item.is_complete else used
            next(self._mapper.mapped(file, [item], chosen, own))
            if isinstance(item, ConvertedChunk):
                if (item.columns, item.date_order) != item.guess:
                    return used
                yield item
            elif isinstance(item, ConvertedDocument) and item.run:
                yield item.run
        raise AssertionError(f"No worker reported on {file.name}")

    def _warn(self, cause: str | None) -> None:
        if cause and not self._has_warned:
            log.warning("The driver reads the files that the executors cannot reach: %s", cause)
            self._has_warned = True
