"""Review, and a confusion matrix cell's documents: lists in which one click corrects a label."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import HTMLResponse

from textknn.store import evaluation, texts
from textknn.store import review as reviews
from textknn.store.database import Database, connect
from textknn.web.pages.model import find_run
from textknn.web.visit import (
    Editor,
    FormId,
    FormText,
    Page,
    PageNumber,
    QueryId,
    QueryText,
    Reader,
    Visit,
)

DOCUMENTS = 20
MOST_CHARACTERS = 100_000
MOST_BUTTONS = 6
LIKELY_CLASSES = 4
LISTS: dict[str, Callable[..., Sequence[object]]] = {
    "unsure": reviews.unsure,
    "suspect": reviews.suspects,
    "corrected": reviews.corrections,
}

router = APIRouter()


class Choices:
    """The classes on offer. A few get a button each, and of many only the likely ones do."""

    def __init__(self, db: Database, visit: Visit, run_id: int) -> None:
        self.classes = reviews.classes_on_offer(db, visit.corpus, run_id)
        confusion = find_run(db, visit, run_id).metrics.confusion
        cells = sorted(confusion, key=lambda cell: (-confusion[cell], cell[0]))
        self._truths: dict[str | None, list[str]] = defaultdict(list)
        for truth, predicted in cells:
            self._truths[predicted].append(truth)
        self._commonest = list(dict.fromkeys(truth for truth, _ in cells))[:LIKELY_CLASSES]

    def buttons(self, *candidates: str | None) -> list[str]:
        """The candidates, then the classes most often taken for them, then the commonest."""
        if len(self.classes) <= MOST_BUTTONS:
            return self.classes
        given = [label for label in candidates if label is not None]
        mistaken = [truth for label in given for truth in self._truths[label]]
        return list(dict.fromkeys([*given, *mistaken, *self._commonest]))[:LIKELY_CLASSES]


@router.get("/{corpus}/review")
def review(
    visit: Reader, show: Literal["unsure", "suspect", "corrected"] = "unsure", page: PageNumber = 1
) -> HTMLResponse:
    if visit.champion is None:
        return visit.show("untrained.html", tab="review")
    with connect() as db:
        documents = Page.of(partial(LISTS[show], db, visit.corpus), page, DOCUMENTS)
        choices = Choices(db, visit, visit.champion)
    return visit.show("review.html", show=show, documents=documents, choices=choices)


@router.get("/{corpus}/documents")
def cell_documents(
    visit: Reader,
    version: QueryId,
    truth: QueryText,
    predicted: QueryText = "",
    page: PageNumber = 1,
) -> HTMLResponse:
    cell = {"truth": truth, "predicted": predicted or None}
    with connect() as db:
        run = find_run(db, visit, version)
        fetch = partial(
            evaluation.cell_documents, db, visit.corpus, version, truth, predicted or None
        )
        documents = Page.of(fetch, page, DOCUMENTS)
        choices = Choices(db, visit, version)
    return visit.show("documents.html", run=run, documents=documents, choices=choices, **cell)


@router.get("/{corpus}/text")
def whole_text(visit: Reader, text_hash: QueryId) -> HTMLResponse:
    with connect() as db:
        found = texts.fetch(db, visit.corpus, [text_hash])["text"].to_pylist()
    if not found:
        raise HTTPException(404, "This corpus has no such text. It may have been erased.")
    return visit.show("text.html", text=found[0][:MOST_CHARACTERS], length=len(found[0]))


@router.post("/{corpus}/review")
def correct_in_review(visit: Editor, text_hash: FormId, label: FormText) -> Response:
    return _correct(visit, text_hash, label, "review")


@router.post("/{corpus}/documents")
def correct_in_cell(visit: Editor, text_hash: FormId, label: FormText) -> Response:
    return _correct(visit, text_hash, label, "documents")


@router.post("/{corpus}/uncorrect")
def undo_correction(visit: Editor, text_hash: FormId) -> Response:
    with connect() as db:
        reviews.undo(db, visit.corpus, [text_hash])
    return visit.done("uncorrection", "review")


def _correct(visit: Visit, text_hash: int, label: str, page: str) -> Response:
    """Store a correction, and go back to the page that sent it."""
    # A browser sends each line break in a form as CRLF.
    labels = {text_hash: label.replace("\r\n", "\n")}
    with connect() as db:
        reviews.correct(db, visit.corpus, labels, visit.user.get_name())
    return visit.done("correction", page)
