"""One way in for every source: the CLI's, the API's and the DAGs'."""

import logging
import os
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

import pyarrow as pa

from textknn.errors import InputError
from textknn.readers.account import Account
from textknn.readers.columns import Columns, LabelNeed, choose_columns, listed
from textknn.readers.dates import is_ambiguous
from textknn.readers.files import Files, errors_naming
from textknn.readers.formats.chunk import Chunk
from textknn.readers.formats.frames import read_objects
from textknn.readers.limits import check_class_count
from textknn.readers.records import EMPTY, Converted, Converter, flattened
from textknn.settings.reading import ReadSettings
from textknn.threads import in_threads

log = logging.getLogger(__name__)


class Reading:
    """Batches in RECORDS, with one row for each row or document of a source, in order.

    The source is a path, an hdfs:// URL, a list, a pandas frame or an Arrow table.

    labelled: some row must have a label. Otherwise a label column is taken only if it is plain.
    keep_columns: add the input's own columns, and let any number of texts be empty.
    strict: doubt about the label column or the order of a date is an error, as for a read that
        will be stored. Otherwise the label or the date is left out.
    zone: where a timestamp with an offset takes its day.
    only: the names, from `list_files`, of the files to read.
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
    ) -> None:
        self.source, self.settings = source, settings or ReadSettings()
        self.labelled, self.strict, self.only = labelled, strict, only
        self._converter = Converter(self.settings, keep_columns, zone)
        self._is_path = isinstance(source, str | os.PathLike)
        self.account = Account()
        # Each way in which files were understood, with the first file that was read so.
        self.mappings: dict[str, str] = {}
        self._unlabelled_columns: list[str] = []

    def __iter__(self) -> Iterator[pa.Table]:
        labels: set[str] = set()
        for records in self.unchecked():
            if self.labelled or self.strict:
                labels.update(records["label"].unique().drop_null().to_pylist())
                check_class_count(len(labels))
            yield records
        self._check_usable()
        if self.labelled and not labels:
            raise self._no_labels()
        if twins := sorted(label for label in labels if f"{label}.0" in labels):
            log.warning("%s and %s.0 are different classes, as they are typed.", twins[0], twins[0])
        for item in self.account.items[:3]:
            log.warning("Set aside: %s", item)

    def unchecked(self) -> Iterator[pa.Table]:
        """The batches, whether or not the source as a whole is fit to use."""
        self.account = Account()
        has_warned = False
        for records, damaged, unread_dates in in_threads(self._convert, self._mapped()):
            self.account.add(records, damaged)
            if unread_dates and not has_warned:
                log.warning("Rows are left undated: %s", _date_problem(unread_dates))
                has_warned = True
            yield records

    def _mapped(self) -> Iterator[tuple[Chunk, Columns]]:
        """A file's columns are chosen from its first rows, and again only if its keys change."""
        need: LabelNeed = "needed" if self.labelled else "stored" if self.strict else "optional"
        if self._is_path:
            files = Files(self.settings, keep_blank=self._converter.keep_columns)
            chunks = files.chunks(os.fspath(self.source), self.only)
        else:
            chunks = read_objects(self.source)
        chosen: dict[tuple[str, ...], Columns] = {}
        for chunk in chunks:
            columns = chunk.columns
            if columns is None:
                table = flattened(chunk.table)
                key = (chunk.file, *table.column_names)
                if key not in chosen:
                    with errors_naming(chunk.file):
                        chosen[key] = choose_columns(table, self.settings, need)
                    if not chosen[key].label:
                        self._unlabelled_columns = table.column_names
                columns = chosen[key]
            elif self.settings.label_column == "none":
                columns = replace(columns, label=None)
            self._announce(chunk, columns)
            yield chunk, columns

    def _announce(self, chunk: Chunk, columns: Columns) -> None:
        mapping = chunk.described or str(columns)
        if chunk.class_names and columns.label:
            mapping += ", with the class names listed beside it"
        if mapping not in self.mappings:
            self.mappings[mapping] = chunk.file
            log.info("%s: %s", chunk.file or "Columns", mapping)

    def _convert(self, mapped: tuple[Chunk, Columns]) -> Converted:
        chunk, columns = mapped
        with errors_naming(chunk.file):
            converted = self._converter.convert(chunk, columns)
            if self.strict and any(map(is_ambiguous, converted.unread_dates)):
                raise InputError(_date_problem(converted.unread_dates))
        return converted

    def _check_usable(self) -> None:
        account, name = self.account, self.source if self._is_path else "the source"
        if not account.read and self.only is None:
            raise InputError(f"{name} has no documents")
        excused = account.reasons[EMPTY] if self._converter.keep_columns else 0
        if 2 * (account.set_aside - excused) > account.read:
            reasons = "; ".join(
                f"{why} ({count:,})" for why, count in account.reasons.most_common(3)
            )
            raise InputError(
                f"{name} is mostly unusable: {account.set_aside:,} of {account.read:,} were set "
                f"aside, for: {reasons}. The first is {account.items[0]}"
            )

    def _no_labels(self) -> InputError:
        if self._unlabelled_columns:
            return InputError(
                f"no label column. {listed(self._unlabelled_columns)}. Choose with --label-column, "
                "which can also be 'folder' or 'file' to take the class from the path"
            )
        return InputError(
            "no document has a label. Give a table with a label column, a folder for each class, "
            "or a file for each class with --text-files lines"
        )


read = Reading


def _date_problem(values: list[str]) -> str:
    if ambiguous := next(filter(is_ambiguous, values), None):
        return f"{ambiguous!r} could be day first or month first. Choose with --date-order"
    return f"{values[0][:40]!r} is not a date. See --date-column"
