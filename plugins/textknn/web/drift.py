"""The mix of predicted classes, from rows of day, label and texts."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date

from textknn.store.overview import ClassDrift

# The stylesheet has a colour for each.
COLOURED_CLASSES = 8
MOVERS = 6

Rows = Sequence[ClassDrift]


def class_mix(rows: Rows) -> list[tuple[str, list[float]]]:
    """The largest classes' shares on each day, in order of day."""
    days = _by_day(rows)
    totals = sum(days, Counter())
    largest = [label for label, _ in totals.most_common() if label is not None][:COLOURED_CLASSES]
    return [(label, [day[label] / day.total() for day in days]) for label in largest]


def movers(rows: Rows) -> list[tuple[str | None, float, float]]:
    """(label, share before, share on the last day), for the classes that moved most."""
    days = _by_day(rows)
    if len(days) < 2:
        return []
    before, last = sum(days[:-1], Counter()), days[-1]
    shares = [
        (label, before[label] / before.total(), last[label] / last.total())
        for label in before | last
    ]
    return sorted(shares, key=lambda row: (-abs(row[2] - row[1]), row[0] or ""))[:MOVERS]


def _by_day(rows: Rows) -> list[Counter[str | None]]:
    """The texts of each label, for each day in order."""
    days: dict[date, Counter[str | None]] = defaultdict(Counter)
    for row in rows:
        days[row.day][row.label] += row.texts
    return [days[day] for day in sorted(days)]
