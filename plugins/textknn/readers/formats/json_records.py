"""JSON Lines, and JSON that holds a list of records."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.json

from textknn.errors import InputError
from textknn.readers.cells import table_of
from textknn.readers.formats.chunk import CHUNK_BYTES, CHUNK_ROWS, Chunk
from textknn.readers.formats.decoding import block_of, first_lines, text_of
from textknn.readers.limits import MAX_DOCUMENT_BYTES, MAX_JSON_CHARACTERS, TOO_LONG
from textknn.threads import in_threads

_DECODER = json.JSONDecoder(strict=False)
# Commas, comments, and the fence of a code block that was copied along.
_BETWEEN = re.compile(r"(?:[\s,]+|//.*\n|```\w*)*+")
# Escapes can double a document's size.
_LONGEST_LINE = 2 * MAX_DOCUMENT_BYTES


def read_json(file: IO[bytes], codec: str, *, named_lines: bool) -> Iterator[Chunk]:
    """The content decides between the two forms, as people use either extension for both."""
    head = [line.strip() for line in first_lines(file, codec)]
    head = [line for line in head if not _BETWEEN.fullmatch(line + "\n")]
    if not head:
        return
    opens_value = head[0] in ("{", "[") or (head[0][0] == "[" and head[0][-1] != "]")
    has_lines = named_lines or (len(head) > 1 and head[0][-1] in "]}")
    if has_lines and not opens_value and not re.match(r"\[\s*\{", head[0]):
        yield from filter(None, in_threads(_parse_block, _blocks(file, codec)))
        return
    with text_of(file, codec) as text:
        yield from _chunks(_records(text))


def _blocks(file: IO[bytes], codec: str) -> Iterator[tuple[bytes, int, int]]:
    """Whole lines in UTF-8, with how many lines come before them and how many they are."""
    before = 0
    for block in _utf8_blocks(file, codec):
        lines = int(np.count_nonzero(np.frombuffer(block, np.uint8) == 10)) + (block[-1] != 10)
        yield block, before, lines
        before += lines


def _utf8_blocks(file: IO[bytes], codec: str) -> Iterator[bytes]:
    file.seek(0)
    start = file.read(1 << 16)
    # UTF-8 goes to the parser as it is, unless its lines end in a bare CR.
    if codec == "utf-8-sig" and (b"\n" in start or b"\r" not in start):
        at, size = len(codecs.BOM_UTF8) * start.startswith(codecs.BOM_UTF8), file.seek(0, 2)
        while at < size:
            # Finding the line's end first saves copying the block to add it.
            stop = file.seek(min(at + CHUNK_BYTES, size)) + len(
                _whole(file.readline(_LONGEST_LINE))
            )
            file.seek(at)
            yield file.read(stop - at) or b"\n"
            at = stop
        return
    with text_of(file, codec) as text:
        while block := block_of(text, CHUNK_BYTES):
            yield block.encode()


def _whole(rest_of_line: bytes) -> bytes:
    if len(rest_of_line) >= _LONGEST_LINE:
        raise InputError(f"it has a line {TOO_LONG}")
    return rest_of_line


def _parse_block(numbered: tuple[bytes, int, int]) -> Chunk | None:
    block, before, lines = numbered
    table = _parse_uniform(block)
    if table is not None and table.num_rows == lines:
        return Chunk.following(table, before)
    records, rows, problems = [], [], {}
    for row, raw in enumerate(block.decode(errors="replace").split("\n"), before + 1):
        line = raw.strip(" \t\r\ufeff\x00").removesuffix(",")
        if _BETWEEN.fullmatch(line + "\n"):
            continue
        try:
            records.append(_as_record(_DECODER.decode(line)))
        except (ValueError, RecursionError):
            problems[len(records)] = "not valid JSON"
            records.append({})
        rows.append(row)
    return Chunk(table_of(records), np.array(rows, np.int64), problems) if records else None


def _parse_uniform(block: bytes) -> pa.Table | None:
    """Arrow's parser, for lines whose keys and types are all among those of the first few."""
    try:
        end = block.find(b"\n", 20_000)
        sample = [json.loads(line) for line in block[: end if end > 0 else None].splitlines()]
        if not all(isinstance(record, dict) and record for record in sample):
            return None
        # Left to infer types, Arrow would turn a string that looks like a date into a time.
        options = pyarrow.json.ParseOptions(
            explicit_schema=table_of(sample).schema, unexpected_field_behavior="error"
        )
        reading = pyarrow.json.ReadOptions(use_threads=False, block_size=len(block) + 1)
        table = pyarrow.json.read_json(pa.BufferReader(block), reading, options)
        table.validate(full=True)
    except (ValueError, RecursionError, pa.ArrowException):
        return None
    return table


