"""JSON Lines, and a JSON list. Rows are put together a column at a time, outside the GIL."""

from collections.abc import Iterable
from typing import BinaryIO

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from textknn.compiled import kernel
from textknn.readers.cells import cell_text, is_text, values_of
from textknn.text.utf8 import strings_of, utf8_of

_HEX = np.frombuffer(b"0123456789abcdef", np.uint8)


def write_json_lines(file: BinaryIO, batches: Iterable[pa.Table]) -> None:
    for batch in batches:
        file.write(_objects(batch, "{", "}\n"))


def write_json_list(file: BinaryIO, batches: Iterable[pa.Table]) -> None:
    file.write(b"[")
    is_first = True
    for batch in batches:
        if batch.num_rows:
            file.write(_objects(batch, ",\n{", "}")[is_first:])
            is_first = False
    file.write(b"\n]\n")


def _objects(batch: pa.Table, opening: str, closing: str) -> memoryview:
    if not batch.num_rows:
        return memoryview(b"")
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
        quoted = strings_of(*_quoted(*utf8_of(column), _HEX))
        return pc.if_else(column.is_valid(), quoted, None) if column.null_count else quoted
    if pa.types.is_integer(column.type):
        return column.cast(pa.string())
    if pa.types.is_floating(column.type):
        numbers = orjson.dumps(column.to_pylist())[1:-1].decode()
        return pa.array(numbers.split(","), pa.string())
    values = [orjson.dumps(value, cell_text) for value in values_of(column)]
    return pa.array(values, pa.string())


@kernel
def _quoted(
    utf8: np.ndarray, offsets: np.ndarray, digits: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each text as a JSON string."""
    whole, escapes = utf8[offsets[0] : offsets[-1]], 0
    for at in range(len(whole)):
        escapes += (whole[at] < 0x20) | (whole[at] == 0x22) | (whole[at] == 0x5C)
    out = np.empty(len(whole) + 5 * escapes + 2 * len(offsets), np.uint8)
    out_offsets = np.zeros(len(offsets), np.int64)
    # Unsigned positions spare Numba its test for a negative index.
    size, one = np.uint64(0), np.uint64(1)
    for index in range(len(offsets) - 1):
        out[size] = 0x22
        size += one
        text = utf8[offsets[index] : offsets[index + 1]]
        for at in range(len(text)):
            byte = text[at]
            if byte <= 0x5C and (byte < 0x20 or byte == 0x22 or byte == 0x5C):
                out[size] = 0x5C
                size += one
                if byte == 0x0A:
                    byte = np.uint8(0x6E)
                elif byte < 0x20:
                    for digit in (0x75, 0x30, 0x30, 0x30 + np.int64(byte >> 4)):
                        out[size] = digit
                        size += one
                    byte = digits[byte & 0xF]
            out[size] = byte
            size += one
        out[size] = 0x22
        size += one
        out_offsets[index + 1] = size
    return out, out_offsets
