"""A chunk of the input's own columns as records: cleaned, hashed, or set aside with a reason."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textknn.labels import levels_of
from textknn.languages import sentence
from textknn.readers.annotations import with_annotated_labels, with_choices_as_lists
from textknn.readers.cells import as_name, as_text, is_list, is_text
from textknn.readers.columns import Columns
from textknn.readers.dates import day_in_path, days_of
from textknn.readers.formats.chunk import Chunk
from textknn.readers.indicators import indicated_labels
from textknn.readers.labels import written_labels
from textknn.readers.limits import MAX_DOCUMENT_BYTES, TOO_LONG
from textknn.readers.names import is_unnamed
from textknn.readers.schemas import OWN_COLUMN, RECORDS
from textknn.settings.reading import ReadSettings
from textknn.text.cleaning import clean, damaged_characters
from textknn.text.hashing import BLANK, text_hashes
from textknn.text.utf8 import one_array

EMPTY = sentence("empty text")
GARBLED = sentence("garbled by damage or by a wrong encoding (try --encoding utf-8 or gb18030)")
# A text is garbled if more characters than this, and a larger share, didn't decode.
FEW_DAMAGED, DAMAGED_SHARE = 2, 0.3


def _gbk_characters(firsts: bytes, seconds: bytes) -> str:
    """A pattern for any GBK character whose two bytes are among these."""
    pairs = bytes(byte for first in firsts for second in seconds for byte in (first, second))
    return f"[{pairs.decode('gb18030')}]"


# Chinese in UTF-8 is a lead byte and two trailing ones. Read in pairs, as GBK is, it becomes
# characters such as 灏忓尯闂, in a rhythm that no real text has.
_LEADS, _TRAILS = b"\xe3\xe4\xe5\xe6\xe7\xe8\xe9\xef", bytes(range(0x81, 0xC0))
_LEAD_FIRST, _LEAD_SECOND = _gbk_characters(_LEADS, _TRAILS), _gbk_characters(_TRAILS, _LEADS)
_NEAR_THE_START = r"^(?:[[:ascii:]]*[[:^ascii:]]){0,24}[[:ascii:]]*"
_MOJIBAKE = f"{_NEAR_THE_START}{_LEAD_FIRST}{_LEAD_SECOND}[[:^ascii:]]{_LEAD_FIRST}"


class Converted(NamedTuple):
    records: pa.Table
    damaged: int
    unread_dates: list[str]


def flattened(table: pa.Table) -> pa.Table:
    """With the fields of nested objects as columns, such as data.text."""
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = with_choices_as_lists(table).flatten()
    first = {name: at for at, name in reversed(list(enumerate(table.column_names)))}
    return with_annotated_labels(table.select(sorted(first.values())))


def convert(
    chunk: Chunk, columns: Columns, settings: ReadSettings, zone: str | None, keep_columns: bool
) -> Converted:
    """The labels are left as they are written, for a `Labeller` to read."""
    table, size = flattened(chunk.table), chunk.table.num_rows
    nothing = pa.nulls(size, pa.string())

    def column(name: str | None) -> pa.Array:
        if name in table.column_names:
            return one_array(table[name])
        return pa.repeat(chunk.path_labels.get(name or ""), size)

    def levels(name: str) -> list[pa.Array]:
        """A label column, or for nested folders a column for each."""
        if name == "folders" and name not in table.column_names:
            return [pa.repeat(each, size) for each in levels_of(chunk.path_labels.get(name) or "")]
        return [column(name)]

    if not columns.has_labels:
        labels = nothing
    elif columns.indicators:
        labels = indicated_labels({name: column(name) for name in columns.indicators})
    else:
        labels = written_labels([cell for name in columns.levels for cell in levels(name)])
    ids = as_name(column(columns.id))
    if columns.text:
        parts = [table[name] for name in columns.text]
        texts, hashes, damage, problems = read_texts(
            parts, settings.drop_lines, chunk.may_be_misread
        )
    else:
        texts, hashes, damage = nothing, np.full(size, BLANK), np.zeros(size)
        problems = dict.fromkeys(
            pc.indices_nonzero(ids.is_null()).to_pylist(), "a label with no id"
        )
    problems |= chunk.problems
    aside, reasons = np.zeros(size, bool), nothing
    if problems:
        aside[list(problems)] = True
        texts = pc.if_else(aside, None, texts)
        reasons = pa.array(map(problems.get, range(size)), pa.string())

    dates, unread = pa.nulls(size, pa.date32()), list[str]()
    if columns.date:
        dates, unread = days_of(table[columns.date], settings.date_order, zone, chunk.date_order)
    if day := day_in_path(chunk.file):
        dates = dates.fill_null(day)

    files = table["id"] if chunk.are_documents else pa.repeat(chunk.file, size)
    rows = pa.array(np.asarray(chunk.rows), pa.int64())
    if chunk.are_documents:
        ids = files
    elif ids.null_count:
        prefix = f"{chunk.file}:" if chunk.file else ""
        ids = pc.coalesce(ids, pc.binary_join_element_wise(prefix, rows.cast(pa.string()), ""))
    hashed = pa.array(hashes, mask=aside | (hashes == BLANK))
    records = pa.table([ids, texts, labels, dates, files, rows, reasons, hashed], schema=RECORDS)
    for name in _own_names(chunk, columns) if keep_columns else ():
        records = records.append_column(OWN_COLUMN + name, chunk.table[name])
    return Converted(records, int(np.count_nonzero(damage[~aside])), unread)


def read_texts(
    columns: list[pa.ChunkedArray], drop_lines: Sequence[str], may_be_misread: bool = False
) -> tuple[pa.Array, np.ndarray, np.ndarray, dict[int, str]]:
    """The cleaned texts, their hashes, their counts of damaged characters, and problems by row."""
    texts, too_long = _joined(columns)
    texts = clean(texts, drop_lines)
    hashes, damage = text_hashes(texts), damaged_characters(texts)
    # A later reason replaces an earlier one.
    problems = dict.fromkeys(_undecoded(texts, damage), GARBLED)
    if may_be_misread:
        mojibake = pc.indices_nonzero(pc.match_substring_regex(texts, _MOJIBAKE))
        problems |= dict.fromkeys(mojibake.to_pylist(), GARBLED)
    problems |= dict.fromkeys(np.flatnonzero(hashes == BLANK).tolist(), EMPTY)
    problems |= dict.fromkeys(too_long, TOO_LONG)
    return texts, hashes, damage, problems


def _own_names(chunk: Chunk, columns: Columns) -> list[str]:
    """The output's own `id` stands for the input's. A document's text stays in its file."""
    table = chunk.table
    if chunk.are_documents:
        return ["label"] if table["label"].null_count < table.num_rows else []

    def is_padding(name: str) -> bool:
        return is_unnamed(name) and not pc.any(pc.not_equal(as_text(table[name]), "")).as_py()

    names = [name for name in table.column_names if not is_padding(name)]
    return [name for name in names if name != "id" or columns.id != "id"]


def _joined(columns: list[pa.ChunkedArray]) -> tuple[pa.Array, list[int]]:
    """The columns joined as paragraphs, and the rows emptied for being too long."""
    parts = []
    for column in columns:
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


def _undecoded(texts: pa.Array, damage: np.ndarray) -> list[int]:
    """The rows that are largely bytes that didn't decode."""
    damaged = np.flatnonzero(damage > FEW_DAMAGED)
    lengths = pc.utf8_length(texts.take(damaged)).to_numpy()
    return damaged[damage[damaged] > DAMAGED_SHARE * lengths].tolist()
