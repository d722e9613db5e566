"""When a lower live accuracy counts as a fall."""

from datetime import date, timedelta

import numpy as np

from textknn.health.live_accuracy import DAYS_NEEDED, fall, latest
from textknn.store.live_accuracy import LiveDay

FIRST = date(2026, 3, 1)


def days(correct, answered, label_from="source", start=0):
    return [
        LiveDay(FIRST + timedelta(number), label_from, answered, answered, int(right))
        for number, right in enumerate(correct, start)
    ]


def test_a_sudden_fall_shows_in_a_day_and_a_small_corpus_needs_a_week():
    sudden = fall(days([90] * 10 + [70], 100))
    assert str(sudden) == (
        "70.00% of 100 answers for 2026-03-11, "
        "down from 90.00% of 1,000 answers for 2026-03-01 to 2026-03-10"
    )
    assert fall(days([9] * 28 + [7], 10)) is None
    assert fall(days([9] * 28 + [7] * 7, 10)).recent.answered == 70


def test_a_tiny_fall_a_review_and_a_fall_already_told_are_none():
    assert fall(days([90_000] * 10 + [88_000], 100_000)) is None
    reviewed = days([90] * 10, 100) + days([0], 100, "correction", start=10)
    assert (fall(reviewed), latest(reviewed).corrections) == (None, 100)
    assert fall(days([90] * 10 + [70] * 3, 100), after=FIRST + timedelta(10)) is None


def test_steady_accuracy_raises_less_than_an_alert_a_year():
    years = 5
    steady = days(np.random.default_rng(0).binomial(200, 0.85, years * 365), 200)
    alerted = []
    for today in range(DAYS_NEEDED, len(steady)):
        if found := fall(steady[today - DAYS_NEEDED : today], max(alerted, default=None)):
            alerted.append(found.recent.last_day)
    assert len(alerted) < years
