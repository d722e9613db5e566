"""JSON Lines, and a JSON list. Strings and numbers are written a column at a time."""

from collections.abc import Iterable
from typing import BinaryIO

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from textknn.compiled import inner, kernel
from textknn.readers.cells import cell_text, is_text, values_of
from textknn.text.utf8 import strings_of, utf8_of

SPACE, QUOTE, BACKSLASH = map(ord, ' "\\')
_LONGEST_SPELLING = len(r"\u0000")
# How each ASCII character is written in a JSON string, padded with zeros.
_SPELLINGS = np.array(
    [list(orjson.dumps(chr(code))[1:-1].ljust(_LONGEST_SPELLING, b"\0")) for code in range(128)],
    np.uint8,
)


def write_json_lines(file: BinaryIO, batches: Iterable[pa.Table]) -> None:
    for batch in filter(len, batches):
        file.write(_objects(batch, "{", "}\n"))


def write_json_list(file: BinaryIO, batches: Iterable[pa.Table]) -> None:
    file.write(b"[")
    for number, batch in enumerate(filter(len, batches)):
        objects = _objects(batch, ",\n{", "}")
        file.write(objects if number else objects[1:])
    file.write(b"\n]\n")


def _objects(batch: pa.Table, opening: str, closing: str) -> memoryview:
    """Every row's fields as JSON in UTF-8, each row between `opening` and `closing`."""
    parts: list[str | pa.Array] = []
    for name, column in zip(batch.column_names, batch.columns, strict=True):
        parts += [f"{', ' if parts else opening}{orjson.dumps(name).decode()}: ", _values(column)]
    rows = pc.binary_join_element_wise(
        *parts, closing, "", null_handling="replace", null_replacement="null"
    )
    utf8, offsets = utf8_of(rows)
    return utf8[offsets[0] : offsets[-1]].data


def _values(column: pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    if is_text(column.type):
        quoted = strings_of(*_quoted(*utf8_of(column)))
        return pc.if_else(column.is_valid(), quoted, None) if column.null_count else quoted
    if pa.types.is_integer(column.type):
        return column.cast(pa.string())
    if pa.types.is_floating(column.type):
        numbers = orjson.dumps(column.to_pylist())[1:-1].decode()
        return pa.array(numbers.split(","), pa.string())
    values = [orjson.dumps(value, cell_text) for value in values_of(column)]
    return pa.array(values, pa.string())


@kernel
def _quoted(utf8: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each text between quotes, with the bytes that need it escaped, and the new offsets."""
    size = 2 * (len(offsets) - 1)
    for byte in utf8[offsets[0] : offsets[-1]]:
        size += _LONGEST_SPELLING if _is_escaped(byte) else 1
    quoted, new_offsets = np.empty(size, np.uint8), np.zeros(len(offsets), np.int64)
    size = 0
    for text in range(len(offsets) - 1):
        quoted[size] = QUOTE
        size += 1
        for byte in utf8[offsets[text] : offsets[text + 1]]:
            if _is_escaped(byte):
                for part in _SPELLINGS[byte]:
                    if part:
                        quoted[size] = part
                        size += 1
            else:
                quoted[np.uint64(size)] = byte
                size += 1
        quoted[size] = QUOTE
        size += 1
        new_offsets[text + 1] = size
    return quoted, new_offsets


@inner
def _is_escaped(byte: int) -> bool:
    """Whether a byte cannot stand in a JSON string as it is."""
    return (byte < SPACE) | (byte == QUOTE) | (byte == BACKSLASH)
