"""The day that a cell or a path names."""

import datetime
import functools
import re
import unicodedata
from collections.abc import Iterable
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.compute as pc

from textknn.readers.cells import as_name
from textknn.settings.reading import DateOrder
from textknn.text.utf8 import one_array

_YEAR = r"((?:19|20)\d\d)"
_YEAR_FIRST = re.compile(_YEAR + r" ?[-/._年] ?(\d\d?) ?[-/._月] ?(\d\d?)(?!\d)")
_COMPACT = re.compile(_YEAR + r"(\d\d)(\d\d)(?:\d{4}|\d{6})?(?!\d)")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)(?![\d.])")
_WITH_OFFSET = re.compile(r"\d{4}-\d\d-\d\d[T ][\d:.]+(?:Z|[-+]\d\d:?\d\d)")
_MONTH_NAME = re.compile(r"(?i)(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)")
_SERIAL = re.compile(r"[2-6]\d{4}(?:\.\d+)?")
_EPOCH = re.compile(r"(1\d{9})(?:\d{3}|\.\d+)?")
_IN_PATH = re.compile(r"(?<!\d)" + _YEAR + r"([-/._]|年|)(\d\d?)(?:\2|月)(\d\d?)(?!\d)")


def day_of(
    text: str, order: DateOrder | None = None, zone: str | None = None
) -> datetime.date | None:
    """None if this is no date, or if it could be two. An instant takes its day in `zone`."""
    text = unicodedata.normalize("NFKC", text).strip()
    try:
        if zone and _WITH_OFFSET.fullmatch(text):
            return datetime.datetime.fromisoformat(text).astimezone(ZoneInfo(zone)).date()
        if match := _YEAR_FIRST.match(text) or _COMPACT.match(text):
            return datetime.date(*map(int, match.groups()))
        if match := _YEAR_LAST.match(text):
            first, second, year = map(int, match.groups())
            order = order or _order_of(first, second)
            day, month = (first, second) if order == "day-first" else (second, first)
            year += 2000 * (year < 100)
            return datetime.date(year, month, day) if order or day == month else None
        if _SERIAL.fullmatch(text):
            return datetime.date(1899, 12, 30) + datetime.timedelta(int(float(text)))
        if match := _EPOCH.fullmatch(text):
            return datetime.datetime.fromtimestamp(int(match[1]), ZoneInfo(zone or "UTC")).date()
        return _spelled_out(text) if len(text) < 50 and _MONTH_NAME.search(text) else None
    except (ValueError, OverflowError):
        return None


def is_written_date(text: str) -> bool:
    """Whether this can only be a date, as opposed to a number that might stand for one."""
    return len(text) < 40 and bool(_YEAR_FIRST.match(text) or _YEAR_LAST.match(text))


def order_shown(texts: Iterable[str]) -> DateOrder | None:
    """The order of day and month, if the values that show one all show the same."""
    matches = filter(None, map(_YEAR_LAST.match, texts))
    orders = {_order_of(int(match[1]), int(match[2])) for match in matches} - {None}
    return orders.pop() if len(orders) == 1 else None


def is_ambiguous(text: str) -> bool:
    return day_of(text) is None and day_of(text, "day-first") is not None


def days_of(
    column: pa.ChunkedArray, order: DateOrder | None, zone: str | None
) -> tuple[pa.Array, list[str]]:
    """Each cell's day, and the values that gave none."""
    if pa.types.is_timestamp(column.type) and column.type.tz and zone:
        column = column.cast(pa.timestamp(column.type.unit, zone))
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        return one_array(column.cast(pa.date32())), []
    # Without their local times of day, a million values are a few hundred.
    local_time = r"(\d|日)[T ]+\d\d?:\d\d(:\d\d(\.\d+)?)?$"
    encoded = pc.replace_substring_regex(as_name(column), local_time, r"\1").dictionary_encode()
    texts = encoded.dictionary.to_pylist()
    order = order or order_shown(texts)
    days = [day_of(text, order, zone) for text in texts]
    unread = [text for text, day in zip(texts, days, strict=True) if day is None]
    return pa.array(days, pa.date32()).take(encoded.indices), unread


@functools.lru_cache(maxsize=4096)
def day_in_path(path: str) -> datetime.date | None:
    """The last date in a path, such as 2026-03-02/, dt=20260302/ or 2026/03/02/."""
    for year, separator, month, day in reversed(_IN_PATH.findall(path)):
        if (separator or len(month + day) == 4) and (found := day_of(f"{year}-{month}-{day}")):
            return found
    return None


def _order_of(first: int, second: int) -> DateOrder | None:
    return "day-first" if first > 12 else "month-first" if second > 12 else None


def _spelled_out(text: str) -> datetime.date | None:
    from dateutil.parser import parse

    # What the text leaves out comes from the default, so two defaults expose a partial date.
    defaults = datetime.datetime(2000, 1, 1), datetime.datetime(2004, 3, 3)
    one, other = (parse(text, default=default, ignoretz=True).date() for default in defaults)
    return one if one == other else None
