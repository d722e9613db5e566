"""Find the words that are rising in a corpus. It needs no labels, and no retraining."""

import logging
from datetime import date
from typing import Any

from textknn.engine.local import LocalEngine
from textknn.errors import Skip
from textknn.languages import sentence
from textknn.pipeline.trends import Trends, find_trends
from textknn.rising.periods import NothingToCompare, choose_period
from textknn.settings.corpus import CorpusSettings, load_corpus
from textknn.settings.trends import TrendSettings
from textknn.store import lake, trends
from textknn.store.corpora import Corpus, find, lock
from textknn.store.database import Database, connect

log = logging.getLogger(__name__)


def run(corpus: str, moment: str | None = None) -> dict[str, Any]:
    """Store the rising words of the period that ends with the last record up to the run's day.

    Raises Skip if they are turned off, or if there is no time before the period yet.
    """
    settings = load_corpus(corpus)
    day = min(settings.day(moment), settings.day())
    with connect() as db:
        stored = find(db, corpus)
        # No text may be erased between being read here and being quoted.
        lock(db, stored, "records")
        trends.prune(db, stored)
        why_none = None
        try:
            found = _search(db, stored, settings, day)
            _store(db, stored, day, found)
        except NothingToCompare as reason:
            why_none = str(reason)
        trends.set_why_none(db, stored, why_none)
    if why_none:
        raise Skip(why_none)

    # A log outlives an erasure, so it names no word.
    stories = len(found.words["story"].unique())
    log.info("Stories from %s to %s: %d", found.period.since, found.period.until, stories)
    return {"since": str(found.period.since), "until": str(found.period.until), "stories": stories}


def _search(db: Database, corpus: Corpus, settings: CorpusSettings, day: date) -> Trends:
    """The search runs in threads, whatever the corpus's engine.

    Its work on a sample is bounded, and the passes over the texts take less than Spark's start.
    """
    if not settings.trends:
        raise NothingToCompare(sentence("Rising words are turned off for this corpus."))
    days = trends.records_by_date(db, corpus, day)
    period = choose_period(days, None, settings.trend_days, settings.baseline_days)
    wanted = TrendSettings(
        until=period.until, days=period.days, baseline_days=settings.baseline_days
    )
    with lake.reading(), LocalEngine() as engine:
        return find_trends(trends.dataset(db, corpus, engine, day, period), wanted)


def _store(db: Database, corpus: Corpus, day: date, found: Trends) -> None:
    period_id = trends.add_period(db, corpus, day, found.period, found.texts, found.texts_before)
    for rank, (word, hashes) in enumerate(
        zip(found.words.to_pylist(), found.hashes, strict=True), 1
    ):
        trends.add_word(db, corpus, period_id, rank, word, hashes)
