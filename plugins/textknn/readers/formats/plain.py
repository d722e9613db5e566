"""Text files: a text on each line, fastText's format, or a table with tabs."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import IO, Literal

import numpy as np
import pyarrow as pa

from textknn.readers.columns import Columns
from textknn.readers.formats.chunk import CHUNK_BYTES, CHUNK_ROWS, Chunk
from textknn.readers.formats.decoding import lines_of, text_of
from textknn.readers.names import rank_of
from textknn.readers.shapes import Shape

_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+?),?(?!\S)(?: ,(?= ))?\s?")
Form = Literal["fasttext", "json", "tabs", "delimited", "prose"]


def form_of(lines: Sequence[str], *, may_be_document: bool) -> Form:
    """What a text file's first lines hold."""

    def mostly(count: int) -> bool:
        return count > 0.8 * len(lines)

    if mostly(sum("__label__" in line for line in lines)):
        return "fasttext"
    if mostly(sum(line.startswith('{"') for line in lines)):
        return "json"
    # A tab that only indents a paragraph separates nothing.
    tabbed = [line.split("\t") for line in lines if "\t" in line.strip()]
    if len(lines) > 1 and mostly(len(tabbed)):
        width = Counter(map(len, tabbed)).most_common(1)[0][0]
        shapes = [Shape(row[at] for row in tabbed if at < len(row)) for at in range(width)]
        is_table = any(shape.is_short for shape in shapes) and any(
            shape.wording for shape in shapes
        )
        # An article can be one table of figures, but then it has no column of sentences.
        is_corpus = any(shape.could_be_labels for shape in shapes) and any(
            shape.is_unique and shape.wording >= 10 for shape in shapes
        )
        if is_corpus if may_be_document else is_table:
            return "tabs"
    names = [name.strip('" ') for name in re.split("[,;|]", lines[0][:2000])] if lines else []
    has_header = len(names) > 1 and any(rank_of(name, "text") in (0, 1) for name in names)
    if has_header and not may_be_document:
        return "delimited"
    return "prose"


def read_lines(
    file: IO[bytes], codec: str, label: str | None, *, keep_blank: bool
) -> Iterator[Chunk]:
    for rows, lines in _line_groups(file, codec, keep_blank):
        table = pa.table({"text": pa.array(lines, pa.string())})
        described = "a text on each line"
        if label:
            table = table.append_column("label", pa.repeat(label, len(lines)))
            described += ", labelled by the file's name"
        columns = Columns(("text",), "label" if label else None)
        yield Chunk(table, rows, {}, columns, f"{described} (see --text-files)")


def read_fasttext(file: IO[bytes], codec: str, *, keep_blank: bool) -> Iterator[Chunk]:
    for rows, lines in _line_groups(file, codec, keep_blank):
        texts = pa.array([_FASTTEXT_LABEL.sub("", line) for line in lines], pa.string())
        labels = pa.array(map(_FASTTEXT_LABEL.findall, lines), pa.list_(pa.string()))
        table = pa.table({"label": labels, "text": texts})
        yield Chunk(table, rows, {}, Columns(("text",), "label"), "fastText's format")


def _line_groups(
    file: IO[bytes], codec: str, keep_blank: bool
) -> Iterator[tuple[np.ndarray, list[str]]]:
    """Lines with their numbers. Blank lines after the last text are never kept."""
    rows: list[int] = []
    lines: list[str] = []
    size = last = 0
    with text_of(file, codec) as text:
        for row, line in enumerate(lines_of(text), 1):
            if line.isspace():
                continue
            if keep_blank and row > last + 1:
                rows += range(last + 1, row)
                lines += [""] * (row - last - 1)
            rows.append(row)
            lines.append(line.rstrip("\n"))
            size, last = size + 3 * len(line), row
            if size > CHUNK_BYTES or len(lines) >= CHUNK_ROWS:
                yield np.array(rows, np.int64), lines
                rows, lines, size = [], [], 0
    if lines:
        yield np.array(rows, np.int64), lines
