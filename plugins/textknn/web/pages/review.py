"""Review, and a confusion matrix cell's documents: lists in which one click corrects a label."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Form, HTTPException, Response
from fastapi.responses import HTMLResponse

from textknn.errors import InputError
from textknn.labels import classes_of, label_of
from textknn.store import evaluation, naming, texts
from textknn.store import review as reviews
from textknn.store.database import Database, connect
from textknn.web.pages.model import find_run
from textknn.web.visit import (
    Editor,
    FormId,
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

# A button sends one class, and a set's form as many as are ticked.
FormClasses = Annotated[list[str], Form(alias="label", default_factory=list)]

router = APIRouter()


class Choices:
    """The classes on offer. A few get a button each, and of many only the likely ones do."""

    def __init__(self, db: Database, visit: Visit, run_id: int) -> None:
        self.classes = reviews.classes_on_offer(db, visit.corpus, run_id)
        self.several = naming.label_kind(db, visit.corpus).several
        confusion = find_run(db, visit, run_id).metrics.confusion
        cells = sorted(confusion, key=lambda cell: (-confusion[cell], cell[0]))
        labels = {label for cell in cells for label in cell if label is not None}
        self._new_names = naming.renamed(db, visit.corpus, labels, run_id)
        # Under today's names: the classes of the texts that were answered with each class.
        self._truths: dict[str, list[str]] = defaultdict(list)
        for truth, predicted in cells:
            for name in _classes(self.today(predicted)):
                self._truths[name] += _classes(self.today(truth))
        truths = (name for truth, _ in cells for name in _classes(self.today(truth)))
        self._commonest = list(dict.fromkeys(truths))[:LIKELY_CLASSES]

    def today(self, label: str | None) -> str | None:
        """A label of the run's confusion matrix, under today's names."""
        return label and self._new_names.get(label, label)

    def buttons(self, *candidates: str | None) -> list[str]:
        """The candidates' classes, then those most often taken for them, then the commonest."""
        given = list(dict.fromkeys(name for label in candidates for name in _classes(label)))
        if len(self.classes) <= MOST_BUTTONS:
            return self.classes + [name for name in given if name not in self.classes]
        mistaken = [truth for name in given for truth in self._truths[name]]
        likely = list(dict.fromkeys([*given, *mistaken, *self._commonest]))
        return likely[: max(LIKELY_CLASSES, len(given))]

    @staticmethod
    def ticked(label: str | None) -> list[str]:
        """The classes that a set's form starts with."""
        return _classes(label)


def _classes(label: str | None) -> list[str]:
    return classes_of(label) if label else []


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
def correct_in_review(visit: Editor, text_hash: FormId, classes: FormClasses) -> Response:
    return _correct(visit, text_hash, classes, "review")


@router.post("/{corpus}/documents")
def correct_in_cell(visit: Editor, text_hash: FormId, classes: FormClasses) -> Response:
    return _correct(visit, text_hash, classes, "documents")


@router.post("/{corpus}/uncorrect")
def undo_correction(visit: Editor, text_hash: FormId) -> Response:
    with connect() as db:
        reviews.undo(db, visit.corpus, [text_hash])
    return visit.done("uncorrection", "review")


def _correct(visit: Visit, text_hash: int, classes: list[str], page: str) -> Response:
    """Store a correction, and go back to the page that sent it."""
    # A browser sends each line break in a form as CRLF.
    chosen = [name.replace("\r\n", "\n") for name in classes if name]
    with connect() as db:
        is_set = naming.label_kind(db, visit.corpus).several
        if not chosen or (len(chosen) > 1 and not is_set):
            raise InputError("Choose at least one class." if is_set else "Choose one class.")
        offered = reviews.classes_on_offer(db, visit.corpus, visit.champion or 0)
        spelled = reviews.spelled(db, visit.corpus, chosen, offered, new_classes=True)
        label = label_of(name for each in spelled.values() for name in classes_of(each))
        assert label is not None
        reviews.correct(db, visit.corpus, {text_hash: label}, visit.user.get_name())
    return visit.done("correction", page)
