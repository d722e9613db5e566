"""From a source's files to chunks and documents: each file goes to the reader of its format."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import IO
from urllib.parse import unquote

import pyarrow as pa

from textknn.errors import InputError
from textknn.labels import path_of
from textknn.languages import sentence
from textknn.readers import layout as suffixes
from textknn.readers.archives import is_archive, members_of, opened
from textknn.readers.fitting import misfit
from textknn.readers.formats.chunk import Chunk, Options
from textknn.readers.formats.delimited import SEPARATORS, read_delimited
from textknn.readers.formats.documents import Document, read_document
from textknn.readers.formats.json_records import read_json
from textknn.readers.formats.parquet import read_parquet
from textknn.readers.formats.plain import form_of, read_fasttext, read_lines
from textknn.readers.formats.sheets import is_workbook, read_workbook
from textknn.readers.formats.spans import WHOLE, Span
from textknn.readers.formats.text_file import START_BYTES, TextFile
from textknn.readers.formats.web_tables import is_web_page, read_web_table
from textknn.readers.labels import as_level
from textknn.readers.layout import (
    Layout,
    folder_label,
    folder_path,
    is_plain_text,
    stem_of,
    suffix_of,
)
from textknn.readers.limits import MAX_ARCHIVE_DEPTH, Allowance
from textknn.readers.pieces import pinned
from textknn.readers.recipe import Place, Recipe, TextForm
from textknn.readers.shapes import mostly
from textknn.readers.sources import SourceFile, class_lists
from textknn.text.encoding import decode


@contextmanager
def errors_naming(file: str) -> Iterator[None]:
    """Put a file's name before its faults. Those of the machine pass as they are."""
    try:
        yield
    except (InputError, PermissionError, UnicodeError, pa.ArrowInvalid) as error:
        cause = error.strerror if isinstance(error, PermissionError) else error
        kind = type(error) if isinstance(error, InputError) else InputError
        raise kind(f"{file}: {cause}" if file else str(cause)) from None


