"""Files that are one document each, gathered into chunks."""

import datetime
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from textknn.readers.columns import Columns
from textknn.readers.formats.chunk import CHUNK_BYTES, CHUNK_ROWS, Chunk

_SCHEMA = pa.schema(
    [("id", pa.string()), ("text", pa.string()), ("label", pa.string()), ("date", pa.date32())]
)


class Document(NamedTuple):
    file: str
    text: str
    label: str | None
    date: datetime.date | None
    problem: str | None = None


def gathered(items: Iterator[Chunk | Document]) -> Iterator[Chunk]:
    """The same rows in the same order, with each run of documents as chunks."""
    held: list[Document] = []
    size = 0
    for item in items:
        if isinstance(item, Document):
            held.append(item)
            size += 3 * len(item.text)
        if held and (isinstance(item, Chunk) or size > CHUNK_BYTES or len(held) == CHUNK_ROWS):
            yield _chunk(held)
            held, size = [], 0
        if isinstance(item, Chunk):
            yield item
    if held:
        yield _chunk(held)


def _chunk(documents: list[Document]) -> Chunk:
    *columns, problems = map(list, zip(*documents, strict=True))
    return Chunk(
        pa.table(columns, schema=_SCHEMA),
        np.ones(len(documents), np.int64),
        {at: problem for at, problem in enumerate(problems) if problem},
        Columns(("text",), "label", "id", "date"),
        "a document in each file, labelled by its folder if it is in one",
        file="Files",
        are_documents=True,
    )
