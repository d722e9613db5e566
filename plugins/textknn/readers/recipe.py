"""The settled form of a source. A corpus and a model store it, and read later files by it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import TypeAdapter

from textknn.errors import InputError
from textknn.labels import SINGLE, LabelKind
from textknn.languages import sentence
from textknn.languages.sentences import titled
from textknn.readers.columns import Columns
from textknn.readers.names import is_unnamed

# The fields of the classes here, and of Columns, are a stored format.
FORMAT = 1

TextKind = Literal["documents", "lines", "class files"]
Place = Literal["text files", "text files in archives", "web pages"]
DESCRIPTIONS: dict[TextKind, str] = {
    "documents": sentence("a document in each file, labelled by its folder if it is in one"),
    "lines": sentence("a text on each line"),
    "class files": sentence("a text on each line, labelled by the file's name"),
}
PLACES: dict[Place, str] = {
    "text files": sentence("Text files"),
    "text files in archives": sentence("Text files in archives"),
    "web pages": sentence("Web pages"),
}


@dataclass(frozen=True)
class TextForm:
    """How files that are not tables are taken. `classes` are the names of the first class files."""

    place: Place
    kind: TextKind
    classes: tuple[str, ...] = ()

    def __str__(self) -> str:
        return titled(PLACES[self.place], DESCRIPTIONS[self.kind])


@dataclass(frozen=True)
class TableForm:
    """`names` are all of a table's columns. With no header they are "column 1" and so on."""

    names: tuple[str, ...]
    columns: Columns
    separator: str | None = None

    @property
    def has_header(self) -> bool:
        return not all(map(is_unnamed, self.columns.text))

    def __str__(self) -> str:
        tables = sentence("Tables with no header")
        if self.has_header:
            tables = sentence("Tables with a header")
        if self.separator:
            tables = sentence(
                "%(reason)s, separated by %(separator)s",
                reason=tables,
                separator=repr(self.separator),
            )
        return titled(tables, str(self.columns))


@dataclass(frozen=True)
class Recipe:
    """With no forms it is not yet settled, and the next read settles it.

    `legacy` guesses as release 0.1.0 did: no title joins a text, and no name labels a table.
    `label_separators` are what has been found, or said, to divide a cell's labels.
    """

    text_files: tuple[TextForm, ...] = ()
    tables: tuple[TableForm, ...] = ()
    legacy: bool = False
    labels: LabelKind = SINGLE
    label_separators: tuple[str, ...] = ()

    @property
    def is_settled(self) -> bool:
        return bool(self.text_files or self.tables)

    def text_form(self, place: Place) -> TextForm | None:
        """The form for the text files of a place, or else that of the others."""
        return min(
            self.text_files,
            key=lambda form: (form.place != place, form.place == "web pages"),
            default=None,
        )

    def __str__(self) -> str:
        lines = dict.fromkeys(map(str, (*self.text_files, *self.tables)))
        if not lines:
            return "No form is settled yet."
        return "\n".join([*lines, titled(sentence("Labels"), self.labels_in_words())])

    def labels_in_words(self) -> str:
        separators = " or ".join(map(repr, self.label_separators))
        if not separators:
            return str(self.labels)
        return sentence(
            "%(reason)s, divided by %(separators)s", reason=self.labels, separators=separators
        )

    def to_json(self) -> dict[str, Any]:
        return {"format": FORMAT, **TypeAdapter(Recipe).dump_python(self, mode="json")}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Recipe":
        if stored["format"] > FORMAT:
            raise InputError("A newer textknn stored how this source is read. Upgrade textknn.")
        return TypeAdapter(Recipe).validate_python(dict(stored))
