"""JSON Lines, and JSON that holds a list of records.

Arrow parses regular lines. The rest goes to Python's `json`, which, unlike orjson, keeps every
digit of a long id and takes the NaN that Python itself writes.
"""

import io
import json
import re
from collections.abc import Iterator
from typing import IO, Any

import pyarrow as pa
import pyarrow.json

from textknn.errors import InputError
from textknn.languages import sentence
from textknn.readers.cells import table_of
from textknn.readers.formats.chunk import CHUNK_BYTES, Chunk, batched
from textknn.readers.formats.spans import LONGEST_LINE, WHOLE, Span, line_blocks
from textknn.readers.formats.text_file import TextFile
from textknn.readers.limits import MAX_JSON_CHARACTERS
from textknn.readers.names import EXACT, rank_of
from textknn.threads import in_threads

_DECODER = json.JSONDecoder(strict=False)
_NEXT_VALUE = re.compile(r"[^\s,]|$")
# A first line that opens a list of records, or a value that goes on in the next lines.
_OPENING = re.compile(r"\{|\[\s*\{.*|\[(.*[^\]])?")
_SCHEMA_SAMPLE_BYTES = 20_000
# An object with a longer string is a record, and not a wrapper around a list of them.
_LONGEST_WRAPPER_FIELD = 100


def read_json(text: TextFile, expects_lines: bool, span: Span = WHOLE) -> Iterator[Chunk]:
    """The content decides between the two forms, as people use either extension for both."""
    first = text.first_lines[0].strip() if text.first_lines else ""
    has_lines = expects_lines or (len(text.first_lines) > 1 and first.endswith(("]", "}")))
    if has_lines and not _OPENING.fullmatch(first):
        yield from filter(None, in_threads(_parse_lines, _numbered_blocks(text, span)))
        return
    if span.start:
        return
    before = 0
    with text.open() as stream:
        for batch in batched(_records(stream), lambda sized: sized[1]):
            yield Chunk.following(table_of([_as_record(value) for value, _ in batch]), before)
            before += len(batch)


def _numbered_blocks(text: TextFile, span: Span) -> Iterator[tuple[bytes, range]]:
    """Whole lines in UTF-8, with their numbers. UTF-8 goes to the parser without being decoded."""
    if text.codec == "utf-8-sig" and text.has_line_feeds:
        yield from ((block.content, block.lines) for block in line_blocks(text.file, span))
    elif not span.start:
        first = 1
        for batch in batched((line.rstrip("\r\n") + "\n" for line in text.lines()), len):
            yield "".join(batch).encode(), range(first, first + len(batch))
            first += len(batch)


def _parse_lines(numbered: tuple[bytes, range]) -> Chunk | None:
    block, numbers = numbered
    table = _parse_regular(block)
    if table is not None and table.num_rows == len(numbers):
        return Chunk(table, numbers)
    records, rows, problems = [], [], {}
    for number, raw in zip(numbers, io.BytesIO(block), strict=True):
        if line := raw.decode(errors="replace").strip(" \t\r\n\ufeff\0,"):
            rows.append(number)
            try:
                records.append(_as_record(_DECODER.decode(line)))
            except (ValueError, RecursionError):
                problems[len(records)] = "not valid JSON"
                records.append({})
    return Chunk(table_of(records), rows, problems) if records else None


def _parse_regular(block: bytes) -> pa.Table | None:
    """Lines whose keys and types are all among those of the first few, or else None."""
    try:
        sample = list(map(json.loads, io.BytesIO(block).readlines(_SCHEMA_SAMPLE_BYTES)))
        if not all(isinstance(record, dict) and record for record in sample):
            return None
        # Left to infer types, Arrow would turn a string that looks like a date into a time.
        parsing = pyarrow.json.ParseOptions(
            explicit_schema=table_of(sample).schema, unexpected_field_behavior="error"
        )
        reading = pyarrow.json.ReadOptions(use_threads=False, block_size=len(block) + 1)
        table = pyarrow.json.read_json(pa.BufferReader(block), reading, parsing)
        table.validate(full=True)
    except (ValueError, RecursionError, pa.ArrowException):
        return None
    return table


