"""The tables that reading gives."""

import pyarrow as pa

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
