"""Parquet files, whole or a span at a time."""

import os
from collections.abc import Iterator
from typing import IO

import pyarrow as pa

from textknn.readers.archives import damage_named
from textknn.readers.cells import as_text, is_text
from textknn.readers.formats.chunk import Chunk
from textknn.readers.formats.frames import chunks_of, rows_per_chunk
from textknn.readers.formats.spans import Span

MOST_BATCH_ROWS = 8192
# Small row groups are read together, in runs of at least this many batches.
BATCHES_PER_RUN = 8


def read_parquet(file: IO[bytes], span: Span) -> Iterator[Chunk]:
    """A row's offset is where it would be if all the file's rows had one size."""
    import pyarrow.parquet as pq

    with damage_named(pa.ArrowException):
        file_bytes = file.seek(0, os.SEEK_END)
        parquet = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        groups = list(map(parquet.metadata.row_group, range(parquet.num_row_groups)))
        sizes = [group.num_rows for group in groups]
        total = sum(sizes)
        # Sizes are after dictionary encoding, so repeated texts may be far larger than they say.
        unpacked_bytes = sum(group.total_byte_size for group in groups)
        batch_rows = min(rows_per_chunk(total, unpacked_bytes), MOST_BATCH_ROWS)
        first, stop = (-(-offset * total // file_bytes) for offset in (span.start, span.stop))
        for numbers, rows in _runs(sizes, BATCHES_PER_RUN * batch_rows):
            if rows.stop <= first or rows.start >= stop:
                continue
            # A row group can be entered only at its start.
            before = rows.start
            for batch in parquet.iter_batches(batch_rows, row_groups=numbers):
                if before >= first:
                    yield from chunks_of([_decoded(batch)], before)
                before += batch.num_rows
                if before >= stop:
                    return


def _decoded(batch: pa.RecordBatch) -> pa.Table:
    """Nothing checks a Parquet file's strings. Bytes that are not UTF-8 become U+FFFD."""
    columns = batch.columns
    for at, column in enumerate(columns):
        plain = column.dictionary if pa.types.is_dictionary(column.type) else column
        if is_text(plain.type):
            try:
                plain.validate(full=True)
            except pa.ArrowInvalid:
                columns[at] = as_text(column.cast(pa.large_binary()))
    return pa.table(columns, names=batch.schema.names)


def _runs(sizes: list[int], least_rows: int) -> Iterator[tuple[list[int], range]]:
    """The numbers of the row groups in each run, with the rows that they hold."""
    numbers: list[int] = []
    start = stop = 0
    for number, size in enumerate(sizes):
        numbers.append(number)
        stop += size
        if stop - start >= least_rows or number == len(sizes) - 1:
            yield numbers, range(start, stop)
            numbers, start = [], stop
