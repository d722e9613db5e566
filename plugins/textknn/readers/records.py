"""A chunk of the input's own columns as records: cleaned, hashed, or set aside with a reason."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textknn.errors import InputError
from textknn.readers.cells import as_name, as_text, is_list, is_text
from textknn.readers.columns import Columns
from textknn.readers.dates import day_in_path, days_of
from textknn.readers.formats.chunk import Chunk
from textknn.readers.limits import MAX_DOCUMENT_BYTES, TOO_LONG
from textknn.readers.schemas import OWN_COLUMN, RECORDS
from textknn.settings.reading import ReadSettings
from textknn.text.cleaning import clean, damaged_characters
from textknn.text.hashing import BLANK, text_hashes
from textknn.text.utf8 import one_array

EMPTY = "empty text"
GARBLED = "mostly bytes that don't decode (see --encoding)"
SEVERAL_LABELS = "several labels"


class Converted(NamedTuple):
    records: pa.Table
    damaged: int
    unread_dates: list[str]


def flattened(table: pa.Table) -> pa.Table:
    """With the fields of nested objects as columns, such as data.text."""
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    first = {name: at for at, name in reversed(list(enumerate(table.column_names)))}
    return table.select(sorted(first.values()))


@dataclass(frozen=True)
class Converter:
    settings: ReadSettings
    keep_columns: bool
    zone: str | None

    def convert(self, chunk: Chunk, columns: Columns) -> Converted:
        table, size = flattened(chunk.table), chunk.table.num_rows
        texts, too_long = _texts(table, columns.text)
        texts = clean(texts, self.settings.drop_lines)
        hashes, damage = text_hashes(texts), damaged_characters(texts)
        labels, several = _labels(table, columns.label, chunk.class_names)

        if not (chunk.are_documents or self.settings.encoding) and chunk.file:
            _check_decoded(damage)

        # A later reason replaces an earlier one.
        problems = dict.fromkeys(several if not self.keep_columns else (), SEVERAL_LABELS)
        problems |= dict.fromkeys(_garbled(texts, damage), GARBLED)
        problems |= dict.fromkeys(np.flatnonzero(hashes == BLANK).tolist(), EMPTY)
        problems |= dict.fromkeys(too_long, TOO_LONG) | dict(chunk.problems)
        aside, reasons = np.zeros(size, bool), pa.nulls(size, pa.string())
        if problems:
            aside[list(problems)] = True
            texts = pc.if_else(aside, None, texts)
            reasons = pa.array(map(problems.get, range(size)), pa.string())

        dates, unread = pa.nulls(size, pa.date32()), list[str]()
        if columns.date:
            dates, unread = days_of(table[columns.date], self.settings.date_order, self.zone)
        if day := day_in_path(chunk.file):
            dates = dates.fill_null(day)

        files = table["id"] if chunk.are_documents else pa.repeat(chunk.file, size)
        ids = files if chunk.are_documents else _ids(table, columns.id, chunk)
        records = pa.table(
            [
                ids,
                texts,
                labels,
                dates,
                files,
                np.asarray(chunk.rows),
                reasons,
                pa.array(hashes, mask=aside),
            ],
            schema=RECORDS,
        )
        if self.keep_columns:
            for name in _own_names(chunk, columns):
                records = records.append_column(OWN_COLUMN + name, chunk.table[name])
        return Converted(records, int(np.count_nonzero(damage[~aside])), unread)


def _own_names(chunk: Chunk, columns: Columns) -> list[str]:
    """The output's own `id` stands for the input's. A document's text stays in its file."""
    if chunk.are_documents:
        return ["label"] if chunk.table["label"].null_count < chunk.table.num_rows else []
    return [
        name
        for name, column in zip(chunk.table.column_names, chunk.table.columns, strict=True)
        if not (name == columns.id == "id")
        and not (
            name.startswith("column ") and not pc.any(pc.not_equal(as_text(column), "")).as_py()
        )
    ]


def _texts(table: pa.Table, names: tuple[str, ...]) -> tuple[pa.Array, list[int]]:
    """The columns joined as paragraphs, and the rows emptied for being too long."""
    parts = []
    for name in names:
        column = table[name]
        if is_list(column.type) and is_text(column.type.value_type):
            column = pc.binary_join(column.cast(pa.list_(pa.string())), "\n")
        parts.append(as_text(column))
    texts = parts[0]
    if len(parts) > 1:
        trimmed = (pc.ascii_trim_whitespace(part.fill_null("")) for part in parts)
        texts = pc.binary_join_element_wise(*trimmed, "\n")
    if texts.nbytes <= MAX_DOCUMENT_BYTES:
        return texts, []
    too_long = pc.greater(pc.binary_length(texts), MAX_DOCUMENT_BYTES)
    return pc.if_else(too_long, None, texts), pc.indices_nonzero(too_long).to_pylist()


def _check_decoded(damage: np.ndarray) -> None:
    """Damage is local. In a third of a table's rows, it means that the rest are nonsense too."""
    damaged = np.count_nonzero(damage)
    if damaged > max(2, len(damage) / 3):
        raise InputError(
            f"{damaged:,} of {len(damage):,} texts have bytes that don't decode, so it is damaged "
            "or mixes encodings. Name the one to use with --encoding, such as utf-8 or gb18030"
        )


def _garbled(texts: pa.Array, damage: np.ndarray) -> list[int]:
    rows = np.flatnonzero(damage)
    lengths = pc.utf8_length(texts.take(rows)).to_numpy()
    return rows[(damage[rows] > 2) & (damage[rows] > 0.3 * lengths)].tolist()


def _labels(
    table: pa.Table, name: str | None, class_names: Mapping[str, str]
) -> tuple[pa.Array, list[int]]:
    """Each row's label, and the rows that have more than one."""
    if name is None:
        return pa.nulls(table.num_rows, pa.string()), []
    column, several = one_array(table[name]), []
    if is_list(column.type):
        lists = column.to_pylist()
        several = [row for row, labels in enumerate(lists) if labels and len(labels) > 1]
        lone = [labels[0] if labels and len(labels) == 1 else None for labels in lists]
        column = pa.array(lone, column.type.value_type)
    labels = as_name(column)
    if not class_names:
        return labels, several
    encoded = labels.dictionary_encode()
    numbers = encoded.dictionary.to_pylist()
    if unnamed := [
        number for number in numbers if number.isdecimal() and number not in class_names
    ]:
        raise InputError(
            f"the list of classes beside it has no class {unnamed[0]}. Its lines count from 0, "
            "unless each starts with its number"
        )
    named = pa.array([class_names.get(number, number) for number in numbers], pa.string())
    return named.take(encoded.indices), several


def _ids(table: pa.Table, name: str | None, chunk: Chunk) -> pa.Array:
    own = as_name(table[name]) if name else pa.nulls(table.num_rows, pa.string())
    if not own.null_count:
        return own
    made = pa.array(chunk.rows, pa.int64()).cast(pa.string())
    return pc.coalesce(
        own, pc.binary_join_element_wise(chunk.file, made, ":") if chunk.file else made
    )
