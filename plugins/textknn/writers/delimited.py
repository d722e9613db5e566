"""CSV and TSV that Excel opens as Chinese, and in which no text is a formula."""

import csv
import io
from collections.abc import Iterable
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from textknn.readers.cells import FORMULA_START, as_text
from textknn.writers.uniform import flat, uniform


def write_csv(file: BinaryIO, batches: Iterable[pa.Table], separator: str = ",") -> None:
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter=separator)
    with uniform(batches) as (schema, conformed):
        header = io.StringIO()
        names = _guarded(pa.array(schema.names, pa.string())).to_pylist()
        csv.writer(header, delimiter=separator).writerow(names)
        file.write(header.getvalue().removesuffix("\r\n").encode("utf-8-sig") + b"\n")
        for batch in conformed:
            columns = [_cells(column) for column in flat(batch).columns]
            pyarrow.csv.write_csv(pa.table(columns, names=schema.names), file, options)


def _cells(column: pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    is_number = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
    return column if is_number else _guarded(as_text(column))


def _guarded(texts: pa.StringArray) -> pa.StringArray:
    """With an apostrophe before anything that a spreadsheet would run. -1 is only a number."""
    risky = pc.match_substring_regex(texts, f"^(?:{FORMULA_START})")
    if not pc.any(risky).as_py():
        return texts
    risky = pc.and_not(risky, pc.match_substring_regex(texts, r"^[-+]?\d+(\.\d+)?$"))
    return pc.if_else(risky, pc.binary_join_element_wise("'", texts, ""), texts)
