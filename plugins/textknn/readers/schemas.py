"""The tables that reading gives."""

import json
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

# One row for each row or document of the input. A row with a problem has no text and no hash.
RECORDS = pa.schema(
    [
        ("id", pa.string()),
        ("text", pa.string()),
        ("label", pa.string()),
        ("date", pa.date32()),
        ("file", pa.string()),
        ("row", pa.int64()),
        ("problem", pa.string()),
        ("text_hash", pa.int64()),
    ]
)

# The input's own columns follow those of RECORDS under this prefix, so that no name collides.
OWN_COLUMN = "own:"

# Each distinct text once.
TEXTS = pa.schema(
    [("text_hash", pa.int64()), ("id", pa.string()), ("text", pa.string()), ("label", pa.string())]
)

# What is kept of a batch whose texts stay with the workers.
BODY_COLUMNS = ["text_hash", "text"]
_KEPT = b"kept"


class Kept(NamedTuple):
    """Where a batch's texts are: in the rows from `first` on, of the table kept under `name`."""

    name: str
    first: int
    size: int


def with_texts_kept(records: pa.Table, kept: Kept) -> pa.Table:
    """With no texts, but a note of where they are."""
    records = _with_column(records, "text", pa.nulls(records.num_rows, pa.string()))
    return records.replace_schema_metadata({_KEPT: json.dumps(kept)})


def kept_texts(records: pa.Table) -> Kept | None:
    """Where a batch's texts are, or None if it has them itself."""
    note = (records.schema.metadata or {}).get(_KEPT)
    return Kept(*json.loads(note)) if note else None


def _with_column(table: pa.Table, name: str, values: pa.Array | pa.ChunkedArray) -> pa.Table:
    return table.set_column(table.column_names.index(name), name, values)


def with_labels(table: pa.Table, labels: pa.Array | pa.ChunkedArray) -> pa.Table:
    return _with_column(table, "label", labels)


def with_problems(records: pa.Table, problems: pa.Array) -> pa.Table:
    """With the rows that have a problem set aside for it, unless they had one already."""
    for name in BODY_COLUMNS:
        records = _with_column(records, name, pc.if_else(problems.is_valid(), None, records[name]))
    return _with_column(records, "problem", pc.coalesce(records["problem"], problems))
