"""Overview: each corpus's champion, its quality over time, drift, and the last runs."""

from functools import partial

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from textknn.store import overview as stored
from textknn.store.database import connect
from textknn.web.access import User
from textknn.web.drift import class_mix, movers
from textknn.web.visit import Page, PageNumber, Reader, Visible, html, open_visit

CHAMPIONS = 60
DAYS = 30
RUNS = 8

router = APIRouter()


@router.get("/")
def first_corpus(
    request: Request, user: User, visible: Visible, page: PageNumber = 1
) -> HTMLResponse:
    if not visible:
        return html("welcome.html")
    return overview(open_visit(request, user, visible, visible[0].name), page)


@router.get("/{corpus}/")
def overview(visit: Reader, page: PageNumber = 1) -> HTMLResponse:
    with connect() as db:
        quality = stored.quality(db, visit.corpus, CHAMPIONS)
        drift = stored.drift(db, visit.corpus, DAYS)
        answers = stored.class_drift(db, visit.corpus, drift[0].day) if drift else []
        sources = stored.drift_sources(db, visit.corpus, drift[0].day) if drift else []
        runs = Page.of(partial(stored.last_runs, db, visit.corpus), page, RUNS)
    return visit.show(
        "overview.html",
        quality=quality,
        drift=drift,
        sources=sources,
        mix=class_mix(answers),
        movers=movers(answers),
        runs=runs,
    )
