"""Rising words: a period's stories, each word with its counts by day, classes and examples."""

from datetime import date
from itertools import groupby
from typing import NamedTuple

from fastapi import APIRouter, HTTPException
from fastapi.responses import HTMLResponse

from textknn.languages import _
from textknn.rising.periods import Period
from textknn.store import trends
from textknn.store.database import connect
from textknn.web.visit import Reader

router = APIRouter()


class Bar(NamedTuple):
    """A day on which some texts had a word."""

    day: date
    place: int
    """From 0, for the chart's first day."""
    texts: int


@router.get("/{corpus}/rising")
def rising(visit: Reader, until: date | None = None) -> HTMLResponse:
    """The period that ends on `until`, or the latest."""
    periods, period, words, why_none = [], None, [], None
    if visit.summary.has_records:
        with connect() as db:
            periods, why_none = trends.periods(db, visit.corpus), trends.why_none(db, visit.corpus)
            period = next((each for each in periods if until in (None, each.until)), None)
            words = trends.words(db, visit.corpus, period) if period else []
    if until and not period:
        raise HTTPException(404, _("No stored period ends on %(day)s.", day=until))
    return visit.show(
        "rising.html",
        periods=periods,
        period=period,
        stories=[list(story) for _number, story in groupby(words, lambda word: word.story)],
        why_none=why_none,
        bars_of=_bars,
    )


def _bars(word: trends.RisingWord, period: Period) -> list[Bar]:
    days = ((date.fromisoformat(day["date"]), day["texts"]) for day in word.by_day)
    return [Bar(day, (day - period.first_shown).days, texts) for day, texts in days]
