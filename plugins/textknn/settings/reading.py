"""How a source is read. With nothing set, all of it is found from the files."""

import re
from typing import Any, Literal

from pydantic import Field, field_validator

from textknn.settings.base import Settings

DateOrder = Literal["day-first", "month-first"]
# Words that stand for a label column: the name of a table's folder or folders, file or sheet.
PATH_LABELS = ("folder", "folders", "file", "sheet")


class ReadSettings(Settings):
    text_column: tuple[str, ...] = Field(
        default=(),
        title="Text columns",
        description="The column of texts, by name or by number from 1. Several are joined.",
    )
    label_column: tuple[str, ...] | str | None = Field(
        default=None,
        title="Label column",
        description="The column of classes, or 'none'. 'folder', 'file' and 'sheet' take a table's "
        "class from that name. Several are levels, from the top down, or else a 0/1 column for "
        "each class. 'folders' makes levels of nested folders.",
    )
    label_separator: str | None = Field(
        default=None,
        title="Label separator",
        description="What divides a cell's labels, where a text may have several, or 'none' for "
        "one label to a text. Unset, it is found from the labels.",
    )
    id_column: str | None = Field(
        default=None, title="Id column", description="The column that identifies a row, or 'none'."
    )
    date_column: str | None = Field(
        default=None, title="Date column", description="The column that dates a row, or 'none'."
    )
    date_order: DateOrder | None = Field(
        default=None, title="Date order", description="How to read a date such as 01/02/2026."
    )
    encoding: str | None = Field(
        default=None,
        title="Encoding",
        description="Such as gb18030 or big5. Unset, it is detected.",
    )
    separator: str | None = Field(
        default=None,
        title="Separator",
        description="What divides a row's cells: any string, or \\t for a tab.",
    )
    header: Literal["yes", "no"] | None = Field(
        default=None, title="Header", description="Whether a table's first row names its columns."
    )
    sheet: str | None = Field(
        default=None, title="Sheet", description="The one sheet of a workbook to read."
    )
    table: str | None = Field(
        default=None,
        title="Table",
        description="For a postgresql:// source: the table or view, as NAME or SCHEMA.NAME.",
    )
    query: str | None = Field(
        default=None,
        title="Query",
        description="For a postgresql:// source: a SELECT to read, in place of a table.",
    )
    text_files: Literal["documents", "lines"] | None = Field(
        default=None,
        title="Text files",
        description="Whether a text file is one document, or has a text on each line.",
    )
    drop_lines: tuple[str, ...] = Field(
        default=(),
        title="Lines to drop",
        description="A regular expression. Lines of a text that match it are left out.",
    )
    include: tuple[str, ...] = Field(
        default=(),
        title="Files to include",
        description="A pattern such as *.csv. Only the files of a folder that match one are read.",
    )
    exclude: tuple[str, ...] = Field(
        default=(),
        title="Files to exclude",
        description="A pattern such as notes* or drafts/. Files that match one are left out.",
    )

    @property
    def label_columns(self) -> tuple[str, ...]:
        """Each value of `label_column`, of which there may be none, one or several."""
        given = self.label_column or ()
        return (given,) if isinstance(given, str) else given

    @property
    def has_levels(self) -> bool:
        """Whether levels are asked for. Several columns may yet prove to be 0/1 columns."""
        return len(self.label_columns) > 1 or self.label_column == "folders"

    def column_flags(self) -> list[str]:
        """The flags given that name a column, and so need a table."""
        label = next((name for name in self.label_columns if name not in PATH_LABELS), None)
        given = {
            "text": self.text_column,
            "label": label,
            "id": self.id_column,
            "date": self.date_column,
        }
        return [f"{role}-column" for role, name in given.items() if name and name != "none"]

    @field_validator("separator")
    @classmethod
    def _can_divide_cells(cls, separator: str | None) -> str | None:
        if separator is not None and (not separator or re.search('["\r\n]', separator)):
            raise ValueError("it can't be empty, or hold a quote or a line break")
        return separator and separator.replace("\\t", "\t")

    @field_validator("label_column")
    @classmethod
    def _one_name_or_distinct_ones(cls, given: tuple[str, ...] | str | None) -> Any:
        if not isinstance(given, tuple):
            return given
        names = tuple(dict.fromkeys(given))
        if len(names) > 1 and "none" in names:
            raise ValueError("'none' can't be one of several")
        return names if len(names) > 1 else next(iter(names), None)

    @field_validator("label_separator")
    @classmethod
    def _can_divide_labels(cls, separator: str | None) -> str | None:
        if separator == "":
            raise ValueError("it can't be empty. For one label to a text, give 'none'")
        return separator and separator.replace("\\t", "\t").replace("\\n", "\n")

    @field_validator("text_column", "drop_lines", "include", "exclude", mode="before")
    @classmethod
    def _one_or_several(cls, value: Any) -> Any:
        return (value,) if isinstance(value, str) else value or ()

    @field_validator("drop_lines")
    @classmethod
    def _compiles(cls, patterns: tuple[str, ...]) -> tuple[str, ...]:
        for pattern in patterns:
            try:
                re.compile(pattern)
            except re.error as error:
                raise ValueError(f"{pattern!r} is not a regular expression: {error}") from None
        return patterns

    @field_validator("encoding")
    @classmethod
    def _known_codec(cls, name: str | None) -> str | None:
        try:
            "a".encode(name or "utf-8")
        except LookupError:
            raise ValueError(f"{name!r} is not an encoding") from None
        return name
