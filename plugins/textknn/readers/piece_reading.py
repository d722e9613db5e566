"""What a worker does with a piece: parse, clean and hash it, keep its texts, and report the rest.

A worker decides nothing. It guesses each table's columns, and stops at any fault. The process
that has the whole read checks each guess, and itself reads whatever is left.
"""

import itertools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import pyarrow as pa

from textknn.errors import InputError
from textknn.readers.archives import is_archive
from textknn.readers.columns import Columns
from textknn.readers.formats.chunk import CHUNK_ROWS, Chunk, batched
from textknn.readers.formats.documents import Document, chunk_of
from textknn.readers.formats.spans import FIRST_CHUNK, RunsOn
from textknn.readers.mapping import Chosen, Mapper
from textknn.readers.pieces import OutOfReach, Part
from textknn.readers.records import Converted, flattened
from textknn.readers.schemas import BODY_COLUMNS, Kept, with_texts_kept
from textknn.settings.reading import DateOrder, ReadSettings

# A worker reports each time that it has this much in records.
REPORT_BYTES = 24 << 20


@dataclass(kw_only=True)
class ConvertedChunk(Chunk):
    """A chunk that has its records in place of its cells, and the choice that they rest on."""

    converted: Converted
    guess: tuple[Columns | None, DateOrder | None]


@dataclass
class ConvertedDocument(Document):
    """A document without its text. The first of a run has the records of them all."""

    run: ConvertedChunk | None = None


class End(NamedTuple):
    """What follows a part's last item."""

    is_complete: bool
    # Why the worker could not open the file.
    out_of_reach: str | None = None


class Event(NamedTuple):
    # The file's name, and the start of its span.
    part: tuple[str, int]
    item: Chunk | Document | End


@dataclass(frozen=True)
class PieceReader:
    """All that a worker needs besides its piece, whose files share their settings."""

    mapper: Mapper
    settings: ReadSettings
    accepted: Mapping[str, ReadSettings]
    convert: Callable[[Chunk, ReadSettings], Converted]
    keep: Callable[[pa.Table], str]

    def __call__(self, piece: list[Part]) -> Iterator[list[Event]]:
        own = self.accepted.get(piece[0].file.name)
        events = (event for part in piece for event in self._events(part, own))
        report: list[Event] = []
        size = 0
        for event in self._with_documents_converted(events, own or self.settings):
            report.append(event)
            if chunk := _chunk_in(event):
                size += chunk.converted.records.nbytes
            if size > REPORT_BYTES or len(report) == CHUNK_ROWS:
                yield self._without_texts(report)
                report, size = [], 0
        yield self._without_texts(report)

    def _events(self, part: Part, own: ReadSettings | None) -> Iterator[Event]:
        key = part.file.name, part.span.start
        try:
            for item in self._items(part, own):
                if isinstance(item, Chunk):
                    yield Event(key, self._converted(item, own or self.settings))
                else:
                    yield Event(key, item)
        except (InputError, RunsOn):
            yield Event(key, End(is_complete=False))
        except OutOfReach as cause:
            yield Event(key, End(is_complete=False, out_of_reach=str(cause)))
        else:
            yield Event(key, End(is_complete=True))

    def _items(self, part: Part, own: ReadSettings | None) -> Iterator[Chunk | Document]:
        file, span = part
        folder, chosen = self.mapper.folder(own), Chosen()
        for item in folder.read(file, span):
            if span.start and not chosen:
                # A file's columns are chosen from its first rows.
                next(self.mapper.mapped(file, folder.read(file, FIRST_CHUNK), chosen, own), None)
            yield from self.mapper.mapped(file, [item], chosen, own)

    def _converted(self, chunk: Chunk, settings: ReadSettings) -> ConvertedChunk:
        if chunk.are_documents:
            table = chunk.table.select(["source_file"])
        else:
            table = pa.table(dict.fromkeys(flattened(chunk.table).column_names, pa.nulls(0)))
        outline = replace(chunk, table=table, rows=range(len(chunk.rows)), problems={})
        converted = self.convert(chunk, settings)
        guess = chunk.columns, chunk.date_order
        return ConvertedChunk(**vars(outline), converted=converted, guess=guess)

    def _with_documents_converted(
        self, events: Iterator[Event], settings: ReadSettings
    ) -> Iterator[Event]:
        for is_run, group in itertools.groupby(events, _may_be_in_a_run):
            if not is_run:
                yield from group
                continue
            for batch in batched(group, _text_length):
                documents = [item for _, item in batch if isinstance(item, Document)]
                run = self._converted(chunk_of(documents), settings) if documents else None
                for part, item in batch:
                    if isinstance(item, Document):
                        item.text = ""
                        yield Event(part, ConvertedDocument(**vars(item), run=run))
                        run = None
                    else:
                        yield Event(part, item)

    def _without_texts(self, report: list[Event]) -> list[Event]:
        """Keep the texts of a report's records, and note in each batch where they are."""
        chunks = list(filter(None, map(_chunk_in, report)))
        if not chunks:
            return report
        bodies = [chunk.converted.records.select(BODY_COLUMNS) for chunk in chunks]
        name, first = self.keep(pa.concat_tables(bodies)), 0
        for chunk, body in zip(chunks, bodies, strict=True):
            records = with_texts_kept(chunk.converted.records, Kept(name, first, body.nbytes))
            chunk.converted = chunk.converted._replace(records=records)
            first += body.num_rows
        return report


def _may_be_in_a_run(event: Event) -> bool:
    """A run of documents is used whole or not at all, so it ends wherever a read may turn off."""
    if isinstance(event.item, End):
        return event.item.is_complete and not is_archive(event.part[0])
    return isinstance(event.item, Document)


def _text_length(event: Event) -> int:
    return len(event.item.text) if isinstance(event.item, Document) else 0


def _chunk_in(event: Event) -> ConvertedChunk | None:
    if isinstance(event.item, ConvertedDocument):
        return event.item.run
    return event.item if isinstance(event.item, ConvertedChunk) else None
