"""Classes: today's classes, and renaming, merging and retiring them, with a log and an undo."""

from collections.abc import Collection, Sequence
from typing import Annotated, Literal

from fastapi import APIRouter, Form, HTTPException, Response
from fastapi.responses import HTMLResponse

from textknn.errors import InputError
from textknn.labels import LabelKind
from textknn.languages import _
from textknn.store import classes, look_alikes, naming
from textknn.store.classes import Change, ClassCount, Remains
from textknn.store.database import Database, connect
from textknn.store.typed_labels import typed_class, with_parents
from textknn.web.visit import Editor, FormId, FormText, Page, PageNumber, Reader, Visit

CHANGES = 20

router = APIRouter()


@router.get("/{corpus}/classes")
def list_classes(visit: Reader, page: PageNumber = 1) -> HTMLResponse:
    if not visit.summary.has_records:
        return visit.show("classes.html", classes={}, log=Page([], 1, False), hints=[], seen=0)
    with connect() as db:
        log = classes.log(db, visit.corpus)[::-1]
        rows = _by_name(classes.listed(db, visit.corpus), naming.label_kind(db, visit.corpus))
        hints = look_alikes.find(db, visit.corpus, visit.today)
    return visit.show(
        "classes.html",
        classes=rows,
        log=Page.of(lambda window: log[window.offset :], page, CHANGES),
        hints=hints,
        seen=len(log),
    )


def _by_name(counts: Sequence[ClassCount], kind: LabelKind) -> dict[str, ClassCount | None]:
    """Each class in order. A level that is only above others can be changed, but has no count."""
    own = {count.name: count for count in counts}
    return {name: own.get(name) for name in sorted(with_parents(own, kind))}


@router.post("/{corpus}/classes")
def change(
    visit: Editor,
    seen: FormId,
    action: Annotated[Literal["move", "retire"], Form()],
    ticked: Annotated[list[str], Form(alias="class", default_factory=list)],
    name: FormText = "",
) -> Response:
    """Give the ticked classes a name, which renames or merges them, or retire them."""
    # A browser sends each line break in a form as CRLF.
    chosen = [each.replace("\r\n", "\n") for each in ticked]
    if not chosen:
        raise InputError(_("Tick at least one class."))
    new_name = name.strip() if action == "move" else None
    if new_name == "":
        raise InputError(_("Type the new name, or that of the class to merge into."))
    by = visit.user.get_name()
    with connect() as db:
        classes.lock_for_change(db, visit.corpus)
        log = classes.log(db, visit.corpus)
        if unseen := [each for each in log if each.number > seen]:
            made = unseen[0]
            # A name may have come to mean another class, so only a second click may pass.
            if made.changed_by != by or not _is_asked_for(db, visit, made, chosen, new_name):
                raise HTTPException(
                    409, _("The classes have changed since the page was shown. Look again.")
                )
        elif new_name:
            made = classes.move(db, visit.corpus, chosen, new_name, by)
        else:
            made = classes.retire(db, visit.corpus, chosen, by)
    notice = _("Change %(number)s: %(change)s.", number=made.number, change=made)
    return visit.done(notice, "classes")


def _is_asked_for(
    db: Database, visit: Visit, made: Change, chosen: Collection[str], new_name: str | None
) -> bool:
    """Whether a change stands that gave the chosen classes this name, or with None retired them."""
    if new_name:
        new_name = typed_class(new_name, naming.label_kind(db, visit.corpus), made.names)
    same_classes = set(made.old_names) == set(chosen) - {new_name}
    return made.stands and same_classes and made.new_name == new_name


@router.post("/{corpus}/classes/undo")
def undo(visit: Editor, number: FormId) -> Response:
    """The form names its change, so the second of two clicks finds its work done."""
    with connect() as db:
        classes.lock_for_change(db, visit.corpus)
        log = classes.log(db, visit.corpus)
        undone = next((each for each in log if each.number == number and each.undone_by), None)
        remains = Remains()
        if undone is None:
            undone, remains = classes.undo(db, visit.corpus, number, visit.user.get_name())
    return visit.done(" ".join(classes.undo_in_words(undone, remains)), "classes")
