"""Parquet, with each column's own type."""

from collections.abc import Iterable
from typing import BinaryIO

import pyarrow as pa

from textknn.readers.cells import as_text
from textknn.writers.uniform import uniform


def write_parquet(file: BinaryIO, batches: Iterable[pa.Table]) -> None:
    import pyarrow.parquet as pq

    with (
        uniform(map(_storable, batches)) as (schema, conformed),
        pq.ParquetWriter(file, schema) as writer,
    ):
        for batch in conformed:
            writer.write_table(batch)


def _storable(batch: pa.Table) -> pa.Table:
    """Parquet has no type for JSON's {}."""
    for at, field in enumerate(batch.schema):
        if "struct<>" in str(field.type):
            batch = batch.set_column(at, field.name, as_text(batch.column(at)))
    return batch