@dataclass(frozen=True)
class Folder:
    """The files of a source, or of the innermost of `archives`.

    Text files are taken as `recipe` says, and must fit it unless they are accepted.
    """

    files: list[SourceFile]
    class_lists: list[SourceFile]
    options: Options
    recipe: Recipe = field(default_factory=Recipe)
    is_accepted: bool = False
    archives: tuple[str, ...] = ()

    @cached_property
    def layout(self) -> Layout:
        place: Place = "text files in archives" if self.archives else "text files"
        return Layout.of(self.files, self.options.settings, place, self.recipe.text_form(place))

    def portable(self) -> "Folder":
        """The folder for another process, with its layout in place of its long list of files."""
        folder = replace(self, files=[], class_lists=list(map(pinned, self.class_lists)))
        vars(folder)["layout"] = self.layout
        return folder

    def read(
        self, file: SourceFile, span: Span = WHOLE, shared: Allowance | None = None
    ) -> Iterator[Chunk | Document]:
        """`shared` is what is left for the archive that the file is in."""
        if any(file.name == each.name for each in self.class_lists):
            return
        allowance, inside = shared or Allowance(file.size), (*self.archives, file.name)
        path = "/".join(inside)
        with errors_naming(file.name), opened(file, allowance) as stream:
            if is_archive(file.name):
                if len(inside) > MAX_ARCHIVE_DEPTH:
                    raise InputError(
                        sentence(
                            "archives are nested more than %(limit)s deep", limit=MAX_ARCHIVE_DEPTH
                        )
                    )
                members = members_of(file.name, stream, allowance, self.options.settings.exclude)
                lists = class_lists(members)
                archive = replace(self, files=members, class_lists=lists, archives=inside)
                for member in members:
                    yield from archive.read(member, shared=allowance)
            elif (chunks := self._table(stream, file.name, span, allowance)) is not None:
                yield from (self._placed(chunk, file.name, path) for chunk in chunks)
            else:
                document = read_document(stream, path, self.options.settings.encoding)
                document.label = self._as_asked(self.layout.document_label(file.name), file.name)
                if document.text.strip():
                    document.text_form = self._text_form(file.name, is_document=True)
                yield document

    def _as_asked(self, label: str | None, name: str) -> str | None:
        """The label that a text file's path suggests, unless `--label-column` asks for another."""
        settings = self.options.settings
        if settings.label_column == "none":
            return None
        asked = settings.label_columns
        if not asked and self.options.recipe.labels.levels:
            # Texts to evaluate are laid out as those that the model was trained on.
            asked = ("folders", "file") if self.layout.form.kind == "class files" else ("folders",)
        elif not settings.has_levels:
            return label
        folder = posixpath.dirname(name)
        above = as_level(folder_label(folder) or "") if "folder" in asked else folder_path(folder)
        own = as_level(label or "") if "file" in asked and self.layout.by_line else None
        return path_of(filter(None, (above, own))) or None

    def _text_form(self, name: str, is_document: bool) -> TextForm:
        """The form that a file which is no table is taken in, if the recipe allows it."""
        form, forms = self.layout.form, self.recipe.text_files
        if suffix_of(name) in suffixes.PAGES:
            form = TextForm("web pages", "documents")
        if self.recipe.is_settled and not self.is_accepted:
            if not any(known.kind == form.kind for known in forms):
                raise misfit(
                    sentence("it is plain text, and not a table of this source"), self.recipe
                )
            if not is_document and not self.layout.fits_the_classes(name):
                raise misfit(sentence("its name is unlike those of the classes"), self.recipe)
        return form

    def _placed(self, chunk: Chunk, name: str, path: str) -> Chunk:
        """The chunk, with all that its file's path and neighbours say about it."""
        folder = posixpath.dirname(name)
        chunk.file = f"{path}/{chunk.file}" if chunk.file else path
        chunk.path_labels |= _path_labels(name)
        if chunk.columns:
            chunk.text_form = self._text_form(name, is_document=False)
        # A header shows that the table stands on its own.
        if chunk.table.column_names[0] == "column 1":
            chunk.class_names = self._class_names.get(folder, {})
        # Hive and Spark keep a partition's column in a folder's name, as in label=体育/.
        for key, value in re.findall(r"([^/=]+)=([^/]+)", folder):
            if key not in chunk.table.column_names:
                cell = "" if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
                chunk.table = chunk.table.append_column(key, pa.repeat(cell, chunk.table.num_rows))
        return chunk

    @cached_property
    def _class_names(self) -> dict[str, dict[str, str]]:
        """For each folder that has a list of classes, what each number stands for."""
        by_folder = {}
        for file in self.class_lists:
            with file.open() as stream:
                text = decode(stream.read(START_BYTES), self.options.settings.encoding)
            by_folder[posixpath.dirname(file.name)] = _numbered(text)
        return by_folder

    def _table(
        self, stream: IO[bytes], name: str, span: Span, allowance: Allowance
    ) -> Iterator[Chunk] | None:
        """The file's rows, or None if it is one document."""
        suffix, options = suffix_of(name), self.options
        if suffix in suffixes.PARQUET:
            return read_parquet(stream, span)
        # Systems export text or a web page as .xls, and people rename a workbook.
        is_named_as_table = suffix in suffixes.WORKBOOKS + suffixes.DELIMITED + suffixes.JSON
        if not is_named_as_table and self._is_plainly_a_document(stream, name):
            return None
        if is_workbook(stream, is_named_as_table):
            return iter(()) if span.start else read_workbook(stream, options, allowance)
        text = TextFile(stream, options.settings.encoding)
        if not is_named_as_table:
            chunks = self._plain_table(text, name)
        elif suffix in suffixes.JSON:
            chunks = read_json(text, expects_lines=suffix != ".json", span=span)
        elif suffix in suffixes.WORKBOOKS and is_web_page(text):
            chunks = read_web_table(text, options)
        elif suffix in (*suffixes.DELIMITED, ".xls", ".et") or not text.first_lines:
            chunks = read_delimited(text, options, span=span)
        else:
            raise InputError(sentence("not a real workbook. Open it, and save it as xlsx or CSV"))
        may_be_misread = text.codec == "gb18030"
        if chunks is None:
            return None
        return (replace(chunk, may_be_misread=may_be_misread) for chunk in chunks)

    def _is_plainly_a_document(self, stream: IO[bytes], name: str) -> bool:
        """Whether a file can be seen to be no table without decoding it, as most documents can."""
        settings = self.options.settings
        if settings.text_files == "documents" or not is_plain_text(name):
            return True
        if self.layout.holds_rows(name) or settings.separator:
            return False
        if self.layout.is_in_class_folder(name):
            return True
        start = stream.read(START_BYTES)
        stream.seek(0)
        has_marks = any(mark in start for mark in (b"\t", b"__label__", b'{"'))
        return not has_marks and not self.recipe.tables

    def _plain_table(self, text: TextFile, name: str) -> Iterator[Chunk] | None:
        """The rows of a file whose name gives no format, or None if it is one document."""
        options, settings, layout = self.options, self.options.settings, self.layout
        # Prose has commas too, so a usual separator shows a table only where prose can't be.
        takes_only_tables = self.recipe.is_settled and not self.recipe.text_files
        for separator in options.separators:
            is_decisive = separator == settings.separator or separator not in SEPARATORS
            is_there = mostly([separator in line for line in text.first_lines])
            if is_there and (is_decisive or takes_only_tables):
                return read_delimited(text, options, separator)
        lines = [] if settings.text_files else text.first_lines
        form = form_of(lines, may_be_document=not (layout.holds_rows(name) or takes_only_tables))
        if form == "fasttext":
            return read_fasttext(text, options.keep_blank)
        if form == "json":
            return read_json(text, expects_lines=True)
        if form != "prose" or (settings.text_column and layout.by_line and b"\t" in text.start):
            return read_delimited(text, options, "" if form == "delimited" else "\t")
        label = self._as_asked(layout.line_label(name), name)
        return read_lines(text, label, options.keep_blank) if layout.by_line else None


def _path_labels(name: str) -> dict[str, str | None]:
    """What each of the words that stand for a label column means for a file."""
    folder = posixpath.dirname(name)
    return {"folder": folder_label(folder), "folders": folder_path(folder), "file": stem_of(name)}


def _numbered(class_list: str) -> dict[str, str]:
    """Lines count from 0, unless each gives its own number."""
    names = [line.strip() for line in class_list.splitlines() if line.strip()]
    pairs = [sorted(name.replace(",", " ").split(maxsplit=1), key=str.isdecimal) for name in names]
    if all(len(pair) == 2 and pair[1].isdecimal() for pair in pairs):
        return {number: name for name, number in pairs}
    if all(map(str.isdecimal, names)) or len(set(names)) < len(names):
        return {}
    return {str(number): name for number, name in enumerate(names)}
