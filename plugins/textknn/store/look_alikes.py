"""Finding a class that stopped arriving as one with texts like its own started: a likely rename."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from textknn.store.corpora import Corpus
from textknn.store.database import Database
from textknn.text.likeness import likeness
from textknn.text.shell import command_line

# A class needs this many records to have started, and must be missed this often to have stopped.
LEAST_RECORDS = 5
# A change of names is seldom clean. A class that has stopped may still come at this share of its
# former rate.
STRAY_SHARE = 0.1
SAMPLED_TEXTS = 100
# Two samples of one class come near 1. Against a merger of itself and one other, a class has 0.7
# or more.
LEAST_LIKENESS = 0.7

# How many records came on each day.
Arrivals = Counter[date]


@dataclass(frozen=True)
class LookAlike:
    stopped: str
    started: str
    since: date
    # What makes the two one class.
    command: str


def find(db: Database, corpus: Corpus, day: date) -> list[LookAlike]:
    """The likely renames among the records that a run for this day sees, under today's names."""
    arrivals: dict[str, Arrivals] = defaultdict(Counter)
    for row in db.rows("class_arrivals", corpus=corpus.id, day=day):
        arrivals[row["name"]][row["day"]] = row["records"]
    successions = _successions(arrivals)
    if not successions:
        return []
    nearest = _nearest_classes(db, corpus, day)
    return [
        LookAlike(old, new, since, _command(corpus, old, new))
        for (old, new), since in sorted(successions.items())
        if nearest.get(old) == new
    ]


def _successions(arrivals: dict[str, Arrivals]) -> dict[tuple[str, str], date]:
    """For each class that stopped when another started: the two, and the day."""
    everything: Arrivals = Counter()
    for days in arrivals.values():
        everything.update(days)
    starts = {
        name: _start(days) for name, days in arrivals.items() if days.total() >= LEAST_RECORDS
    }
    found: dict[tuple[str, str], date] = {}
    for start in set(starts.values()):
        started = [name for name in starts if starts[name] == start]
        older = [name for name in starts if starts[name] < start]
        # The names may have changed in the middle of that day.
        for cut in (start, start + timedelta(1)):
            before, after = _around(everything, cut)
            for old in older:
                if _has_stopped(*_around(arrivals[old], cut), growth=after / before):
                    found |= {(old, new): start for new in started}
    return found


def _start(days: Arrivals) -> date:
    """The day by which a class had LEAST_RECORDS, so that a few strays do not count."""
    in_order = sorted(days)
    so_far = np.cumsum([days[day] for day in in_order])
    return in_order[int(np.argmax(so_far >= LEAST_RECORDS))]


def _around(days: Arrivals, cut: date) -> tuple[int, int]:
    """How many records came before a day, and how many from it on."""
    before = sum(records for day, records in days.items() if day < cut)
    return before, days.total() - before


def _has_stopped(before: int, after: int, growth: float) -> bool:
    """Whether a class all but ceased, while the corpus grew by `growth` times its size."""
    expected = before * growth
    return expected >= LEAST_RECORDS and after <= STRAY_SHARE * expected


def _nearest_classes(db: Database, corpus: Corpus, day: date) -> dict[str, str]:
    """For each class, the one whose texts are most like its own, if they are alike enough."""
    rows = db.rows("class_samples", corpus=corpus.id, day=day, size=SAMPLED_TEXTS)
    names = [row["name"] for row in rows]
    alike = likeness([row["excerpts"] for row in rows])
    np.fill_diagonal(alike, 0)
    return {
        name: names[scores.argmax()]
        for name, scores in zip(names, alike, strict=True)
        if scores.max() >= LEAST_LIKENESS
    }


def _command(corpus: Corpus, old: str, new: str) -> str:
    return command_line(["textknn", "classes", "rename", "--corpus", corpus.name], [old, new])
