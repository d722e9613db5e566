"""The day that a cell or a path names."""

import datetime
import functools
import re
import unicodedata
from contextlib import suppress
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.compute as pc

from textknn.readers.cells import as_name
from textknn.settings.reading import DateOrder
from textknn.text.utf8 import one_array

_YEAR = r"((?:19|20)\d\d)"
_YEAR_FIRST = re.compile(_YEAR + r" ?[-/._年] ?(\d\d?) ?[-/._月] ?(\d\d?)(?!\d)")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)(?![\d.])")
_IN_PATH = re.compile(r"(?<!\d)" + _YEAR + r"([-/._]|年|)(\d\d?)(?:\2|月)(\d\d?)(?!\d)")
_LONGEST_DATE = 50
_SPREADSHEET_DAY_ZERO = datetime.date(1899, 12, 30)
_SPREADSHEET_DAYS = range(20_000, 70_000)  # From 1954 to 2091.


def day_of(
    text: str, order: DateOrder | None = None, zone: str | None = None
) -> datetime.date | None:
    """None if this is no date, or if it could be two. An instant takes its day in `zone`."""
    text = unicodedata.normalize("NFKC", text).strip()
    with suppress(ValueError, OverflowError):
        if text.replace(".", "", 1).isdecimal():
            return _day_of_number(int(float(text)), zone)
        with suppress(ValueError):
            moment = datetime.datetime.fromisoformat(text)
            return (moment.astimezone(ZoneInfo(zone)) if zone and moment.tzinfo else moment).date()
        if match := _YEAR_FIRST.match(text):
            return datetime.date(*map(int, match.groups()))
        if match := _YEAR_LAST.match(text):
            first, second, year = map(int, match.groups())
            order = order or _order_of(first, second)
            day, month = (first, second) if order == "day-first" else (second, first)
            year = year + 2000 if year < 100 else year
            return datetime.date(year, month, day) if order or day == month else None
        return _spelled_out(text)
    return None


def is_written_date(text: str) -> bool:
    """Whether this can only be a date, as opposed to a number that might stand for one."""
    return len(text) < _LONGEST_DATE and bool(_YEAR_FIRST.match(text) or _YEAR_LAST.match(text))


def is_ambiguous(text: str) -> bool:
    """Whether a date could be day first or month first, as 01/02/2026 could."""
    return day_of(text) is None and day_of(text, "day-first") is not None


def days_of(
    column: pa.ChunkedArray, order: DateOrder | None, zone: str | None, earlier: DateOrder | None
) -> tuple[pa.Array, list[str]]:
    """Each cell's day, and the values that gave none.

    `earlier` is the order of the table's first rows. It serves if none is given or shown here.
    """
    if pa.types.is_timestamp(column.type) and column.type.tz and zone:
        column = column.cast(pa.timestamp(column.type.unit, zone))
    if _holds_days(column):
        return one_array(column.cast(pa.date32())), []
    encoded = _without_local_times(column)
    texts = encoded.dictionary.to_pylist()
    order = order or _order_in(texts, earlier)
    days = [day_of(text, order, zone) for text in texts]
    unread = [text for text, day in zip(texts, days, strict=True) if day is None]
    return pa.array(days, pa.date32()).take(encoded.indices), unread


def order_shown(column: pa.ChunkedArray) -> DateOrder | None:
    """Whether day or month comes first, if dates such as 13/02/2026 tell."""
    if _holds_days(column):
        return None
    return _order_in(_without_local_times(column).dictionary.to_pylist(), None)


def _holds_days(column: pa.ChunkedArray) -> bool:
    return pa.types.is_timestamp(column.type) or pa.types.is_date(column.type)


def _without_local_times(column: pa.ChunkedArray) -> pa.DictionaryArray:
    """Without their local times of day, a million values are a few hundred."""
    local_time = r"(\d|日)[T ]+\d\d?:\d\d(:\d\d(\.\d+)?)?$"
    return pc.replace_substring_regex(as_name(column), local_time, r"\1").dictionary_encode()


def _order_in(texts: list[str], otherwise: DateOrder | None) -> DateOrder | None:
    """None if the texts show both orders, and `otherwise` if they show neither."""
    matches = filter(None, map(_YEAR_LAST.match, texts))
    shown = {_order_of(int(match[1]), int(match[2])) for match in matches} - {None}
    if not shown:
        return otherwise
    return shown.pop() if len(shown) == 1 else None


@functools.lru_cache(maxsize=4096)
def day_in_path(path: str) -> datetime.date | None:
    """The last date in a path, such as 2026-03-02/, dt=20260302/ or 2026/03/02/."""
    for year, separator, month, day in reversed(_IN_PATH.findall(path)):
        if (separator or len(month + day) == 4) and (found := day_of(f"{year}-{month}-{day}")):
            return found
    return None


def _order_of(first: int, second: int) -> DateOrder | None:
    return "day-first" if first > 12 else "month-first" if second > 12 else None


def _day_of_number(number: int, zone: str | None) -> datetime.date | None:
    """A spreadsheet's count of days, a Unix time, or 20260302 with or without a time."""
    digits = str(number)
    if number in _SPREADSHEET_DAYS:
        return _SPREADSHEET_DAY_ZERO + datetime.timedelta(number)
    if len(digits) in (10, 13) and digits.startswith("1"):
        return datetime.datetime.fromtimestamp(int(digits[:10]), ZoneInfo(zone or "UTC")).date()
    is_compact = len(digits) in (8, 12, 14) and digits.startswith(("19", "20"))
    return datetime.date.fromisoformat(digits[:8]) if is_compact else None


def _spelled_out(text: str) -> datetime.date | None:
    """A date with the month's name, such as 2 Mar 2026."""
    if len(text) > _LONGEST_DATE or not re.search("[A-Za-z]{3}", text):
        return None
    from dateutil.parser import parse

    # What the text leaves out comes from the default, so two defaults expose a partial date.
    defaults = datetime.datetime(2000, 1, 1), datetime.datetime(2004, 3, 3)
    one, other = (parse(text, default=default, ignoretz=True).date() for default in defaults)
    return one if one == other else None
