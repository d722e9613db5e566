"""Tables and predictions to a file, in the format of its extension, whole or not at all."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from textknn.atomic import atomic_file
from textknn.errors import InputError
from textknn.filesystem import is_remote
from textknn.writers import delimited, json_text, parquet, workbook
from textknn.writers.predictions import output_rows

_WRITERS: dict[str, Callable[[BinaryIO, Iterable[pa.Table]], None]] = {
    ".jsonl": json_text.write_json_lines,
    ".ndjson": json_text.write_json_lines,
    ".json": json_text.write_json_list,
    ".csv": delimited.write_csv,
    ".tsv": partial(delimited.write_csv, separator="\t"),
    ".xlsx": workbook.write_workbook,
    ".parquet": parquet.write_parquet,
}


def check_output(path: str | Path) -> None:
    """Refuse a path that can't be written, so that a caller can do so before the work."""
    if Path(path).suffix.lower() not in _WRITERS:
        raise InputError(f"{path}: the name must end in one of {', '.join(_WRITERS)}")
    if not is_remote(path) and Path(path).is_dir():
        raise InputError(f"{path} is a folder")


def write_table(path: str | Path, batches: Iterable[pa.Table]) -> int:
    """Write batches, whose columns may differ, and return the number of rows."""
    check_output(path)
    rows = 0

    def counted() -> Iterable[pa.Table]:
        nonlocal rows
        for batch in batches:
            rows += batch.num_rows
            yield batch

    with atomic_file(path) as file:
        _WRITERS[Path(path).suffix.lower()](file, counted())
    return rows


def write_predictions(path: str | Path, pairs: Iterable[tuple[pa.Table, pa.Table]]) -> int:
    """A row for each record, from batches of records beside the answers to the same rows."""
    return write_table(path, (output_rows(records, answers) for records, answers in pairs))