def _as_record(value: Any) -> dict[str, Any]:
    if isinstance(value, list):
        return {f"column {number}": cell for number, cell in enumerate(value, 1)}
    return value if isinstance(value, dict) else {"text": value}


def _records(text: IO[str]) -> Iterator[tuple[Any, int]]:
    """The items of a list, or values that follow each other, one at a time and with their sizes."""
    buffer = _BETWEEN.sub("", text.read(CHUNK_BYTES), count=1)
    in_list = buffer.startswith("[")
    at, count = int(in_list), 0
    while True:
        at = _BETWEEN.match(buffer, at).end()  # type: ignore[union-attr]
        if in_list and buffer.startswith("]", at):
            at, in_list = at + 1, False
            continue
        try:
            value, end = _DECODER.raw_decode(buffer, at)
        except (ValueError, RecursionError) as error:
            if len(buffer) - at > (_LONGEST_LINE if in_list else MAX_JSON_CHARACTERS):
                raise InputError(
                    f"record {count + 1:,} is not valid JSON, or is too large. Use JSON Lines"
                ) from None
            if more := text.read(max(CHUNK_BYTES, len(buffer) - at)):
                buffer, at = buffer[at:] + more, 0
                continue
            if at == len(buffer) and not in_list:
                return
            cause = "it is cut short" if at == len(buffer) else getattr(error, "msg", "too deep")
            raise InputError(f"not valid JSON at record {count + 1:,}: {cause}") from None
        records = [value] if in_list else _unwrapped(value)
        yield from ((record, 3 * (end - at) // len(records)) for record in records)
        at, count = end, count + len(records)


def _unwrapped(value: Any) -> list[Any]:
    """The records of {"data": [...]}, of {"text": [...], "label": [...]}, or of pandas' forms."""
    if not isinstance(value, dict) or not value:
        return value if isinstance(value, list) else [value]
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        return [dict(zip(value["columns"], row, strict=False)) for row in value["data"]]
    parts = list(value.values())
    lists = [
        part for part in parts if isinstance(part, list) and part and isinstance(part[0], dict)
    ]
    if lists and not any(isinstance(part, str) and len(part) > 100 for part in parts):
        return [record for part in lists for record in part]
    if all(isinstance(part, dict) for part in parts):
        if not all(key.isdecimal() for key in parts[0]):
            return _unwrapped(parts[0]) if len(parts) == 1 else parts
        return [{name: part.get(key) for name, part in value.items()} for key in parts[0]]
    if all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
        return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)]
    nested = [part for part in parts if isinstance(part, dict) and len(_unwrapped(part)) > 1]
    return _unwrapped(nested[0]) if nested else [value]


def _chunks(records: Iterable[tuple[Any, int]]) -> Iterator[Chunk]:
    held, size, before = [], 0, 0
    for record, record_size in records:
        held.append(_as_record(record))
        size += record_size
        if size > CHUNK_BYTES or len(held) == CHUNK_ROWS:
            yield Chunk.following(table_of(held), before)
            held, size, before = [], 0, before + len(held)
    if held:
        yield Chunk.following(table_of(held), before)
