"""One way in for every source: the CLI's, the API's and the DAGs'."""

import itertools
import logging
import os
from collections import ChainMap
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa

from textknn.errors import InputError
from textknn.languages import sentence
from textknn.readers.account import Account
from textknn.readers.columns import LabelNeed
from textknn.readers.dates import is_ambiguous
from textknn.readers.files import errors_naming
from textknn.readers.formats.chunk import Chunk
from textknn.readers.formats.documents import Document, gathered
from textknn.readers.formats.frames import NamedTables, read_objects
from textknn.readers.labelling import Labeller
from textknn.readers.labels import Origin
from textknn.readers.limits import check_class_count
from textknn.readers.mapping import Mapper, Purpose
from textknn.readers.piece_reading import ConvertedChunk, PieceReader
from textknn.readers.pieces import Workers
from textknn.readers.recipe import Recipe
from textknn.readers.records import EMPTY, Converted, convert
from textknn.readers.shared_reading import SharedRead
from textknn.readers.sources import SourceFile, listing_of
from textknn.settings.reading import ReadSettings
from textknn.threads import in_threads

log = logging.getLogger(__name__)


class Fault(NamedTuple):
    """It keeps its place among the chunks, however far ahead threads or workers have read."""

    file: str
    error: InputError


# A chunk that knows its columns, with the settings that it is read by.
Mapped = tuple[Chunk | Fault, ReadSettings]


