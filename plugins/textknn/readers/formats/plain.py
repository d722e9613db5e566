"""Text files: a text on each line, fastText's format, or a table."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal

import pyarrow as pa

from textknn.readers.columns import Columns
from textknn.readers.formats.chunk import Chunk
from textknn.readers.formats.grid import row_batches
from textknn.readers.formats.text_file import TextFile
from textknn.readers.names import is_plainly
from textknn.readers.shapes import Shape, mostly

_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+?),?(?!\S)(?: ,(?= ))?\s?")
Form = Literal["fasttext", "json", "tabs", "delimited", "prose"]


def form_of(lines: Sequence[str], *, may_be_document: bool) -> Form:
    """What a text file's first lines hold."""
    if mostly(["__label__" in line for line in lines]):
        return "fasttext"
    if mostly([line.startswith('{"') for line in lines]):
        return "json"
    # A tab that only indents a paragraph separates nothing.
    if len(lines) > 1 and mostly(["\t" in line.strip() for line in lines]):
        rows = [line.split("\t") for line in lines if "\t" in line.strip()]
        width = Counter(map(len, rows)).most_common(1)[0][0]
        shapes = [Shape.of(rows, column) for column in range(width)]
        # An article can be one table of figures, but then it has no column of sentences.
        has_texts = any(shape.is_unique and shape.has_sentences for shape in shapes)
        is_corpus = has_texts and any(shape.could_be_labels for shape in shapes)
        has_words = any(shape.wording for shape in shapes)
        is_table = has_words and any(shape.is_short for shape in shapes)
        if is_corpus if may_be_document else is_table:
            return "tabs"
    names = re.split("[,;|]", lines[0]) if lines and not may_be_document else []
    has_header = len(names) > 1 and any(is_plainly(name.strip('" '), "text") for name in names)
    return "delimited" if has_header else "prose"


def read_lines(text: TextFile, label: str | None, keep_blank: bool) -> Iterator[Chunk]:
    for numbers, lines in _line_batches(text, keep_blank):
        labels = {"label": pa.repeat(label, len(lines))} if label else {}
        table = pa.table({"text": pa.array(lines, pa.string()), **labels})
        columns = Columns(("text",), "label" if label else None)
        yield Chunk(table, numbers, {}, columns)


def read_fasttext(text: TextFile, keep_blank: bool) -> Iterator[Chunk]:
    for numbers, lines in _line_batches(text, keep_blank):
        texts = pa.array([_FASTTEXT_LABEL.sub("", line) for line in lines], pa.string())
        labels = pa.array(map(_FASTTEXT_LABEL.findall, lines), pa.list_(pa.string()))
        table = pa.table({"label": labels, "text": texts})
        yield Chunk(table, numbers)


def _line_batches(text: TextFile, keep_blank: bool) -> Iterator[tuple[list[int], list[str]]]:
    rows = enumerate(([line.rstrip("\r\n")] for line in text.lines()), 1)
    for batch in row_batches(rows, keep_blank):
        yield [number for number, _ in batch], [line for _, (line,) in batch]
