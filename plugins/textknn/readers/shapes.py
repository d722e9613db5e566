"""What a column's values look like, for when its name says nothing."""

import re
from collections.abc import Iterable

from textknn.readers.dates import is_written_date

_NUMBER = re.compile(r"[-+]?\d[\d,]*(\.\d+)?([eE][-+]?\d+)?")
_CHINESE = re.compile(r"[\u3400-\u9fff]")
_CODE = re.compile(r"[!-~]+")
LONGEST_LABEL = 40


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


class Shape:
    """A sample of one column."""

    def __init__(self, cells: Iterable[str | None]) -> None:
        self.values = [value for cell in cells if cell and (value := cell[:2000].strip())]
        self.distinct = len(set(self.values))

    def _mostly(self, matching: Iterable[object]) -> bool:
        return sum(map(bool, matching)) > 0.8 * len(self.values)

    @property
    def is_numeric(self) -> bool:
        return self._mostly(map(is_number, self.values))

    @property
    def is_dates(self) -> bool:
        return self._mostly(map(is_written_date, self.values))

    @property
    def is_unique(self) -> bool:
        return bool(self.values) and self.distinct > 0.9 * len(self.values)

    @property
    def wording(self) -> float:
        """The mean length of the values, counting nothing for numbers, dates, codes and URLs."""
        if not self.values or self.is_dates:
            return 0
        worded = (value for value in self.values if not _CODE.fullmatch(value))
        lengths = (len(value) if _CHINESE.search(value) else len(value) / 3 for value in worded)
        return sum(lengths) / len(self.values)

    @property
    def is_short(self) -> bool:
        return self._mostly(len(value) <= LONGEST_LABEL for value in self.values)

    @property
    def could_be_labels(self) -> bool:
        """Short values that repeat. An export sorted by class shows only one at first."""
        return self.is_short and self.distinct <= 0.7 * len(self.values) and not self.is_dates
