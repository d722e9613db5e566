"""Finding a class that stopped arriving as one with texts like its own started: a likely rename."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

import numpy as np

from textknn.store import texts
from textknn.store.corpora import Corpus
from textknn.store.database import Database
from textknn.text.hashing import last_hash
from textknn.text.likeness import likeness
from textknn.text.shell import command_line

# A class needs this many records to have started, and must be missed this often to have stopped.
LEAST_RECORDS = 5
# A change of names is seldom clean. A class that has stopped may still come at this share of its
# former rate.
STRAY_SHARE = 0.1
# How many texts are sampled to compare the classes.
TEXTS_OF_A_CLASS = 100
TEXTS_IN_ALL = 10_000
# A sample is taken from this many times its size of a class's records, since texts may repeat.
RECORDS_FOR_A_TEXT = 5
# Two samples of one class come near 1. Against a merger of itself and one other, a class has 0.7
# or so.
LEAST_LIKENESS = 0.7


@dataclass(frozen=True)
class LookAlike:
    stopped: str
    started: str
    since: date
    # What makes the two one class.
    command: str


def find(db: Database, corpus: Corpus, day: date) -> list[LookAlike]:
    """The likely renames among the records that a run for this day sees, under today's names."""
    rows = db.rows("class_arrivals", corpus=corpus.id, day=day)
    if not rows:
        return []
    names, by_class = np.unique([row["name"] for row in rows], return_inverse=True)
    days, by_day = np.unique([row["day"] for row in rows], return_inverse=True)
    arrivals = np.zeros((len(names), len(days)), np.int64)
    arrivals[by_class, by_day] = [row["records"] for row in rows]
    successions = list(_successions(arrivals))
    if not successions:
        return []
    sizes = dict(zip(names.tolist(), arrivals.sum(axis=1).tolist(), strict=True))
    nearest = _nearest_classes(db, corpus, day, sizes)
    pairs = ((str(names[old]), str(names[new]), days[start]) for old, new, start in successions)
    return [
        LookAlike(old, new, since, _command(corpus, old, new))
        for old, new, since in pairs
        if nearest.get(old) == new
    ]


def _successions(arrivals: np.ndarray) -> Iterator[tuple[int, int, int]]:
    """Each class that had stopped when another started, that other, and the day of its start.

    `arrivals` counts the records of each class (rows) on each day (columns).
    """
    so_far = arrivals.cumsum(axis=1)
    totals = so_far[:, -1]
    # A class starts on the day by which it has enough records, so that a few strays do not count.
    starts = np.argmax(so_far >= LEAST_RECORDS, axis=1)
    has_started = totals >= LEAST_RECORDS
    for new in np.flatnonzero(has_started & (starts > 0)):
        start = starts[new]
        # The names may have changed before that day, or in the middle of it.
        stopped = _have_stopped(so_far[:, start - 1], totals)
        stopped |= _have_stopped(so_far[:, start], totals)
        for old in np.flatnonzero(stopped & has_started & (starts < start)):
            yield int(old), int(new), int(start)


def _have_stopped(before: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Whether each class all but ceased, from its records before some time and in all."""
    after = totals - before
    expected = before / before.sum() * after.sum()
    return (expected >= LEAST_RECORDS) & (after <= STRAY_SHARE * expected)


def _nearest_classes(
    db: Database, corpus: Corpus, day: date, records: dict[str, int]
) -> dict[str, str]:
    """For each class, the one whose texts are most like its own, if they are alike enough."""
    size = max(LEAST_RECORDS, min(TEXTS_OF_A_CLASS, TEXTS_IN_ALL // len(records)))
    rows = db.rows(
        "class_samples",
        corpus=corpus.id,
        day=day,
        size=size,
        names=list(records),
        last_hashes=[last_hash(RECORDS_FOR_A_TEXT * size / of) for of in records.values()],
    )
    names = [row["name"] for row in rows]
    excerpts = texts.excerpts(db, corpus, [text for row in rows for text in row["hashes"]])
    alike = likeness([[excerpts.get(text, "") for text in row["hashes"]] for row in rows])
    np.fill_diagonal(alike, 0)
    return {
        name: names[scores.argmax()]
        for name, scores in zip(names, alike, strict=True)
        if scores.max() >= LEAST_LIKENESS
    }


def _command(corpus: Corpus, old: str, new: str) -> str:
    return command_line(["textknn", "classes", "rename", "--corpus", corpus.name], [old, new])
