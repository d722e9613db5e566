"""Review, and a confusion matrix cell's documents: the lists that ask for a person's label."""

from collections.abc import Callable, Sequence
from typing import Literal

from fastapi import APIRouter, Response

from textknn import review_queue
from textknn.settings.corpus import CorpusSettings
from textknn.store import evaluation, queues, waiting
from textknn.store import review as reviews
from textknn.store.corpora import Corpus
from textknn.store.database import Database, Window, connect
from textknn.store.shown_records import Mention
from textknn.web.afterwards import Afterwards
from textknn.web.pages.model import find_run
from textknn.web.rows import MACRO_VALUES, ROWS_TO_A_PAGE, Skipped, first_page, listing, window_of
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

router = APIRouter()


@router.get("/{corpus}/review")
def review(
    visit: Reader,
    afterwards: Afterwards,
    show: ListName = "queue",
    page: PageNumber = 1,
    skip: Skipped = 0,
) -> Response:
    if not visit.summary.has_records:
        return visit.show("untrained.html", tab="review")
    if show == "queue":
        review_queue.fill(visit.corpus)
    afterwards.add(review_queue.refresh, visit.corpus)
    fetch, _size = LISTS[show]
    window = window_of(page, skip)
    with connect() as db:
        listed = fetch(db, visit.corpus, window)
        if not listed and window.offset:
            return first_page(visit)
        sizes = reviews.sizes(db, visit.corpus)
        values = {
            "listing": listing(db, visit, listed[:ROWS_TO_A_PAGE], neighbours=show == "suspect"),
            "is_stale": show == "queue" and queues.state(db, visit.corpus).is_stale,
            "wanted": labels_wanted(db, visit),
        }
    return visit.show(
        "review.html",
        show=show,
        page=Page.of_rows(listed, page, ROWS_TO_A_PAGE),
        offset=window.offset,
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
    window = window_of(page)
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


def labels_wanted(db: Database, visit: Visit) -> waiting.Wanted | None:
    """How far the first model is, or None once there is one."""
    if visit.champion is not None:
        return None
    default = CorpusSettings.model_fields["min_documents"].default
    least = visit.settings.min_documents if visit.settings else default
    return waiting.labels_wanted(db, visit.corpus, least)
