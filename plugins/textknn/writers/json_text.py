"""JSON Lines, and a JSON list. orjson writes the values, but Arrow is faster on many short ones."""

from collections.abc import Iterable
from typing import BinaryIO

import orjson
import pyarrow as pa
import pyarrow.compute as pc

from textknn.readers.cells import cell_text, is_text, values_of
from textknn.text.utf8 import utf8_of

# Texts of this mean size are few enough for a call to orjson each.
LONG_TEXT_BYTES = 1000
# The bytes that stand in a JSON string as they are.
_PLAIN_BYTES = bytes(set(range(ord(" "), 256)) - set(b'"\\'))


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
    if is_text(column.type) and column.nbytes < LONG_TEXT_BYTES * len(column):
        return pc.binary_join_element_wise('"', _escaped(column.cast(pa.string())), '"', "")
    if pa.types.is_integer(column.type):
        return column.cast(pa.string())
    if pa.types.is_floating(column.type):
        numbers = orjson.dumps(column.to_pylist())[1:-1].decode()
        return pa.array(numbers.split(","), pa.string())
    values = [orjson.dumps(value, cell_text) for value in values_of(column)]
    return pa.array(values, pa.string())


def _escaped(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    """Backslashes first, as the other escapes add more of them."""
    utf8, _ = utf8_of(texts)
    special = set(utf8.tobytes().translate(None, _PLAIN_BYTES))
    for character in map(chr, sorted(special, reverse=True)):
        texts = pc.replace_substring(texts, character, orjson.dumps(character)[1:-1])
    return texts
