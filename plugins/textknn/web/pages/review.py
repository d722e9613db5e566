"""Review, and a confusion matrix cell's documents: the lists that ask for a person's label."""

from collections.abc import Callable, Sequence
from typing import Annotated, Literal

from fastapi import APIRouter, BackgroundTasks, Query, Response
from fastapi.responses import RedirectResponse

from textknn import review_queue
from textknn.settings.corpus import CorpusSettings
from textknn.store import evaluation, waiting
from textknn.store import review as reviews
from textknn.store.corpora import Corpus
from textknn.store.database import Database, Window, connect
from textknn.store.shown_records import Mention
from textknn.web.pages.model import find_run
from textknn.web.rows import MACRO_VALUES, ROWS_TO_A_PAGE, listing
from textknn.web.visit import Page, PageNumber, QueryId, QueryText, Reader, Visit

ListName = Literal["queue", "unsure", "unanswered", "suspect", "conflicts", "corrected"]
# Each list's rows, and its name in `reviews.sizes`.
LISTS: dict[ListName, tuple[Callable[[Database, Corpus, Window], Sequence[Mention]], str]] = {
    "queue": (reviews.queue, "queue"),
    "unsure": (reviews.unsure, "unsure"),
    "unanswered": (reviews.unanswered, "unanswered"),
    "suspect": (reviews.suspects, "suspects"),
    "conflicts": (reviews.conflicts, "conflicts"),
    "corrected": (reviews.corrections, "corrections"),
}
# Labelled rows leave a list, so the next rows may start in the middle of a page.
Skipped = Annotated[int, Query(ge=0, lt=ROWS_TO_A_PAGE)]

router = APIRouter()


@router.get("/{corpus}/review")
def review(
    visit: Reader,
    afterwards: BackgroundTasks,
    show: ListName = "queue",
    page: PageNumber = 1,
    skip: Skipped = 0,
) -> Response:
    if not visit.summary.has_records:
        return visit.show("untrained.html", tab="review")
    if show == "queue":
        review_queue.fill(visit.corpus)
    afterwards.add_task(review_queue.refresh, visit.corpus)
    fetch, _size = LISTS[show]
    limit, offset = Page.window(page, ROWS_TO_A_PAGE)
    with connect() as db:
        listed = fetch(db, visit.corpus, Window(limit, offset + skip))
        if not listed and offset + skip:
            return first_page(visit)
        sizes = reviews.sizes(db, visit.corpus)
        values = {
            "listing": listing(db, visit, listed[:ROWS_TO_A_PAGE], neighbours=show == "suspect"),
            "wanted": labels_wanted(db, visit),
        }
    return visit.show(
        "review.html",
        show=show,
        page=Page.of_rows(listed, page, ROWS_TO_A_PAGE),
        offset=offset + skip,
        sizes={name: sizes[size] for name, (_fetch, size) in LISTS.items()},
        most_counted=reviews.MOST_COUNTED,
        **values | MACRO_VALUES,
    )


@router.get("/{corpus}/documents")
def cell_documents(
    visit: Reader,
    version: QueryId,
    truth: QueryText,
    predicted: QueryText = "",
    page: PageNumber = 1,
) -> Response:
    window = Page.window(page, ROWS_TO_A_PAGE)
    with connect() as db:
        run = find_run(db, visit, version)
        listed = evaluation.cell_documents(
            db, visit.corpus, version, truth, predicted or None, window
        )
        if not listed and page > 1:
            return first_page(visit)
        rows = listing(db, visit, listed[:ROWS_TO_A_PAGE])
    return visit.show(
        "documents.html",
        run=run,
        truth=truth,
        predicted=predicted or None,
        listing=rows,
        page=Page.of_rows(listed, page, ROWS_TO_A_PAGE),
        **MACRO_VALUES,
    )


def first_page(visit: Visit) -> RedirectResponse:
    """In place of a page past a list's end, which would say that the list is empty."""
    return RedirectResponse(visit.here(page=None, skip=None), status_code=303)


def labels_wanted(db: Database, visit: Visit) -> waiting.Wanted | None:
    """How far the first model is, or None once there is one."""
    if visit.champion is not None:
        return None
    default = CorpusSettings.model_fields["min_documents"].default
    least = visit.settings.min_documents if visit.settings else default
    return waiting.labels_wanted(db, visit.corpus, least)
