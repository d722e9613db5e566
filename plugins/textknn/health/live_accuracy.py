"""Live accuracy over the last days, and whether it has fallen by more than chance explains."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from textknn.languages import _, ngettext
from textknn.store.live_accuracy import LiveDay

SHOWN_DAYS = 30
# The last day shows a sudden fall, and the last week one in a corpus with few labels a day.
RECENT_DAYS = (1, 7)
BASELINE_DAYS = 28
DAYS_NEEDED = max(SHOWN_DAYS, max(RECENT_DAYS) + BASELINE_DAYS)
LEAST_FALL = 0.03
# The test is repeated after every ingest, so the usual 5% would raise an alert every few days.
SIGNIFICANCE = 0.001


@dataclass(frozen=True)
class Period:
    first_day: date
    last_day: date
    records: int
    answered: int
    correct: int
    # How many of the records got their label from a correction.
    corrections: int

    @classmethod
    def of(cls, days: Sequence[LiveDay]) -> "Period | None":
        """The sum of some days, which come oldest first. None if there are none."""
        if not days:
            return None
        return cls(
            first_day=days[0].day,
            last_day=days[-1].day,
            records=sum(day.records for day in days),
            answered=sum(day.answered for day in days),
            correct=sum(day.correct for day in days),
            corrections=sum(day.records for day in days if day.label_from == "correction"),
        )

    @property
    def accuracy(self) -> float | None:
        """The share of the answers that were right."""
        return self.correct / self.answered if self.answered else None

    @property
    def dates(self) -> str:
        if self.first_day == self.last_day:
            return str(self.last_day)
        return _("%(first)s to %(last)s", first=self.first_day, last=self.last_day)

    def __str__(self) -> str:
        if self.accuracy is None:
            return _("no answer for %(dates)s", dates=self.dates)
        return ngettext(
            "%(accuracy)s of %(num)s answer for %(dates)s",
            "%(accuracy)s of %(num)s answers for %(dates)s",
            self.answered,
            accuracy=f"{self.accuracy:.2%}",
            dates=self.dates,
        )


@dataclass(frozen=True)
class Fall:
    before: Period
    recent: Period

    def __str__(self) -> str:
        return _("%(recent)s, down from %(before)s", recent=self.recent, before=self.before)


def latest(days: Sequence[LiveDay]) -> Period | None:
    """The last SHOWN_DAYS, as one period."""
    return Period.of(_split(days, SHOWN_DAYS)[1])


def fall(days: Sequence[LiveDay], after: date | None = None) -> Fall | None:
    """A fall of the last day or week below the weeks before it, among the days `after` a date.

    Corrections are left out. People correct what is doubtful or wrong, so a morning of review
    would look like a fall.
    """
    days = [
        day
        for day in days
        if day.label_from == "source" and day.answered and day.day > (after or date.min)
    ]
    for length in RECENT_DAYS:
        earlier, last = _split(days, length)
        before, recent = Period.of(_split(earlier, BASELINE_DAYS)[1]), Period.of(last)
        if before and recent and _is_lower(recent, before):
            return Fall(before, recent)
    return None


def _split(days: Sequence[LiveDay], length: int) -> tuple[list[LiveDay], list[LiveDay]]:
    """The days before the last `length` days of the calendar, and those within them."""
    earlier = [day for day in days if days[-1].day - day.day >= timedelta(length)]
    return earlier, list(days[len(earlier) :])


def _is_lower(recent: Period, before: Period) -> bool:
    """Whether the fall is large enough to matter, and passes Fisher's exact test."""
    if before.correct / before.answered - recent.correct / recent.answered < LEAST_FALL:
        return False
    from scipy.stats import fisher_exact

    table = [[each.correct, each.answered - each.correct] for each in (recent, before)]
    return bool(fisher_exact(table, alternative="less").pvalue < SIGNIFICANCE)
