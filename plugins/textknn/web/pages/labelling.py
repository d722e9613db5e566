"""Giving, withdrawing and undoing labels, from any page that lists records.

The script gets back the new state of each row. A plain form is sent on to a whole page.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated

from fastapi import APIRouter, Form, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, Field, Json

from textknn import review_queue
from textknn.errors import InputError
from textknn.labels import classes_of, label_of, shown
from textknn.languages import _, ngettext
from textknn.store import corrections, naming, review
from textknn.store.corrections import Edit, Saved
from textknn.store.database import Database, connect
from textknn.store.typed_labels import with_parents
from textknn.web import notices
from textknn.web.afterwards import Afterwards
from textknn.web.pages.review import labels_wanted
from textknn.web.rows import MACRO_VALUES
from textknn.web.visit import Editor, FormId, FormText, Visit, page_behind

MOST_EDITS = 200

Revision = Annotated[int, Field(ge=0, lt=2**63)]


class Choice(BaseModel):
    """The classes that someone chose for a text. None withdraws its correction."""

    text_hash: int = Field(ge=-(2**63), lt=2**63)
    classes: list[str] | None
    seen: Revision | None = None
    """The revision that the row showed. If another has come since, nothing is saved."""


# A button sends one class, and a set's form as many as are ticked.
FormClasses = Annotated[list[str], Form(alias="label", default_factory=list)]
FormSeen = Annotated[Revision | None, Form()]
FormChoices = Annotated[
    list[Json[Choice]], Form(alias="edit", default_factory=list, max_length=MOST_EDITS)
]
FormRevisions = Annotated[list[Revision], Form(alias="revision", max_length=MOST_EDITS)]

router = APIRouter()


@router.post("/{corpus}/review")
def label_one(
    visit: Editor,
    afterwards: Afterwards,
    text_hash: FormId,
    classes: FormClasses,
    seen: FormSeen = None,
    typed: FormText = "",
    is_new: Annotated[bool, Form(alias="new")] = False,
) -> Response:
    """A row's own form, as it is sent without the script."""
    # A browser sends each line break in a form as CRLF.
    chosen = [name.replace("\r\n", "\n") for name in (*classes, typed.strip()) if name]
    with _saving(visit, afterwards) as db:
        if typed.strip() and not is_new:
            _refuse_unknown(db, visit, typed)
        saved = _save(db, visit, [Choice(text_hash=text_hash, classes=chosen, seen=seen)])
    return _outcome(visit, saved)


@router.post("/{corpus}/labels")
def label_many(visit: Editor, afterwards: Afterwards, choices: FormChoices) -> Response:
    """The rows that are ticked, or whatever the script has to save."""
    if not choices:
        raise InputError(_("Select at least one record."))
    with _saving(visit, afterwards) as db:
        saved = _save(db, visit, choices)
    return _outcome(visit, saved)


@router.post("/{corpus}/uncorrect")
def withdraw(
    visit: Editor, afterwards: Afterwards, text_hash: FormId, seen: FormSeen = None
) -> Response:
    with _saving(visit, afterwards) as db:
        saved = _save(db, visit, [Choice(text_hash=text_hash, classes=None, seen=seen)])
    return _outcome(visit, saved)


@router.post("/{corpus}/undo")
def undo(visit: Editor, afterwards: Afterwards, revisions: FormRevisions) -> Response:
    with _saving(visit, afterwards) as db:
        saved = corrections.revert(db, visit.corpus, revisions, visit.user.get_name())
    return _outcome(visit, saved, is_undo=True)


def is_from_script(visit: Visit) -> bool:
    """Whether the script sent this request, and will put the answer into its page."""
    return "x-textknn-script" in visit.request.headers


@contextmanager
def _saving(visit: Visit, afterwards: Afterwards) -> Iterator[Database]:
    """A transaction that changes labels. The work that follows it waits until the page is sent."""
    with connect() as db:
        yield db
        follow_ups, db.follow_ups = db.follow_ups, []
    for function, arguments in follow_ups:
        afterwards.add(_follow_up, function, *arguments)
    afterwards.add(review_queue.refresh, visit.corpus)


def _follow_up(function: Callable[..., object], *arguments: object) -> None:
    with connect() as db:
        function(db, *arguments)


def _refuse_unknown(db: Database, visit: Visit, typed: str) -> None:
    """With no script to offer the classes, a name that is none of them may well be a slip."""
    offered = review.classes_on_offer(db, visit.corpus, visit.champion)
    known = with_parents(offered, naming.label_kind(db, visit.corpus))
    [label] = review.spelled(db, visit.corpus, [typed], offered, new_classes=True).values()
    if not known.issuperset(classes_of(label)):
        raise InputError(
            _("There is no class “%(name)s”. To make it, tick “New class”.", name=shown(label))
        )


def _save(db: Database, visit: Visit, choices: Sequence[Choice]) -> list[Saved]:
    names = {name for choice in choices for name in choice.classes or ()}
    offered = review.classes_on_offer(db, visit.corpus, visit.champion)
    spelled = review.spelled(db, visit.corpus, names, offered, new_classes=True)
    # Asked after the spelling, which can make this a corpus of sets.
    several = naming.label_kind(db, visit.corpus).several
    edits = [
        Edit(choice.text_hash, _label(choice.classes, spelled, several), choice.seen)
        for choice in choices
    ]
    return corrections.save(db, visit.corpus, edits, visit.user.get_name())


def _label(chosen: list[str] | None, spelled: dict[str, str], several: bool) -> str | None:
    if chosen is None:
        return None
    if several and not chosen:
        raise InputError(_("Choose at least one class."))
    if not several and len(chosen) != 1:
        raise InputError(_("Choose one class."))
    return label_of(name for typed in chosen for name in classes_of(spelled[typed]))


def _outcome(visit: Visit, saved: list[Saved], is_undo: bool = False) -> Response:
    summary = _summary(saved, is_undo)
    if not is_from_script(visit):
        response = RedirectResponse(_page_after(visit, saved), status_code=303)
        notices.leave(visit.request, response, summary)
        return response
    with connect() as db:
        values = {"kind": naming.label_kind(db, visit.corpus), "wanted": labels_wanted(db, visit)}
    return visit.show(
        "states.html", saved=saved, is_undo=is_undo, summary=summary, **values | MACRO_VALUES
    )


def _page_after(visit: Visit, saved: list[Saved]) -> str:
    """The list again after many rows, and the record's own page after one.

    In a list the next row may have moved up, to where a second click would label it unread.
    """
    query = visit.request.query_params
    if len(saved) > 1:
        return page_behind(visit.request) or visit.url("review")
    return visit.url(
        "record", id=query.get("id"), text_hash=saved[0].text_hash, back=query.get("back") or None
    )


def _summary(saved: list[Saved], is_undo: bool) -> str:
    if clashes := sum(each.outcome == "clash" for each in saved):
        return ngettext(
            "%(num)s record was left as it is, because someone has changed its label meanwhile.",
            "%(num)s records were left as they are, because someone has changed their labels "
            "meanwhile.",
            clashes,
        )
    if is_undo:
        return ngettext("%(num)s change is undone.", "%(num)s changes are undone.", len(saved))
    if len(saved) > 1:
        return ngettext("%(num)s label is saved.", "%(num)s labels are saved.", len(saved))
    if label := saved[0].now.label:
        return _("The label “%(label)s” is saved.", label=shown(label))
    return _("The correction is withdrawn.")
