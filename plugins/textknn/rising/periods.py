"""The period in which words may rise, and the time before it, with which it is compared."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta

from textknn.errors import InputError
from textknn.languages import sentence

WEEK, MONTH = 7, 30
# With fewer texts than this in the last week, the period is a month, unless its length is given.
BUSY_WEEK_TEXTS = 500
# The latest part of the time before is this many periods long.
LATEST_PERIODS = 8
# A word's counts by day start this many periods before the period.
SHOWN_PERIODS = 3


class NothingToCompare(InputError):
    """The texts' dates give no period, or no time before it."""


@dataclass(frozen=True)
class Period:
    """The days from `since` to `until`, both included. The time before starts at `baseline`."""

    baseline: date
    since: date
    until: date

    @property
    def days(self) -> int:
        return (self.until - self.since).days + 1

    @property
    def latest(self) -> date:
        """The first day of the latest part of the time before."""
        return max(self.baseline, _earlier(self.since, LATEST_PERIODS * self.days))

    @property
    def first_shown(self) -> date:
        """The first day of a word's counts by day."""
        return max(self.baseline, _earlier(self.since, SHOWN_PERIODS * self.days))


def choose_period(
    texts_by_day: Mapping[date, int], until: date | None, days: int | None, baseline_days: int
) -> Period:
    """The period that was asked for. What is None is chosen by the dates that the texts have."""
    if not texts_by_day:
        raise NothingToCompare(sentence("No text has a date."))
    first, last = min(texts_by_day), max(texts_by_day)
    # A day that has not come yet is a slip of the pen, unless all are. Tomorrow has come somewhere.
    tomorrow = date.today() + timedelta(days=1)
    until = until or max((day for day in texts_by_day if day <= tomorrow), default=last)
    if days is None:
        week = (texts for day, texts in texts_by_day.items() if 0 <= (until - day).days < WEEK)
        has_month_before = (until - first).days >= 2 * MONTH
        days = MONTH if sum(week) < BUSY_WEEK_TEXTS and has_month_before else WEEK

    since = _earlier(until, days - 1)
    if since > last or until < first:
        raise NothingToCompare(
            sentence(
                "No text is dated from %(since)s to %(until)s. "
                "The dates run from %(first)s to %(last)s.",
                since=since,
                until=until,
                first=first,
                last=last,
            )
        )
    if first >= since:
        raise NothingToCompare(
            sentence(
                "There is no time before %(since)s to compare with: "
                "the first text is dated %(first)s.",
                since=since,
                first=first,
            )
        )
    before = [day for day in texts_by_day if 0 < (since - day).days <= baseline_days]
    if not before:
        raise NothingToCompare(
            sentence(
                "No text is dated in the %(days)s days before %(since)s.",
                days=baseline_days,
                since=since,
            )
        )
    return Period(min(before), since, until)


def _earlier(day: date, days: int) -> date:
    """So many days before a day, or the first day of the calendar."""
    return date.fromordinal(max(day.toordinal() - days, 1))
