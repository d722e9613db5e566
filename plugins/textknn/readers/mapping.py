"""What each file of one read is taken for: by the recipe, or by guesses that become the recipe."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from textknn.errors import InputError
from textknn.languages import sentence
from textknn.readers import fitting, own_output
from textknn.readers.columns import Columns, LabelNeed, choose_columns
from textknn.readers.dates import order_shown
from textknn.readers.files import Folder, errors_naming
from textknn.readers.formats.chunk import Chunk, Options
from textknn.readers.formats.documents import Document
from textknn.readers.layout import class_tables, is_class_name
from textknn.readers.names import listed
from textknn.readers.recipe import DESCRIPTIONS, Recipe, TableForm, TextForm
from textknn.readers.records import flattened
from textknn.readers.shapes import Shapes, shapes_of
from textknn.readers.sources import SourceFile
from textknn.settings.reading import DateOrder, ReadSettings

log = logging.getLogger(__name__)

# What a table's first rows settle.
Choice = tuple[Columns, DateOrder | None]
# The choices for one listed file's tables, by each table's path and the names in it.
Chosen = dict[tuple[str, ...], Choice]


@dataclass(frozen=True)
class Purpose:
    """What a read is for. `Reading` explains the fields."""

    need: LabelNeed
    recipe: Recipe
    lenient: bool
    by_file: bool
    keep_columns: bool
    classes: Collection[str]
    late_labels: bool = True

    @property
    def must_fit(self) -> bool:
        return self.recipe.is_settled and not self.lenient


class Mapper:
    """`refused` is a live view of the files whose forms must not count."""

    def __init__(self, settings: ReadSettings, purpose: Purpose, refused: Collection[str]) -> None:
        self._settings, self._purpose, self._refused = settings, purpose, refused
        self.announced: dict[str, str] = {}
        self._files_by_form: dict[TextForm | TableForm, set[str]] = defaultdict(set)
        self._folders: dict[ReadSettings | None, Folder] = {}
        self._applied: set[str] = set()
        self._unlabelled_names: list[str] = []
        self._is_quiet = False

    def portable(self, accepted: Iterable[ReadSettings]) -> "Mapper":
        """A mapper for another process, which knows the listing and none of the files before."""
        mapper = Mapper(self._settings, self._purpose, refused=())
        mapper._folders = {own: self.folder(own).portable() for own in {None, *accepted}}
        mapper._is_quiet = True
        return mapper

    def recipe(self) -> Recipe:
        """The recipe that was given, with the forms of the files read since and not refused."""
        given = self._purpose.recipe
        forms = [
            form
            for form, files in self._files_by_form.items()
            if any(file not in self._refused for file in files)
        ]
        texts = (*given.text_files, *(form for form in forms if isinstance(form, TextForm)))
        tables = (*given.tables, *(form for form in forms if isinstance(form, TableForm)))
        return replace(
            given, text_files=tuple(dict.fromkeys(texts)), tables=tuple(dict.fromkeys(tables))
        )

    def look_at(self, files: list[SourceFile], class_lists: list[SourceFile]) -> None:
        """Take in the source's listing, before any file is read."""
        self._listing = files, class_lists
        may_label = self._purpose.need != "optional" and not self._settings.label_column
        if may_label and not self._purpose.must_fit and not self._purpose.recipe.legacy:
            tables = class_tables(files)
            if tables and all(map(self._lacks_labels, tables)):
                self._settings = self._settings.model_copy(update={"label_column": "file"})

    def _lacks_labels(self, file: SourceFile) -> bool:
        """Ingest also takes unlabelled exports, so there the table must hold nothing but texts."""
        with suppress(InputError):  # The read itself will report it.
            for chunk in self.folder(None).read(file):
                if isinstance(chunk, Chunk):
                    shapes = shapes_of(flattened(chunk.table))
                    has_labels = choose_columns(shapes, self._settings, "needed").has_labels
                    return not has_labels and (self._purpose.need == "needed" or len(shapes) == 1)
        return False

    def folder(self, own: ReadSettings | None) -> Folder:
        """The source's files, to be read by an accepted file's `own` settings or the source's."""
        if own not in self._folders:
            purpose = self._purpose
            options = Options(own or self._settings, purpose.keep_columns, purpose.recipe)
            is_told = own is not None and own.text_files != self._settings.text_files
            recipe = purpose.recipe if purpose.must_fit and not is_told else Recipe()
            self._folders[own] = Folder(*self._listing, options, recipe, is_accepted=bool(own))
        return self._folders[own]

    def table(self, chunks: Iterator[Chunk], own: ReadSettings | None) -> Iterator[Chunk]:
        """The chunks of a table that is in no file, with their columns chosen."""
        chosen = Chosen()
        for chunk in chunks:
            with errors_naming(chunk.file):
                self._choose(chunk, chosen, own)
            yield chunk

    def read(self, file: SourceFile, own: ReadSettings | None) -> Iterator[Chunk | Document]:
        """A listed file's documents and mapped chunks. An accepted file has its `own` settings."""
        return self.mapped(file, self.folder(own).read(file), Chosen(), own)

    def mapped(
        self,
        file: SourceFile,
        items: Iterable[Chunk | Document],
        chosen: Chosen,
        own: ReadSettings | None,
    ) -> Iterator[Chunk | Document]:
        """Some of a file's items, mapped. `chosen` comes from those before them, and grows."""
        for item in items:
            item.source_file = file.name
            if item.text_form:
                self._note_text(item, item.text_form, is_accepted=bool(own))
            if isinstance(item, Chunk) and not item.text_form:
                with errors_naming(item.file):
                    self._choose(item, chosen, own)
            yield item

    def _note_text(self, item: Chunk | Document, form: TextForm, is_accepted: bool) -> None:
        """Log how a file that is no table was read, and add that form to an unsettled recipe."""
        purpose, flags = self._purpose, self._settings.column_flags()
        if not purpose.must_fit:
            # A corpus that names columns must not settle on reading its tables as prose.
            is_meant = is_accepted or self._settings.text_files or purpose.recipe.legacy
            if purpose.by_file and flags and not is_meant:
                raise _not_applied(flags[0], "this file was not read as a table")
            self._files_by_form[form].add(item.source_file)
        if isinstance(item, Document):
            self._announce("Files", DESCRIPTIONS["documents"])
        else:
            self._announce(item.file, f"{DESCRIPTIONS[form.kind]} (see --text-files)")

    def _choose(self, chunk: Chunk, chosen: Chosen, own: ReadSettings | None) -> None:
        """A table's columns are chosen from its first rows, and again only if its keys change."""
        table = flattened(chunk.table)
        key = (chunk.file, *table.column_names)
        if key not in chosen:
            chunk.shapes = shapes = chunk.shapes or shapes_of(table)
            columns = self._columns(chunk, shapes, own)
            # A worker's chunk comes without its cells, and with the order that they showed.
            if columns.date and table.num_rows:
                chunk.date_order = order_shown(table[columns.date])
            chosen[key] = columns, chunk.date_order
            if self._purpose.must_fit and not own:
                fitting.check_label(columns, shapes, self.recipe(), self._purpose.classes)
            if not columns.text and not self._purpose.late_labels:
                raise InputError(
                    sentence(
                        "it has ids and labels, but no text. %(reason)s. Choose with "
                        "--text-column, or leave it out with --exclude",
                        reason=listed(table.column_names),
                    )
                )
            if not columns.has_labels:
                self._unlabelled_names = table.column_names
            self._applied.update(["columns", *chunk.path_labels, chunk.separator or ""])
            has_list = chunk.class_names and columns.label
            note = ", with the class names listed beside it" if has_list else ""
            self._announce(chunk.file, f"{columns}{note}")
        chunk.columns, chunk.date_order = chosen[key]

    def _columns(self, chunk: Chunk, shapes: Shapes, own: ReadSettings | None) -> Columns:
        """A table's columns: as late labels, by the recipe, or by a guess that joins the recipe."""
        purpose, settings, names = self._purpose, own or self._settings, list(shapes)
        is_own_output = own_output.is_own_output(names, purpose.recipe)
        if is_own_output and not own:
            self._report_own_output(chunk)
        recipe = self.recipe() if purpose.must_fit else purpose.recipe
        if late := fitting.late_label_columns(shapes, settings, recipe):
            return late
        if purpose.lenient:
            settings = fitting.with_model_columns(names, settings, recipe)
        # Accepting a file changes how it is read only if it must, or if settings came with it.
        elif purpose.must_fit and settings == self._settings:
            columns = fitting.fitted_columns(shapes, settings, recipe)
            is_by_name = columns and columns.label == "file" and "file" not in names
            is_guessed = is_by_name and not settings.label_column and not own
            if is_guessed and not is_class_name(chunk.path_labels.get("file")):
                raise fitting.misfit(sentence("its name is not that of a class"), recipe)
            if columns and columns.indicators and fitting.awaits_labels(recipe):
                self._add_form(chunk, names, columns)
            if columns:
                return columns
            if not own:
                raise fitting.misfit(
                    sentence("it has other columns. %(reason)s", reason=listed(names)), recipe
                )
        columns = choose_columns(shapes, settings, purpose.need, chunk.path_labels, recipe.legacy)
        if not is_own_output or not purpose.by_file:
            self._add_form(chunk, names, columns)
        return columns

    def _add_form(self, chunk: Chunk, names: list[str], columns: Columns) -> None:
        form = TableForm(tuple(names), columns, chunk.separator)
        self._files_by_form[form].add(chunk.source_file)

    def _report_own_output(self, chunk: Chunk) -> None:
        """Refuse a file of textknn's own in an ingest. Elsewhere, warn if its labels are used."""
        if self._purpose.by_file:
            raise InputError(
                sentence(
                    "textknn wrote it, so its labels may be a model's answers and not a person's. "
                    "Move it out of the source. A filled-in review goes to `textknn review import`"
                )
            )
        if self._purpose.need != "optional" and self._settings.label_column in (None, "label"):
            message = "%s looks like textknn's own output: its labels may be a model's answers."
            log.warning(message, chunk.file or "The table")

    def _announce(self, file: str, mapping: str) -> None:
        if mapping not in self.announced and not self._is_quiet:
            self.announced[mapping] = file
            log.info("%s: %s", file or "Columns", mapping)

    def check_settings_applied(self) -> None:
        """Refuse a flag that no file of the source had a use for."""
        settings = self._settings
        if settings.separator and settings.separator not in self._applied:
            raise _not_applied("separator", f"no file has cells divided by {settings.separator!r}")
        if (settings.sheet or "sheet" in settings.label_columns) and "sheet" not in self._applied:
            raise _not_applied(
                "sheet" if settings.sheet else "label-column", "there is no workbook"
            )
        if settings.column_flags() and "columns" not in self._applied:
            raise _not_applied(settings.column_flags()[0], "no file was read as a table")

    def no_labels(self) -> InputError:
        if self._unlabelled_names:
            return InputError(
                sentence(
                    "no label column. %(reason)s. Choose with --label-column, which can also be "
                    "'folder', 'file' or 'sheet' to take the class from that name",
                    reason=listed(self._unlabelled_names),
                )
            )
        return InputError(
            sentence(
                "no document has a label. Give a table with a label column, a folder for each "
                "class, or a file for each class with --text-files lines. If the lines have "
                "cells, name what divides them with --separator"
            )
        )


def _not_applied(flag: str, cause: str) -> InputError:
    hint = ". If its lines have cells, name their --separator" if "table" in cause else ""
    return InputError(f"--{flag} can't apply: {cause}{hint}")
