"""From a source's files to chunks: each file goes to the reader of its format."""

import itertools
import posixpath
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote

import pyarrow as pa

from textknn.errors import InputError
from textknn.readers import layout as kinds
from textknn.readers.archives import is_archive, members_of, opened
from textknn.readers.columns import Columns
from textknn.readers.dates import day_in_path
from textknn.readers.formats.chunk import Chunk, batched
from textknn.readers.formats.delimited import read_delimited
from textknn.readers.formats.frames import read_parquet
from textknn.readers.formats.json_records import read_json
from textknn.readers.formats.plain import form_of, read_fasttext, read_lines
from textknn.readers.formats.text_file import START_BYTES, TextFile
from textknn.readers.layout import Layout, folder_label, is_plain_text, stem_of, suffix_of
from textknn.readers.limits import MAX_ARCHIVE_DEPTH, MAX_DOCUMENT_BYTES, TOO_LONG, Allowance
from textknn.readers.sources import SourceFile, class_lists, listing_of
from textknn.settings.reading import ReadSettings
from textknn.text.encoding import decode
from textknn.text.markup import page_text

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# A file that is one text: its id, text, label, date and problem.
Document = dict[str, Any]


@contextmanager
def errors_naming(file: str) -> Iterator[None]:
    try:
        yield
    except (InputError, PermissionError) as error:
        cause = error.strerror if isinstance(error, PermissionError) else error
        raise InputError(f"{file}: {cause}" if file else cause) from None


@dataclass(frozen=True)
class Files:
    settings: ReadSettings
    keep_blank: bool = False

    def chunks(self, source: str | Path, only: Collection[str] | None = None) -> Iterator[Chunk]:
        items = self._group(*listing_of(source), only and set(only))
        for kind, run in itertools.groupby(items, type):
            if kind is Chunk:
                yield from run
            else:
                yield from map(_chunk_of, batched(run, lambda document: len(document["text"])))

    def _group(
        self,
        files: list[SourceFile],
        lists: list[SourceFile],
        only: Collection[str] | None = None,
        archives: tuple[str, ...] = (),
        shared: Allowance | None = None,
    ) -> Iterator[Any]:
        """The chunks and documents of a folder, or of the innermost of `archives`."""
        layout = Layout.of(files, self.settings)
        class_names = {posixpath.dirname(file.name): self._class_names(file) for file in lists}
        for file in files:
            if (only is not None and file.name not in only) or file in lists:
                continue
            allowance, path = shared or Allowance(file.size), "/".join([*archives, file.name])
            with errors_naming(file.name), opened(file, allowance) as stream:
                if is_archive(file.name):
                    if len(archives) == MAX_ARCHIVE_DEPTH:
                        raise InputError(f"archives are nested more than {len(archives)} deep")
                    members, inside = (
                        members_of(file.name, stream, allowance),
                        (*archives, file.name),
                    )
                    yield from self._group(members, class_lists(members), None, inside, allowance)
                    continue
                chunks = self._table(stream, file.name, layout, allowance)
                if chunks is None:
                    yield self._document(stream, path, layout.document_label(file.name))
                for chunk in chunks or ():
                    chunk.file = f"{path}/{chunk.file}" if chunk.file else path
                    # A header shows that the table stands on its own.
                    if chunk.table.column_names[0] == "column 1":
                        chunk.class_names = class_names.get(posixpath.dirname(file.name), {})
                    chunk.table = self._with_path_columns(chunk.table, file.name)
                    yield chunk

    def _class_names(self, class_list: SourceFile) -> dict[str, str]:
        """What each number stands for. Lines count from 0, unless each gives its own number."""
        with class_list.open() as stream:
            lines = decode(stream.read(START_BYTES), self.settings.encoding).splitlines()
        names = [line.strip() for line in lines if line.strip()]
        pairs = [sorted(re.split(r"[,\s]+", name, maxsplit=1), key=str.isdecimal) for name in names]
        if all(len(pair) == 2 and pair[1].isdecimal() for pair in pairs):
            return {number: name for name, number in pairs}
        if all(map(str.isdecimal, names)) or len(set(names)) < len(names):
            return {}
        return {str(number): name for number, name in enumerate(names)}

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
        self, stream: IO[bytes], name: str, layout: Layout, allowance: Allowance
    ) -> Iterator[Chunk] | None:
        """The file's rows, or None if it is one document."""
        suffix, settings, keep_blank = suffix_of(name), self.settings, self.keep_blank
        if suffix in kinds.PARQUET:
            return read_parquet(stream)
        if suffix in kinds.JSON:
            return read_json(TextFile(stream, settings.encoding), named_lines=suffix != ".json")
        if suffix in kinds.WORKBOOKS + kinds.DELIMITED:
            # Systems export text as .xls, and people rename a workbook to .csv.
            text = TextFile(stream, settings.encoding)
            if text.start.startswith(_WORKBOOK_STARTS):
                from textknn.readers.formats.sheets import read_workbook

                return read_workbook(stream, settings, allowance, keep_blank)
            is_markup = "".join(text.first_lines[:1]).startswith("<")
            if suffix in kinds.WORKBOOKS and (suffix != ".xls" or is_markup):
                raise InputError("not a real workbook. Open it, and save it as xlsx or CSV")
            return read_delimited(text, settings, keep_blank)
        is_document = not layout.holds_rows(name) and layout.is_in_class_folder(name)
        if is_plain_text(name) and settings.text_files != "documents" and not is_document:
            return self._plain_table(TextFile(stream, settings.encoding), name, layout)
        return None

    def _plain_table(self, text: TextFile, name: str, layout: Layout) -> Iterator[Chunk] | None:
        lines = [] if self.settings.text_files else text.first_lines
        form = form_of(lines, may_be_document=not layout.holds_rows(name))
        if form == "fasttext":
            return read_fasttext(text, self.keep_blank)
        if form == "json":
            return read_json(text, named_lines=True)
        has_columns = self.settings.text_column and layout.by_line and b"\t" in text.start
        if form != "prose" or has_columns:
            separator = "" if form == "delimited" else "\t"
            return read_delimited(text, self.settings, self.keep_blank, separator)
        return (
            read_lines(text, layout.line_label(name), self.keep_blank) if layout.by_line else None
        )

    def _document(self, stream: IO[bytes], path: str, label: str | None) -> Document:
        suffix, text, problem = suffix_of(path), "", None
        if suffix not in kinds.PAGES and not is_plain_text(path):
            problem = f"{suffix} files are not read"
        elif stream.seek(0, 2) > MAX_DOCUMENT_BYTES:
            problem = TOO_LONG
        else:
            stream.seek(0)
            text = decode(stream.read(), self.settings.encoding)
            text = page_text(text) if suffix in kinds.PAGES else text.replace("\r\n", "\n")
        date = day_in_path(posixpath.dirname(path))
        return {"id": path, "text": text, "label": label, "date": date, "problem": problem}


def _chunk_of(documents: list[Document]) -> Chunk:
    return Chunk(
        pa.Table.from_pylist(documents),
        [1] * len(documents),
        {at: document["problem"] for at, document in enumerate(documents) if document["problem"]},
        Columns(("text",), "label", "id", "date"),
        "a document in each file, labelled by its folder if it is in one",
        file="Files",
        are_documents=True,
    )
