"""CSV and TSV that Excel opens as Chinese, and in which no text is a formula."""

import codecs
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
        file.write(codecs.BOM_UTF8)
        names = _guarded(pa.array(schema.names, pa.string())).to_pylist()
        file.write(f"{separator.join(_quoted(name, separator) for name in names)}\n".encode())
        for batch in conformed:
            columns = [_cells(column) for column in flat(batch).columns]
            pyarrow.csv.write_csv(pa.table(columns, names=schema.names), file, options)


def write_tsv(file: BinaryIO, batches: Iterable[pa.Table]) -> None:
    write_csv(file, batches, "\t")


def _quoted(name: str, separator: str) -> str:
    needs_quotes = any(mark in name for mark in (separator, '"', "\n", "\r"))
    return '"' + name.replace('"', '""') + '"' if needs_quotes else name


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