class Reading:
    """Batches in RECORDS, with one row for each row or document of a source, in order.

    The source is a path, an hdfs:// URL, a list, a pandas frame, an Arrow table or NamedTables.

    labelled: some row must have a label. Otherwise a label column is taken only if it is plain.
    keep_columns: add the input's own columns, and let any number of texts be empty.
    strict: doubt about the label column or the order of a date is an error, as for a read that
        will be stored. Otherwise the label or the date is left out.
    zone: where a timestamp with an offset takes its day.
    only: the names, from `list_files`, of the files to read.
    recipe: the form that files must fit. With none, or an empty one, this read settles it.
    lenient: the recipe is a model's, so its columns are used if they are there, and all files fit.
    by_file: for ingest. A file's fault goes into `refused`, and the caller discards its rows.
        Batches gain `source_file`, and a row may be a late label, with no text and no problem.
    accepted: the files that need not fit and may be textknn's own, each with its settings.
    classes: those already known, whose spelling a label takes: 1.0 for 1.
    workers: they read a source's files, and keep the texts. `kept_texts` says where a batch's are.
    """

    def __init__(
        self,
        source: Any,
        settings: ReadSettings | None = None,
        *,
        labelled: bool = False,
        keep_columns: bool = False,
        strict: bool = False,
        zone: str | None = None,
        only: Collection[str] | None = None,
        recipe: Recipe | None = None,
        lenient: bool = False,
        by_file: bool = False,
        accepted: Mapping[str, ReadSettings] | None = None,
        classes: Collection[str] = (),
        workers: Workers | None = None,
    ) -> None:
        self.source, self.settings = source, settings or ReadSettings()
        self._strict, self._workers = strict or by_file, workers
        self._convert = partial(_records, zone=zone, keep_columns=keep_columns, strict=self._strict)
        self._only, self._accepted = None if only is None else set(only), accepted or {}
        need: LabelNeed = "needed" if labelled else "stored" if self._strict else "optional"
        self._purpose = Purpose(need, recipe or Recipe(), lenient, by_file, keep_columns, classes)
        self._start()

    def _start(self) -> None:
        self.account = Account()
        # Why each of some files was not read: the cause and the remedy.
        self.refused: dict[str, str] = {}
        # The mapper runs ahead, and knows of its own faults before they are in `refused`.
        self._faults: dict[str, str] = {}
        unfit = ChainMap(self.refused, self._faults).keys()
        self._mapper = Mapper(self.settings, self._purpose, unfit)
        self._labeller = Labeller(self.settings, self._purpose, self.refused.keys(), self._refusing)

    @property
    def recipe(self) -> Recipe:
        """The recipe that was given, with the forms that the read has added.

        Its kind of labels is final only once the whole source has been read.
        """
        return self._labeller.in_recipe(self._mapper.recipe())

    @property
    def mappings(self) -> dict[str, str]:
        """Each way in which files were understood, with the first file that was read so."""
        return self._mapper.announced

    def __iter__(self) -> Iterator[pa.Table]:
        return self.unchecked() if self._purpose.by_file else self.batches()

    def batches(self, late_labels: bool = False) -> Iterator[pa.Table]:
        """The batches, and then an error if the source as a whole is not fit to use."""
        for records in self.unchecked(late_labels):
            if self._purpose.need != "optional":
                check_class_count(len(self._labeller.classes))
            yield records
        labels = self._labeller.classes
        if self.account.read or self._only is None:
            has_name = isinstance(self.source, str | os.PathLike | NamedTables)
            name = self.source if has_name else "the source"
            self.account.check_usable(name, excused=EMPTY if self._purpose.keep_columns else None)
            self._mapper.check_settings_applied()
        if self._purpose.need == "needed" and not labels:
            raise self._mapper.no_labels()
        twins = sorted(label for label in labels if f"{label}.0" in labels)
        if twins and self._purpose.need != "optional":
            log.warning("%s and %s.0 are different classes, as they are typed.", twins[0], twins[0])
        for item in self.account.items[:3]:
            log.warning("Set aside: %s", item)

    def unchecked(self, late_labels: bool = True) -> Iterator[pa.Table]:
        """The batches, whether or not the source as a whole is fit to use."""
        self._purpose = replace(self._purpose, late_labels=late_labels)
        self._start()
        for records in self._labeller.labelled(self._written()):
            self.account.add(records)
            yield records

    def _written(self) -> Iterator[tuple[Origin, pa.Table]]:
        """Batches whose labels are still as they are written, each with where it is from."""
        has_warned = False
        for outcome in in_threads(self._converted, self._chunks()):
            if isinstance(outcome, Fault):
                with self._refusing(outcome.file):
                    raise outcome.error
                continue
            chunk, settings, (records, damaged, unread_dates) = outcome
            if chunk.source_file in self.refused:
                continue
            if unread_dates and not has_warned:
                log.warning("Rows are left undated: %s", _date_problem(unread_dates))
                has_warned = True
            if self._purpose.by_file:
                records = records.append_column("source_file", chunk.source_files())
            self.account.damaged += damaged
            yield self._origin(chunk, settings), records

    def _origin(self, chunk: Chunk, settings: ReadSettings) -> Origin:
        assert chunk.columns is not None
        columns = chunk.columns
        return Origin(
            chunk.file,
            chunk.source_file,
            chunk.are_documents,
            has_levels=bool(columns.lower_levels or (columns.label and settings.has_levels)),
            separator=settings.label_separator,
            is_accepted=chunk.source_file in self._accepted,
            class_names=chunk.class_names,
        )

    def _chunks(self) -> Iterator[Mapped]:
        if isinstance(self.source, NamedTables):
            return self._chunks_of_tables(self.source)
        if self.settings.table or self.settings.query:
            raise InputError("--table and --query apply only to a postgresql:// source")
        if isinstance(self.source, str | os.PathLike):
            return self._chunks_of_files()
        chunks = self._mapper.table(read_objects(self.source), None)
        return ((chunk, self.settings) for chunk in chunks)

    def _chunks_of_tables(self, source: NamedTables) -> Iterator[Mapped]:
        for name in source.tables:
            if self._only is None or name in self._only:
                own = self._accepted.get(name)
                for chunk in self._up_to_a_fault(name, self._mapper.table(source.read(name), own)):
                    yield chunk, own or self.settings

    def _chunks_of_files(self) -> Iterator[Mapped]:
        files, class_lists = listing_of(os.fspath(self.source), self.settings)
        chosen = [file for file in files if self._only is None or file.name in self._only]
        # A form is settled from the files that are read, and not from those that still wait.
        is_settling = self._purpose.by_file and not self._purpose.recipe.is_settled
        self._mapper.look_at(chosen if is_settling else files, class_lists)
        read = self._file_reader(chosen)
        for own, run in itertools.groupby(chosen, lambda file: self._accepted.get(file.name)):
            items = (item for file in run for item in self._up_to_a_fault(file.name, read(file)))
            for chunk in gathered(items):
                yield chunk, own or self.settings

    def _up_to_a_fault(self, file: str, items: Iterator[Any]) -> Iterator[Any]:
        try:
            yield from items
        except InputError as error:
            if not self._purpose.by_file:
                raise
            self._faults[file] = str(error)
            yield Fault(file, error)

    def _file_reader(
        self, files: list[SourceFile]
    ) -> Callable[[SourceFile], Iterator[Chunk | Document]]:
        """What gives the items of each of the files in turn, with or without workers."""
        mapper, accepted, workers = self._mapper, self._accepted, self._workers
        if workers is None:
            return lambda file: mapper.read(file, accepted.get(file.name))
        portable = mapper.portable(accepted.values())
        reader = PieceReader(portable, self.settings, accepted, self._convert, workers.keep)
        return SharedRead(files, mapper, reader, workers).read

    def _converted(self, mapped: Mapped) -> tuple[Chunk, ReadSettings, Converted] | Fault:
        chunk, settings = mapped
        if isinstance(chunk, Fault):
            return chunk
        if isinstance(chunk, ConvertedChunk):
            return chunk, settings, chunk.converted
        try:
            return chunk, settings, self._convert(chunk, settings)
        except InputError as error:
            return Fault(chunk.source_file, error)

    @contextmanager
    def _refusing(self, file: str) -> Iterator[None]:
        """When reading by file, note a file's fault in place of raising it."""
        try:
            yield
        except InputError as error:
            # A run of documents is of no one file.
            if not self._purpose.by_file or not file:
                raise
            self.refused.setdefault(file, str(error).removeprefix(f"{file}: "))


def released_recipe(source: str, settings: ReadSettings, names: Collection[str]) -> Recipe:
    """The recipe that release 0.1.0, which stored none, was reading these ingested files by."""
    reading = Reading(source, settings, only=names, recipe=Recipe(legacy=True), by_file=True)
    for _ in reading if names else ():
        pass
    return reading.recipe


def _records(
    chunk: Chunk, settings: ReadSettings, zone: str | None, keep_columns: bool, strict: bool
) -> Converted:
    assert chunk.columns is not None
    with errors_naming(chunk.file):
        converted = convert(chunk, chunk.columns, settings, zone, keep_columns)
        if strict and any(map(is_ambiguous, converted.unread_dates)):
            raise InputError(_date_problem(converted.unread_dates))
    return converted


def _date_problem(values: list[str]) -> str:
    if ambiguous := next(filter(is_ambiguous, values), None):
        return sentence(
            "%(value)s could be day first or month first. Choose with --date-order",
            value=repr(ambiguous),
        )
    return sentence("%(value)s is not a date. See --date-column", value=repr(values[0][:40]))
