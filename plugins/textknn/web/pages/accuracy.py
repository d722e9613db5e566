"""Live accuracy: how answers compare with the labels that came later, by day, class and model."""

from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse

from textknn.health.live_accuracy import SHOWN_DAYS
from textknn.store.corpora import lookup
from textknn.store.database import connect
from textknn.store.live_accuracy import Breakdown, Tally, breakdown
from textknn.web.visit import Reader

MOST_DAYS = 365
PERIODS = (7, SHOWN_DAYS, 90, MOST_DAYS)

router = APIRouter()


@router.get("/{corpus}/accuracy")
def live_accuracy(
    visit: Reader,
    days: Annotated[int, Query(ge=1, le=MOST_DAYS)] = SHOWN_DAYS,
    corrections: bool = True,
) -> HTMLResponse:
    with connect() as db:
        corpus = lookup(db, visit.summary.name)
        found = breakdown(db, corpus, days, corrections) if corpus else Breakdown([], [], [])
    total = Tally(
        None,
        records=sum(day.records for day in found.by_day),
        answered=sum(day.answered for day in found.by_day),
        correct=sum(day.correct for day in found.by_day),
    )
    return visit.show(
        "accuracy.html",
        periods=PERIODS,
        days=days,
        corrections=corrections,
        total=total,
        by_day=found.by_day,
        by_class=sorted(found.by_class, key=lambda tally: tally.accuracy or 0),
        by_model=found.by_model,
    )
