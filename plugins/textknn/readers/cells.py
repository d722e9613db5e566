"""Values of any type as Arrow columns, and as the text that a person sees in the cell."""

import datetime
import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textknn.errors import InputError
from textknn.languages import sentence
from textknn.readers.limits import MAX_COLUMNS
from textknn.text.utf8 import one_array

# A CSV cell that starts so is a formula to a spreadsheet, unless an apostrophe comes first.
# A Chinese Excel takes the full-width signs too.
FORMULA_START = "[\\s\u3000\xa0]*[=+\\-@＝＋－＠]|[\t\r]"
# The start of an object, or of a list of objects or of lists.
JSON_OBJECT = re.compile(r'\[*\{["}]|\[\[')
# How Label Studio writes several classes in one cell. Python would write it with single quotes.
CHOICES = re.compile(r"""\{\s*["']choices["']\s*:\s*(\[.*\])\s*\}""", re.DOTALL)
_NOT_A_VALUE = ["", "#N/A", "#NAME?", "#REF!", "#VALUE!", "#DIV/0!", "NaN", "NULL", r"\N"]


def cell_text(value: Any) -> str | None:
    """The number 24.0 is "24". A list or an object is JSON."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float):
        if math.isnan(value):
            return None
        return str(int(value)) if value.is_integer() else repr(float(value))
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    elif isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, bool | list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return str(value)


def column_of(values: Sequence[Any]) -> pa.Array:
    """In the values' own type where they share one, and otherwise as text."""
    kinds = set(map(type, values)) - {type(None)}
    # Arrow would take these mixtures, but drop the times and turn true into 1.
    is_lossy = {datetime.date, datetime.datetime} <= kinds or {bool, float} <= kinds
    # Beside lists, it might take a string for a list of its characters.
    if not is_lossy and (str not in kinds or len(kinds) == 1):
        try:
            return pa.array(values, pa.string() if kinds <= {str} else None)
        except (pa.ArrowException, OverflowError, TypeError, UnicodeEncodeError):
            pass
    # Half of a surrogate pair, left where an emoji was cut, is no character.
    texts = (cell_text(value) for value in values)
    return pa.array(
        [
            text and text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            for text in texts
        ],
        pa.string(),
    )


def table_of(rows: Sequence[Mapping[Any, Any]]) -> pa.Table:
    """A column for each key of any row, in the order that they first appear."""
    keys = list(dict.fromkeys(key for row in rows for key in row)) or ["text"]
    check_width(len(keys))
    columns = [column_of([row.get(key) for row in rows]) for key in keys]
    return pa.table(columns, names=column_names(keys))


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            sentence("it has more than %(limit)s columns, the limit", limit=f"{MAX_COLUMNS:,}")
        )


def column_names(cells: Iterable[Any]) -> list[str]:
    """Distinct names, without outer spaces. A column that has none is known by its number."""
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        name = (cell_text(cell) or "").replace("\ufeff", "").strip() or f"column {number}"
        name = name.encode(errors="replace").decode()
        while name in names:
            name += f" ({number})"
        names[name] = None
    return list(names)


def as_text(column: pa.Array | pa.ChunkedArray) -> pa.StringArray:
    """`cell_text` of each value."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        return as_text(column.cast(kind.value_type))
    if is_text(kind) or pa.types.is_integer(kind) or pa.types.is_null(kind):
        return one_array(column.cast(pa.string()))
    return pa.array([cell_text(value) for value in values_of(column)], pa.string())


def values_of(column: pa.Array | pa.ChunkedArray) -> list[Any]:
    """As Python objects, whose times have no nanoseconds."""
    kind = column.type
    if pa.types.is_timestamp(kind):
        kind = pa.timestamp("us", kind.tz)
    elif kind in (pa.duration("ns"), pa.time64("ns")):
        kind = pa.duration("us") if pa.types.is_duration(kind) else pa.time64("us")
    return column.cast(kind, safe=False).to_pylist()


def as_name(column: pa.Array | pa.ChunkedArray) -> pa.StringArray:
    """A label or an id: as typed, without outer spaces, and null where the cell has no value."""
    if pa.types.is_integer(column.type):
        return as_text(column)
    encoded = as_text(column).dictionary_encode()
    names = pc.replace_substring_regex(
        encoded.dictionary, r"[\x00-\x08\x0e-\x1f\x{200b}\x{feff}]", ""
    )
    names = without_guard(pc.utf8_trim_whitespace(names))
    return pc.if_else(pc.is_in(names, pa.array(_NOT_A_VALUE)), None, names).take(encoded.indices)


def without_guard(texts: pa.StringArray) -> pa.StringArray:
    """Undo the apostrophe that keeps a CSV cell from being a formula."""
    if not pc.any(pc.starts_with(texts, "'")).as_py():
        return texts
    return pc.replace_substring_regex(texts, f"^'({FORMULA_START})", r"\1")


def is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string())


def is_list(kind: pa.DataType) -> bool:
    return pa.types.is_list(kind) or pa.types.is_large_list(kind)
