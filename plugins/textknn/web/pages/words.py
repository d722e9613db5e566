"""New words: scores and contexts, with accept and reject."""

from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response
from fastapi.responses import HTMLResponse

from textknn.newwords.rules import REASONS
from textknn.store import words as decisions
from textknn.store.database import connect
from textknn.store.runs import load_run
from textknn.web.visit import Editor, FormText, Page, PageNumber, QueryText, Reader

WORDS = 25

router = APIRouter()


@router.get("/{corpus}/words")
def words(
    visit: Reader,
    show: Literal["undecided", "accepted", "rejected", "all"] = "undecided",
    search: QueryText = "",
    page: PageNumber = 1,
) -> HTMLResponse:
    search = search.strip()
    if not visit.summary.has_records:
        return visit.show("untrained.html", tab="words")
    with connect() as db:
        fetch = partial(decisions.search, db, visit.corpus, visit.champion, show, search)
        found = Page.of(fetch, page, WORDS)
        dropped = None
        if search and visit.champion:
            dropped = decisions.dropped(load_run(db, visit.champion), decisions.spelling(search))
    return visit.show(
        "words.html", words=found, show=show, search=search, dropped=dropped, reasons=REASONS
    )


@router.post("/{corpus}/words")
def decide(
    visit: Editor,
    word: FormText,
    decision: Annotated[Literal["accepted", "rejected", "added", "undecided"], Form()],
) -> Response:
    with connect() as db:
        if decision == "undecided":
            decisions.forget(db, visit.corpus, [word])
        else:
            decisions.decide(db, visit.corpus, {word: None}, decision, visit.user.get_name())
    return visit.done(decision, "words")
