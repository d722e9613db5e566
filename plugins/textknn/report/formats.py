"""How numbers, days and times are written, in the current language and time zone."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, date, datetime, tzinfo

from babel.dates import format_skeleton
from markupsafe import Markup, escape

from textknn.languages import LANGUAGES, current

MISSING = "–"

_zone: ContextVar[tzinfo] = ContextVar("zone", default=UTC)


@contextmanager
def in_zone(zone: tzinfo) -> Iterator[None]:
    """Write each `moment` in a time zone, in this thread or task."""
    before = _zone.set(zone)
    try:
        yield
    finally:
        _zone.reset(before)


def percent(share: float | None, digits: int = 1) -> str:
    return MISSING if share is None else f"{share:.{digits}%}"


def number(value: float | None, digits: int = 0) -> str:
    return MISSING if value is None else f"{value:,.{digits}f}"


def short_day(day: date) -> str:
    """A day without its year, as in "Mar 4" and "3月4日"."""
    return format_skeleton("MMMd", day, locale=LANGUAGES[current()])


def moment(time: datetime | None) -> str:
    """A time in the current zone, which its tooltip names."""
    if time is None:
        return MISSING
    zone = _zone.get()
    local = time.astimezone(zone)
    return Markup('<time datetime="{}" title="{}">{}</time>').format(
        local.isoformat(timespec="seconds"), zone, f"{local:%Y-%m-%d %H:%M}"
    )


def marked(text: str, words: Iterable[str]) -> Markup:
    """The text, escaped, with each of the words highlighted."""
    longest_first = sorted(filter(None, words), key=len, reverse=True)
    if not longest_first:
        return escape(text)
    parts = re.split(f"({'|'.join(map(re.escape, longest_first))})", text, flags=re.IGNORECASE)
    return Markup().join(
        Markup("<mark>{}</mark>").format(part) if place % 2 else part
        for place, part in enumerate(parts)
    )
