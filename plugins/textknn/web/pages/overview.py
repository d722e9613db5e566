"""Overview: what is wrong with a corpus, its champion, drift, and the last runs."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from textknn.health.answering import answering
from textknn.health.description import describe
from textknn.installation.run_states import ask_this_airflow
from textknn.store import overview as stored
from textknn.store.corpora import lookup
from textknn.store.database import Database, connect
from textknn.store.waiting import Wanted, labels_wanted
from textknn.web.access import User
from textknn.web.afterwards import Afterwards
from textknn.web.drift import class_mix, movers
from textknn.web.visit import Page, PageNumber, Reader, Visible, Visit, html, open_visit
from textknn.web.warm_up import warm_up

CHAMPIONS = 60
DAYS = 30
RUNS = 8

router = APIRouter()


@router.get("/")
def first_corpus(
    request: Request,
    user: User,
    visible: Visible,
    afterwards: Afterwards,
    page: PageNumber = 1,
) -> HTMLResponse:
    """The Overview of the first corpus that the user may see, or a welcome."""
    if not visible:
        return html("welcome.html")
    return overview(open_visit(request, user, visible, visible[0].name), afterwards, page)


@router.get("/{corpus}/")
def overview(visit: Reader, afterwards: Afterwards, page: PageNumber = 1) -> HTMLResponse:
    name = visit.summary.name
    with connect() as db:
        corpora = describe(db, visit.visible, ask_this_airflow, {name: Page.window(page, RUNS)})
        corpus = lookup(db, name)
        quality = stored.quality(db, corpus, CHAMPIONS) if corpus else []
        drift = stored.drift(db, corpus, DAYS) if corpus else []
        answers, sources = [], []
        if corpus and drift:
            answers = stored.class_drift(db, corpus, drift[0].day)
            sources = stored.drift_sources(db, corpus, drift[0].day)
        health = corpora[visit.visible.index(visit.summary)]
        how_it_answers = answering(db, health)
        wanted = _labels_wanted(db, visit)
    if corpus:
        # Most of the other pages need the model.
        afterwards.add(warm_up, corpus)
    return visit.show(
        "overview.html",
        corpora=corpora,
        health=health,
        answering=how_it_answers,
        wanted=wanted,
        quality=quality,
        drift=drift,
        sources=sources,
        mix=class_mix(answers),
        movers=movers(answers),
        runs=Page.of_rows(health.runs, page, RUNS),
    )


def _labels_wanted(db: Database, visit: Visit) -> Wanted | None:
    """What the first model is waiting for, in a corpus that has records."""
    if visit.champion or not visit.summary.has_records or not visit.settings:
        return None
    return labels_wanted(db, visit.corpus, visit.settings.min_documents)
