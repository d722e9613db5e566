"""What a column's values look like, for when its name says nothing."""

import re
from collections.abc import Iterable, Sequence
from statistics import fmean

import numpy as np
import pyarrow as pa

from textknn.readers.cells import CHOICES, JSON_OBJECT, as_text
from textknn.readers.dates import is_written_date
from textknn.text.chinese import CHINESE

_NUMBER = re.compile(r"[-+]?\d[\d,]*(\.\d+)?([eE][-+]?\d+)?")
# An id, a number or a URL.
_CODE = re.compile(r"[!-~]+")
SAMPLE_ROWS, SAMPLE_CHARACTERS = 300, 2000
LONGEST_LABEL = 40
SHORTEST_SENTENCE = 8
LETTERS_PER_CHARACTER = 3
# Shares of a column's values.
MOST, NEARLY_ALL, DISTINCT_LABELS = 0.8, 0.9, 0.7


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def mostly(findings: Sequence[bool]) -> bool:
    return sum(findings) > MOST * len(findings)


class Shape:
    """A sample of one column."""

    def __init__(self, cells: Iterable[str | None]) -> None:
        trimmed = (cell[:SAMPLE_CHARACTERS].strip() for cell in cells if cell)
        self.values = values = list(filter(None, trimmed))
        self.is_numeric = mostly(list(map(is_number, values)))
        self.is_dates = mostly(list(map(is_written_date, values)))
        self.is_objects = mostly(list(map(_is_object, values)))
        self.is_short = mostly([len(value) <= LONGEST_LABEL for value in values])
        self.is_unique = len(set(values)) > NEARLY_ALL * len(values)
        repeats = len(set(values)) <= DISTINCT_LABELS * len(values)
        self.could_be_labels = self.is_short and repeats and not self.is_dates
        # The mean length of the values, counting nothing for numbers, dates, codes and URLs.
        self.wording = fmean(map(_wording, values)) if values and not self.is_dates else 0
        self.has_sentences = self.wording >= SHORTEST_SENTENCE

    @classmethod
    def of(cls, rows: Iterable[Sequence[str]], column: int) -> "Shape":
        return cls(row[column] for row in rows if column < len(row))


# A table's columns by name, in order.
Shapes = dict[str, Shape]


def shapes_of(table: pa.Table) -> Shapes:
    """From rows spread over the table, as an export sorted by class shows only one at first."""
    rows = np.linspace(0, table.num_rows - 1, min(table.num_rows, SAMPLE_ROWS)).astype(int)
    sample = table.take(rows)
    return {name: Shape(as_text(sample[name]).to_pylist()) for name in table.column_names}


def _is_object(value: str) -> bool:
    return bool(JSON_OBJECT.match(value)) and not CHOICES.fullmatch(value)


def _wording(value: str) -> float:
    """A value's length in Chinese characters or their worth in letters. A code has none."""
    if _CODE.fullmatch(value):
        return 0
    return len(value) if re.search(CHINESE, value) else len(value) / LETTERS_PER_CHARACTER
