"""Rising words over a dataset of dated texts.

One pass sizes each day, and a second draws a bounded sample, in which the driver finds the words.
A last pass counts those words in every text.
"""

import logging
from collections import Counter
from dataclasses import dataclass
from datetime import date
from typing import Any

import pyarrow as pa

from textknn.engine.base import Dataset
from textknn.labels import classes_of
from textknn.rising import evidence, sample
from textknn.rising.counting import matcher_of
from textknn.rising.periods import Period, choose_period
from textknn.rising.sample import DATED, Sample, Shares
from textknn.rising.search import rising_words
from textknn.settings.trends import TrendSettings

log = logging.getLogger(__name__)

WORDS = pa.schema(
    [
        ("word", pa.string()),
        ("story", pa.int64()),
        ("related", pa.list_(pa.string())),
        ("texts", pa.int64()),
        ("expected", pa.float64()),
        ("texts_before", pa.int64()),
        ("score", pa.float64()),
        ("by_day", pa.list_(pa.struct([("date", pa.date32()), ("texts", pa.int64())]))),
        ("classes", pa.list_(pa.struct([("label", pa.string()), ("texts", pa.int64())]))),
        ("examples", pa.list_(evidence.EXAMPLE)),
    ]
)


@dataclass(frozen=True)
class Trends:
    """The words that rose in a period."""

    words: pa.Table
    """In WORDS: the word that leads each story, best first, and then the stories' other words."""
    period: Period
    texts: int
    """How many the period has."""
    texts_before: int
    hashes: list[list[int]]
    """For each word, those of some of the period's texts that have it. None copies another."""


def find_trends(records: Dataset, settings: TrendSettings) -> Trends:
    """The rising words of records in DATED. Raises NothingToCompare if their dates allow none."""
    sizes = records.map(sample.sizes_by_day, sample.SIZES).sum_by("date").collect().to_pydict()
    texts_by_day = dict(zip(sizes["date"], sizes["texts"], strict=True))
    period = choose_period(texts_by_day, settings.until, settings.days, settings.baseline_days)
    shares = Shares.of(dict(zip(sizes["date"], sizes["characters"], strict=True)), period)
    records = records.map(sample.compared, DATED, period)
    sampled = Sample.of(records.map(sample.drawn, DATED, period, shares).collect(), period)
    rises = rising_words(sampled, settings.stories)

    tallies: list[list[dict[str, Any]]] = [[] for _ in rises]
    if rises:
        counted = records.map(evidence.tally, evidence.TALLY, matcher_of([r.word for r in rises]))
        for row in counted.sum_by("word", "date", "label").collect().to_pylist():
            tallies[row["word"]].append(row)
    texts, texts_before = _split(texts_by_day, period)
    if texts_before < texts:
        log.warning("The time before has fewer texts than the period, so only large rises show.")
    rows, hashes = [], []
    for rise, tally in zip(rises, tallies, strict=True):
        spelling, examples, own_hashes = evidence.shown(rise, sampled)
        hashes.append(own_hashes)
        row = {"word": spelling, "story": rise.story, "score": round(rise.score, 1)}
        rows.append(row | _counts(tally, period, texts / texts_before) | {"examples": examples})
    for row in rows:
        others = (other for other in rows if other["story"] == row["story"] and other is not row)
        row["related"] = [other["word"] for other in others]
    return Trends(pa.Table.from_pylist(rows, WORDS), period, texts, texts_before, hashes)


def _split(texts_by_day: dict[date, int], period: Period) -> tuple[int, int]:
    """The sum over the period, and that over the time before."""
    days = texts_by_day.items()
    return (
        sum(texts for day, texts in days if period.since <= day <= period.until),
        sum(texts for day, texts in days if period.baseline <= day < period.since),
    )


def _counts(tally: list[dict[str, Any]], period: Period, volume_ratio: float) -> dict[str, Any]:
    """The columns of WORDS that come from one word's rows in TALLY."""
    by_day, classes = Counter[date](), Counter[str]()
    for row in tally:
        by_day[row["date"]] += row["texts"]
        if row["label"] and row["date"] >= period.since:
            classes.update(dict.fromkeys(classes_of(row["label"]), row["texts"]))
    texts, texts_before = _split(by_day, period)
    return {
        "texts": texts,
        "expected": round(texts_before * volume_ratio, 1),
        "texts_before": texts_before,
        "by_day": sorted(pair for pair in by_day.items() if pair[0] >= period.first_shown),
        "classes": sorted(classes.items(), key=lambda pair: (-pair[1], pair[0])),
    }
