"""The tables that reading gives."""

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


def with_labels(table: pa.Table, labels: pa.Array | pa.ChunkedArray) -> pa.Table:
    return table.set_column(table.column_names.index("label"), "label", labels)


def with_problems(records: pa.Table, problems: pa.Array) -> pa.Table:
    """With the rows that have a problem set aside for it, unless they had one already."""
    changed = {"problem": pc.coalesce(records["problem"], problems)}
    for name in ("text", "text_hash"):
        changed[name] = pc.if_else(problems.is_valid(), None, records[name])
    return pa.table({name: changed.get(name, records[name]) for name in records.column_names})
