"""The lake's folders. Each is written once under a new name, and is real once Postgres names it.

Only `vector_files`, whose vectors can be computed again, does without Postgres's names.
Nothing here deletes: `sweeping` is the one module that does.
"""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import numpy as np
import pyarrow as pa

from textknn import filesystem
from textknn.engine.base import BATCH_BYTES, empty, sliced
from textknn.engine.parquet import read_batches, read_having, write_batches
from textknn.errors import InputError
from textknn.filesystem import DamagedFile
from textknn.settings.site import SiteSettings

LAYOUT = "v1"
HASHES = pa.schema([("text_hash", pa.int64())])
File = TypeVar("File")


class LakeDamage(DamagedFile, InputError):
    """The lake lacks, in whole or in part, a file that Postgres names. No retry will help."""

    def __str__(self) -> str:
        return (
            f"The lake is damaged: {self.location} {self.problem.rstrip('.')}. "
            "Restore it from a backup, or run `textknn check --repair`."
        )


@contextmanager
def reading() -> Iterator[None]:
    """Turn the error of a lost or corrupt file or model into LakeDamage. An outage stays one."""
    try:
        yield
    except LakeDamage:
        raise
    except DamagedFile as error:
        raise LakeDamage(error.location, error.problem) from error
    except InputError as error:
        # Imported late, because commands that only query Postgres have no use for the kernels.
        from textknn.knn.saved import DamagedModel

        if isinstance(error, DamagedModel):
            raise LakeDamage(str(error.location), error.problem) from error
        raise


def location(path: str) -> str:
    return f"{SiteSettings.load().lake.rstrip('/')}/{LAYOUT}/{path}".rstrip("/")


def new_name(prefix: str) -> str:
    return f"{prefix}-{uuid.uuid4().hex}"


def write_table(folder: str, table: pa.Table, row_group_bytes: int = BATCH_BYTES) -> None:
    write_batches(sliced([table], row_group_bytes), table.schema, folder)


def batches(folder: str, schema: pa.Schema) -> Iterator[pa.Table]:
    with reading():
        yield from read_batches([folder], schema)


def read_table(folder: str, schema: pa.Schema) -> pa.Table:
    return pa.concat_tables([empty(schema), *batches(folder, schema)]).combine_chunks()


def rows_of_texts(folder: str, schema: pa.Schema, hashes: Sequence[int] | np.ndarray) -> pa.Table:
    """The rows of some texts. In a folder that is sorted by hash, little else is read."""
    with reading():
        found = read_having(folder, schema, "text_hash", np.sort(np.array(hashes, np.int64)))
        return pa.concat_tables([empty(schema), *found]).combine_chunks()


def check_rows(folder: str, expected: int, found: int | None = None) -> None:
    """Raise LakeDamage unless a folder has as many rows as Postgres says.

    `found` is how many were read from it. Without that, its column of hashes is read.
    """
    if found is None:
        found = sum(batch.num_rows for batch in batches(folder, HASHES))
    if found != expected:
        raise LakeDamage(folder, f"has {found:,} rows, and should have {expected:,}")


def size(folder: str) -> int:
    """The bytes in a folder's files."""
    try:
        return sum(file.size for file in filesystem.list_entries(folder))
    except FileNotFoundError:
        raise LakeDamage(folder, "is missing") from None


def groups_to_merge(sizes: dict[File, int], small_bytes: int, most_small: int) -> list[list[File]]:
    """The small files, in groups of about twice `small_bytes`, once there are `most_small`."""
    small = [file for file, size in sizes.items() if size < small_bytes]
    if len(small) < most_small:
        return []
    groups = np.cumsum([sizes[file] for file in small]) // (2 * small_bytes)
    return [[small[at] for at in np.flatnonzero(groups == group)] for group in np.unique(groups)]
