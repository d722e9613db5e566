"""Records: a search whose every condition is in the address."""

from contextlib import suppress
from datetime import date
from typing import Annotated, cast, get_args

from fastapi import APIRouter, Query, Response

from textknn.errors import InputError
from textknn.languages import _, translated
from textknn.store import search, word_search
from textknn.store.corpora import Corpus
from textknn.store.database import connect
from textknn.store.search import Origin, Search
from textknn.web.afterwards import Afterwards
from textknn.web.rows import MACRO_VALUES, ROWS_TO_A_PAGE, Skipped, first_page, listing, window_of
from textknn.web.visit import Page, PageNumber, QueryText, Reader

# In `by`, this comes before a person's name.
PERSON = "person:"
Labeller = Annotated[str, Query(pattern=f"^(|{'|'.join(get_args(Origin))}|{PERSON}[^\\x00]+)$")]

router = APIRouter()


@router.get("/{corpus}/records")
def records(
    visit: Reader,
    afterwards: Afterwards,
    q: QueryText = "",
    label: QueryText = "",
    since: QueryText = "",
    until: QueryText = "",
    by: Labeller = "",
    page: PageNumber = 1,
    skip: Skipped = 0,
) -> Response:
    if not visit.summary.has_records:
        return visit.show("untrained.html", tab="records")
    if not q.strip():
        afterwards.add(_warm_up, visit.corpus)
    window = window_of(page, skip)
    hits, problem = [], None
    with connect() as db:
        try:
            wanted = _search(q, label, since, until, by)
            hits = search.find(db, visit.corpus, wanted, window)
        except InputError as error:
            # Shown under the form, which keeps what was typed.
            problem = translated(str(error))
        if not hits and not problem and window.offset:
            return first_page(visit)
        values = {
            "listing": listing(db, visit, hits[:ROWS_TO_A_PAGE]),
            "people": [f"{PERSON}{name}" for name in search.labellers(db, visit.corpus)],
        }
    return visit.show(
        "records.html",
        400 if problem else 200,
        asked={"q": q, "label": label, "since": since, "until": until, "by": by},
        problem=problem,
        offset=window.offset,
        keeps=label.strip() if by in ("", "person", PERSON + visit.user.get_name()) else None,
        page=Page.of_rows(hits, page, ROWS_TO_A_PAGE),
        **values | MACRO_VALUES,
    )


def _search(query: str, label: str, since: str, until: str, by: str) -> Search:
    """The search that the form's fields ask for. A blank one asks for nothing."""
    first, last = _day(since) or date.min, _day(until) or date.max
    if first > last:
        raise InputError(_("The first day is after the last."))
    origin, _colon, person = by.partition(":")
    return Search(
        query, label.strip() or None, first, last, cast(Origin, origin) or None, person or None
    )


def _day(typed: str) -> date | None:
    try:
        return date.fromisoformat(typed) if typed else None
    except ValueError:
        raise InputError(_("“%(day)s” is not a day such as 2026-03-01.", day=typed)) from None


def _warm_up(corpus: Corpus) -> None:
    """Read the texts into memory while the user is still typing."""
    with suppress(InputError), connect() as db:  # The real search reports it.
        word_search.texts_with(db, corpus, ["文本"])