def _as_record(value: Any) -> dict[str, Any]:
    if isinstance(value, list):
        return {f"column {number}": cell for number, cell in enumerate(value, 1)}
    return value if isinstance(value, dict) else {"text": value}


def _records(text: IO[str]) -> Iterator[tuple[Any, int]]:
    """The items of a list, or the records inside any other value, each with its length."""
    buffer = text.read(CHUNK_BYTES).lstrip()
    in_list = buffer.startswith("[")
    at, count = int(in_list), 0
    while True:
        at = _NEXT_VALUE.search(buffer, at).start()  # type: ignore[union-attr]
        if in_list and buffer.startswith("]", at):
            at, in_list = at + 1, False
            continue
        try:
            value, end = _DECODER.raw_decode(buffer, at)
        except (ValueError, RecursionError) as error:
            # The value may only run on past the buffer.
            rest = buffer[at:]
            if len(rest) > (LONGEST_LINE if in_list else MAX_JSON_CHARACTERS):
                cause = "it is broken or too large. Use JSON Lines"
            elif more := text.read(max(CHUNK_BYTES, len(rest))):
                buffer, at = rest + more, 0
                continue
            elif rest.strip() or in_list:
                cause = getattr(error, "msg", "too deep") if rest.strip() else "it is cut short"
            else:
                return
            raise InputError(
                sentence(
                    "not valid JSON at record %(number)s: %(error)s",
                    number=f"{count + 1:,}",
                    error=cause,
                )
            ) from None
        records = [value] if in_list else _unwrapped(value)
        yield from ((record, (end - at) // len(records)) for record in records)
        at, count = end, count + len(records)


def _unwrapped(value: Any) -> list[Any]:
    """The records in a JSON value, which may be one record itself."""
    if not isinstance(value, dict) or not value:
        return value if isinstance(value, list) else [value]
    if any(
        isinstance(part, str) and rank_of(name, "text") == EXACT for name, part in value.items()
    ):
        return [value]
    # pandas' "split": {"columns": [...], "data": [[...], ...]}
    columns, rows = value.get("columns"), value.get("data")
    if isinstance(columns, list) and _is_list_of(rows, list):
        return [dict(zip(map(str, columns), row, strict=False)) for row in value["data"]]
    parts = list(value.values())
    lists = [part for part in parts if isinstance(part, list)]
    objects = [part for part in parts if isinstance(part, dict)]
    # A wrapper: {"status": "ok", "data": [{...}, ...]}
    if isinstance(columns, list) and _is_list_of(rows, dict):
        return value["data"]
    records = [record for part in lists if part and isinstance(part[0], dict) for record in part]
    longest = max((len(part) for part in parts if isinstance(part, str)), default=0)
    if records and longest <= _LONGEST_WRAPPER_FIELD:
        return records
    # A list for each column: {"text": [...], "label": [...]}
    if len(lists) == len(parts) and len(set(map(len, lists))) == 1:
        return [dict(zip(value, row, strict=True)) for row in zip(*lists, strict=True)]
    # pandas' default: {"text": {"0": ...}, "label": {"0": ...}}
    if len(objects) == len(parts) and all(map(str.isdecimal, objects[0])):
        return [{name: part.get(key) for name, part in value.items()} for key in objects[0]]
    # Records by key, {"a1": {...}, "a2": {...}}, or a wrapper round one object.
    if len(objects) == len(parts):
        return _unwrapped(objects[0]) if len(objects) == 1 else objects
    # The first inner object that holds several records. Failing that, the value is one record.
    return next((inner for inner in map(_unwrapped, objects) if len(inner) > 1), [value])


def _is_list_of(value: Any, kind: type) -> bool:
    return isinstance(value, list) and all(isinstance(item, kind) for item in value)
