"""From a source's files to chunks: each file goes to the reader of its format."""

import os
import posixpath
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO
from urllib.parse import unquote

import pyarrow as pa

from textknn.errors import InputError
from textknn.readers.archives import Allowance, is_archive, opened, unpacked
from textknn.readers.class_lists import class_names_by_folder
from textknn.readers.dates import day_in_path
from textknn.readers.formats.chunk import Chunk
from textknn.readers.formats.decoding import SAMPLE_BYTES, codec_for, codec_of, first_lines
from textknn.readers.formats.delimited import read_delimited
from textknn.readers.formats.documents import Document, gathered
from textknn.readers.formats.frames import read_parquet
from textknn.readers.formats.json_records import read_json
from textknn.readers.formats.plain import form_of, read_fasttext, read_lines
from textknn.readers.layout import (
    CLASS_LISTS,
    DELIMITED,
    JSON,
    PAGES,
    PARQUET,
    WORKBOOKS,
    Layout,
    folder_label,
    is_class_list,
    is_plain_text,
    stem_of,
    suffix_of,
)
from textknn.readers.limits import MAX_ARCHIVE_DEPTH, MAX_DOCUMENT_BYTES, TOO_LONG
from textknn.readers.sources import Entry, listing_of
from textknn.settings.reading import ReadSettings
from textknn.text.markup import page_text

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@contextmanager
def errors_naming(file: str) -> Iterator[None]:
    try:
        yield
    except (InputError, PermissionError) as error:
        cause = error.strerror if isinstance(error, PermissionError) else error
        raise InputError(f"{file}: {cause}") from None


@dataclass(frozen=True)
class Files:
    settings: ReadSettings
    keep_blank: bool = False

    def chunks(self, source: str | Path, only: Collection[str] | None = None) -> Iterator[Chunk]:
        listing = listing_of(source)
        entries = listing.entries()
        beside = [Entry(name, 0, partial(listing.open, name)) for name in CLASS_LISTS]
        if listing.is_one_file:
            lists = [entry for entry in beside if entry.name != entries[0].name]
        else:
            lists = [entry for entry in entries if is_class_list(entry.name)]
        return gathered(self._group(entries, lists, only and set(only), "", None, 0))

    def _group(
        self,
        entries: list[Entry],
        class_lists: list[Entry],
        only: Collection[str] | None,
        prefix: str,
        shared: Allowance | None,
        depth: int,
    ) -> Iterator[Chunk | Document]:
        """The files of a folder, or of an archive whose path is `prefix`."""
        layout = Layout.of([entry.name for entry in entries], self.settings)
        class_names = class_names_by_folder(class_lists, self.settings.encoding)
        for entry in entries:
            if (only is not None and entry.name not in only) or entry in class_lists:
                continue
            allowance, path = shared or Allowance(entry.size), prefix + entry.name
            with errors_naming(entry.name):
                if is_archive(entry.name):
                    if depth == MAX_ARCHIVE_DEPTH:
                        raise InputError(f"archives are nested more than {depth} deep, the limit")
                    with unpacked(entry, allowance) as members:
                        lists = [member for member in members if is_class_list(member.name)]
                        yield from self._group(
                            members, lists, None, path + "/", allowance, depth + 1
                        )
                    continue
                with opened(entry, allowance) as file:
                    chunks = self._table(file, entry.name, layout, allowance)
                    if chunks is None:
                        yield self._document(file, entry.name, path, layout)
                    for chunk in chunks or ():
                        chunk.file = f"{path}/{chunk.file}" if chunk.file else path
                        # A header shows that the table stands on its own.
                        if chunk.table.column_names[0] == "column 1":
                            chunk.class_names = class_names.get(posixpath.dirname(entry.name), {})
                        chunk.table = self._with_path_columns(chunk.table, entry.name)
                        yield chunk

    def _with_path_columns(self, table: pa.Table, name: str) -> pa.Table:
        """Hive and Spark keep a partition's column in a folder's name, as in label=体育/."""
        folder = posixpath.dirname(name)
        values = {key: unquote(value) for key, value in re.findall(r"([^/=]+)=([^/]+)", folder)}
        label = {"folder": folder_label(folder), "file": stem_of(name)}
        if self.settings.label_column in label:
            values[self.settings.label_column] = label[self.settings.label_column] or ""
        for key, value in values.items():
            if key not in table.column_names:
                cell = "" if value == "__HIVE_DEFAULT_PARTITION__" else value
                table = table.append_column(key, pa.repeat(cell, table.num_rows))
        return table

    def _table(
        self, file: IO[bytes], name: str, layout: Layout, allowance: Allowance
    ) -> Iterator[Chunk] | None:
        """The file's rows, or None if it is one document."""
        suffix, settings, keep_blank = suffix_of(name), self.settings, self.keep_blank
        if suffix in PARQUET:
            return read_parquet(file)
        if suffix in WORKBOOKS + DELIMITED:
            # Systems export text as .xls, and people rename a workbook to .csv.
            start = file.read(4)
            file.seek(0)
            if start in _WORKBOOK_STARTS:
                from textknn.readers.formats.sheets import read_workbook

                return read_workbook(file, settings, allowance, keep_blank=keep_blank)
            if suffix in WORKBOOKS and (
                suffix != ".xls" or start.lstrip(b"\xef\xbb\xbf")[:1] == b"<"
            ):
                raise InputError("not a real workbook. Open it, and save it as xlsx or CSV")
            codec = codec_of(file, settings.encoding)
            return read_delimited(file, codec, settings, keep_blank=keep_blank)
        if suffix in JSON:
            return read_json(file, codec_of(file, settings.encoding), named_lines=suffix != ".json")
        if is_plain_text(name) and settings.text_files != "documents":
            return self._plain_table(file, name, layout)
        return None

    def _plain_table(self, file: IO[bytes], name: str, layout: Layout) -> Iterator[Chunk] | None:
        holds_rows = layout.holds_rows(name)
        if not holds_rows and layout.is_in_class_folder(name):
            return None
        sample = file.read(SAMPLE_BYTES)
        if not holds_rows and not any(mark in sample for mark in (b"\t", b"__label__", b'{"')):
            return None
        codec = codec_for(sample, self.settings.encoding)
        lines = [] if self.settings.text_files else first_lines(file, codec)
        form = form_of(lines, may_be_document=not holds_rows)
        if form == "fasttext":
            return read_fasttext(file, codec, keep_blank=self.keep_blank)
        if form == "json":
            return read_json(file, codec, named_lines=True)
        if form != "prose" or (self.settings.text_column and layout.by_line and b"\t" in sample):
            separator = "" if form == "delimited" else "\t"
            return read_delimited(
                file, codec, self.settings, keep_blank=self.keep_blank, separator=separator
            )
        if layout.by_line:
            return read_lines(file, codec, layout.line_label(name), keep_blank=self.keep_blank)
        return None

    def _document(self, file: IO[bytes], name: str, path: str, layout: Layout) -> Document:
        suffix, text, problem = suffix_of(name), "", None
        if suffix in PAGES or is_plain_text(name):
            if file.seek(0, os.SEEK_END) > MAX_DOCUMENT_BYTES:
                problem = TOO_LONG
            else:
                file.seek(0)
                data = file.read()
                text = data.decode(
                    codec_for(data[:SAMPLE_BYTES], self.settings.encoding), "replace"
                )
                text = page_text(text) if suffix in PAGES else text.replace("\r\n", "\n")
        else:
            problem = f"{suffix} files are not read"
        label = layout.document_label(name)
        return Document(path, text, label, day_in_path(posixpath.dirname(path)), problem)
