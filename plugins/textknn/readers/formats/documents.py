"""Files that are one text each, gathered into chunks."""

import itertools
import os
import posixpath
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import IO, Any

import pyarrow as pa

from textknn.readers.columns import Columns
from textknn.readers.dates import day_in_path
from textknn.readers.formats.chunk import Chunk, batched
from textknn.readers.layout import PAGES, is_plain_text, suffix_of
from textknn.readers.limits import MAX_DOCUMENT_BYTES, TOO_LONG
from textknn.readers.recipe import TextForm
from textknn.text.encoding import decode
from textknn.text.markup import page_text


@dataclass
class Document:
    file: str
    text: str = ""
    problem: str | None = None
    label: str | None = None
    source_file: str = ""
    # None for a file that gives no text, and so says nothing about its source's form.
    text_form: TextForm | None = None


def read_document(stream: IO[bytes], path: str, encoding: str | None) -> Document:
    suffix = suffix_of(path)
    if suffix not in PAGES and not is_plain_text(path):
        return Document(path, problem=f"{suffix} files are not read")
    if stream.seek(0, os.SEEK_END) > MAX_DOCUMENT_BYTES:
        return Document(path, problem=TOO_LONG)
    stream.seek(0)
    text = decode(stream.read(), encoding)
    return Document(path, page_text(text) if suffix in PAGES else text.replace("\r\n", "\n"))


def gathered(items: Iterable[Any]) -> Iterator[Chunk]:
    """Chunks and documents in the same order, with each run of documents as chunks."""
    for kind, run in itertools.groupby(items, type):
        if kind is Document:
            yield from map(chunk_of, batched(run, lambda document: len(document.text)))
        else:
            yield from run


def chunk_of(documents: list[Document]) -> Chunk:
    rows = [
        {
            "id": document.file,
            "text": document.text,
            "label": document.label,
            "date": day_in_path(posixpath.dirname(document.file)),
            "source_file": document.source_file,
        }
        for document in documents
    ]
    problems = {at: document.problem for at, document in enumerate(documents) if document.problem}
    columns = Columns(("text",), "label", "id", "date")
    table, numbers = pa.Table.from_pylist(rows), [1] * len(rows)
    return Chunk(table, numbers, problems, columns, are_documents=True, may_be_misread=True)
