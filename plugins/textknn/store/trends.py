"""The rising words that each night finds, and the records in which it looks for them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import date, datetime
from typing import Any

import numpy as np
import pyarrow as pa

from textknn.engine.base import Dataset, Engine
from textknn.rising.periods import Period
from textknn.rising.sample import DATED
from textknn.store import texts
from textknn.store.corpora import Corpus
from textknn.store.database import Database
from textknn.store.text_folders import BODIES

RECORD_DATES = pa.schema(
    [("text_hash", pa.int64()), ("date", pa.date32()), ("text_file_id", pa.int64())]
)
# A period is deleted this long after it was found, unless it is the latest.
KEPT_DAYS = 90


@dataclass(frozen=True)
class StoredPeriod(Period):
    texts: int
    texts_before: int
    found_at: datetime


@dataclass(frozen=True)
class RisingWord:
    """A row of the view `rising_words`. Its lists are as JSON has them."""

    story: int
    word: str
    texts: int
    expected: float
    texts_before: int
    by_day: list[dict[str, Any]]
    classes: list[dict[str, Any]]
    examples: list[dict[str, Any]]


def records_by_date(db: Database, corpus: Corpus, day: date) -> dict[date, int]:
    """How many records each date has, up to a day. One with no date has that of its arrival."""
    rows = db.rows("records_by_date", corpus=corpus.id, day=day)
    return {row["date"]: row["records"] for row in rows}


def dataset(db: Database, corpus: Corpus, engine: Engine, day: date, period: Period) -> Dataset:
    """A day's records of a period and of the time before, in DATED, with no ids and no labels."""
    records = db.table(
        "compared_records", RECORD_DATES, corpus=corpus.id, day=day, **asdict(period)
    )
    folders = texts.folders_by_id(db, corpus, records["text_file_id"].unique().to_pylist())
    dates = records.select(["text_hash", "date"]).sort_by("text_hash").combine_chunks()
    return engine.read(folders, BODIES).map(_with_dates, DATED, dates)


def _with_dates(bodies: pa.Table, dates: pa.Table) -> pa.Table:
    """Each text once for each of its rows in `dates`, which is sorted by hash."""
    hashes, wanted = bodies["text_hash"].to_numpy(), dates["text_hash"].to_numpy()
    firsts = np.searchsorted(wanted, hashes)
    counts = np.searchsorted(wanted, hashes, "right") - firsts
    rows = np.repeat(np.arange(len(hashes)), counts)
    nth = np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]
    nothing = pa.nulls(len(rows), pa.string())
    columns = [hashes[rows], nothing, bodies["text"].take(rows), nothing]
    return pa.table([*columns, dates["date"].take(firsts[rows] + nth)], schema=DATED)


def add_period(
    db: Database, corpus: Corpus, day: date, period: Period, texts: int, texts_before: int
) -> int:
    """Store the period of a run's day, in place of an earlier search of it, and give its id."""
    sizes = {"texts": texts, "texts_before": texts_before}
    return db.value("add_trend_period", corpus=corpus.id, day=day, **asdict(period), **sizes)


def add_word(
    db: Database,
    corpus: Corpus,
    period_id: int,
    rank: int,
    word: Mapping[str, Any],
    hashes: Sequence[int],
) -> None:
    """Store a row of `pipeline.trends.WORDS`, with the hashes of some texts that have the word."""
    texts.keep_excerpts(db, corpus, hashes)
    spelt_for_sql = {
        "by_day": json.dumps(word["by_day"], default=str),
        "examples": {example["text_hash"]: example["text"] for example in word["examples"]},
    }
    db.execute(
        "add_trend_word",
        corpus=corpus.id,
        period=period_id,
        rank=rank,
        hashes=list(hashes),
        **{**word, **spelt_for_sql},
    )


def prune(db: Database, corpus: Corpus) -> None:
    db.execute("prune_trend_periods", corpus=corpus.id, days=KEPT_DAYS)


def set_why_none(db: Database, corpus: Corpus, reason: str | None) -> None:
    db.execute("set_why_no_trends", corpus=corpus.id, reason=reason)


def why_none(db: Database, corpus: Corpus) -> str | None:
    """Why the last search had nothing to compare, or None."""
    return db.value("why_no_trends", corpus=corpus.id)


def periods(db: Database, corpus: Corpus) -> list[StoredPeriod]:
    """The latest first."""
    return db.all(StoredPeriod, "trend_periods", corpus=corpus.id)


def words(db: Database, corpus: Corpus, period: Period) -> list[RisingWord]:
    """A period's words, story by story."""
    return db.all(RisingWord, "rising_words", name=corpus.name, until=period.until)
