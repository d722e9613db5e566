"""A corpus's source, open for one ingest: files, or rows in Postgres that stand in for files."""

import functools
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Protocol

from textknn.ingestion import arrivals
from textknn.ingestion.arrivals import Arrivals
from textknn.readers.formats.frames import NamedTables
from textknn.readers.pieces import work_in
from textknn.settings.corpus import CorpusSettings, corpus_file
from textknn.settings.databases import is_database, with_password
from textknn.store import files, increments, source_tables
from textknn.store.corpora import Corpus
from textknn.store.database import Database
from textknn.store.source_tables import Range, SourceTable

# The number of the increment whose rows have no value in the growing column.
NULLS = 0
EMPTY_STAMP = "0"


class Source(Protocol):
    # Its path or URL, with no password.
    location: str
    # Whether its files are increments, each of which has only what is new since the one before.
    has_increments: bool

    def arrivals(self, seen: Mapping[str, str]) -> Arrivals:
        """Which files are new or changed, going by the mark of each that has been `seen`."""

    def stamps(self, names: Collection[str]) -> dict[str, str]:
        """The stamp of each of these files that is still there. It changes when the file does."""

    def bytes_to_read(self, stamps: Mapping[str, str]) -> int | None:
        """The work in the files with these stamps. None if only this process can read them."""

    def contents(self) -> Any:
        """What a Reading takes as its source."""


@contextmanager
def opened(db: Database, corpus: Corpus, settings: CorpusSettings) -> Iterator[Source]:
    """The caller holds the `records` lock."""
    if not is_database(settings.source):
        yield Files(settings)
        return
    url = with_password(corpus_file(corpus.name), settings.source)
    with source_tables.opened(url, settings) as table:
        yield Rows(db, corpus, settings, table)


class Files:
    """A file or a folder, local or on HDFS."""

    has_increments = False

    def __init__(self, settings: CorpusSettings) -> None:
        self.location, self._settings = settings.source, settings

    def arrivals(self, seen: Mapping[str, str]) -> Arrivals:
        return arrivals.find_arrivals(self._settings, seen)

    def stamps(self, names: Collection[str]) -> dict[str, str]:
        present = arrivals.stamps(self._settings)
        return {name: present[name] for name in names if name in present}

    def bytes_to_read(self, stamps: Mapping[str, str]) -> int:
        return work_in(list(map(arrivals.size_in, stamps.values())))

    def contents(self) -> str:
        return self.location


class Rows:
    """A table or query. It is one file, or else each range of its growing column is one.

    A range keeps its bounds for good. A row that commits late, or that ties with the last one read,
    changes its range's stamp, and so comes in as it would in a file that is saved again. Ranges are
    cut in the ingest's own transaction, so one that fails cuts none.
    """

    def __init__(
        self, db: Database, corpus: Corpus, settings: CorpusSettings, table: SourceTable
    ) -> None:
        self._db, self._corpus, self._settings, self._table = db, corpus, settings, table
        self.location, self.has_increments = settings.source, bool(settings.increment_column)
        relation, column = source_tables.name_of(settings), settings.increment_column or ""
        self._series = increments.Series(settings.source, relation, column)
        self._increments = increments.of(db, corpus, self._series, settings.recheck_hours)
        # The rows stay as they are while the table is open.
        self._stamp = functools.cache(table.stamp)

    def arrivals(self, seen: Mapping[str, str]) -> Arrivals:
        if self.has_increments:
            self._cut_an_increment()
        parts = self._parts()
        # A file that never had a row has not come yet.
        due = [name for name in self._due(seen) if name in seen or self._stamp(parts[name])]
        stamps = self.stamps(due)
        marks = arrivals.marks(self._settings, stamps)
        ready = {name: stamp for name, stamp in stamps.items() if seen.get(name) != marks[name]}
        still_open = [each.number for each in self._increments if each.is_open]
        increments.note_checked(self._db, self._corpus, still_open)
        return Arrivals(set(parts), ready, waiting=0)

    def stamps(self, names: Collection[str]) -> dict[str, str]:
        parts = self._parts()
        return {name: self._stamp(parts[name]) or EMPTY_STAMP for name in names if name in parts}

    def bytes_to_read(self, stamps: Mapping[str, str]) -> None:
        """The rows must all come from one snapshot, which is this process's."""

    def contents(self) -> NamedTables:
        read = self._table.batches
        return NamedTables(
            {name: functools.partial(read, part) for name, part in self._parts().items()}
        )

    def _cut_an_increment(self) -> None:
        """Make the rows beyond the last increment a new one, if there are any."""
        after = self._increments[-1].up_to if self._increments else None
        up_to = self._table.last_value(self._series.growing_column, after)
        if up_to is not None:
            db, corpus, series = self._db, self._corpus, self._series
            increments.add(db, corpus, series, up_to)
            self._increments = increments.of(db, corpus, series, self._settings.recheck_hours)

    def _parts(self) -> dict[str, Range | None]:
        """The rows of each file, by its name. None stands for all of them."""
        if not self.has_increments:
            return {self._series.relation: None}
        column = self._series.growing_column
        parts: dict[str, Range | None] = {self._name(NULLS): Range(column, None, None)}
        for each in self._increments:
            parts[self._name(each.number)] = Range(column, each.after, each.up_to)
        return parts

    def _due(self, seen: Mapping[str, str]) -> list[str]:
        """The files to look at: not a closed increment, unless it is held or settings changed."""
        digest = arrivals.reading_digest(self._settings)
        held = {version.name for version in files.versions(self._db, self._corpus, "held")}
        closed = {self._name(each.number) for each in self._increments if not each.is_open}
        done = {name for name in closed - held if seen.get(name, "").endswith(digest)}
        return [name for name in self._parts() if name not in done]

    def _name(self, number: int) -> str:
        return f"{self._series.relation}/{number:06}"
