"""Files: what each version of each file did, and accepting or withdrawing one."""

from functools import partial

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse

from textknn.errors import InputError
from textknn.ingestion import decisions
from textknn.languages import N_, _
from textknn.settings.corpus import load_corpus
from textknn.settings.reading import ReadSettings
from textknn.store import files
from textknn.store.corpora import lock, lookup
from textknn.store.database import Database, connect
from textknn.store.files import FileVersion
from textknn.store.records import Changes
from textknn.web.visit import Editor, FormId, FormText, Page, PageNumber, QueryText, Reader, Visit

FILES = 25
CHANGES_IN_WORDS = {
    "added": N_("Records added: %(count)s."),
    "removed": N_("Records removed: %(count)s."),
    "changed": N_("Given another text: %(count)s."),
    "labelled": N_("Newly labelled: %(count)s."),
    "relabelled": N_("Relabelled: %(count)s."),
    "lost_label": N_("Unlabelled again: %(count)s."),
}

router = APIRouter()


@router.get("/{corpus}/files")
def list_files(visit: Reader, search: QueryText = "", page: PageNumber = 1) -> HTMLResponse:
    search = search.strip()
    found = Page([], page, has_next=False)
    with connect() as db:
        if corpus := lookup(db, visit.summary.name):
            found = Page.of(partial(files.latest, db, corpus, search), page, FILES)
    return visit.show("files.html", files=found, search=search)


@router.post("/{corpus}/files/accept")
def accept(
    visit: Editor,
    file: FormText,
    version: FormId,
    text_column: FormText = "",
    label_column: FormText = "",
    id_column: FormText = "",
) -> Response:
    """Put a held file in, read by any columns that are named, or a withdrawn one back."""
    columns = {"text_column": text_column, "label_column": label_column, "id_column": id_column}
    named = {setting: name.strip() for setting, name in columns.items() if name.strip()}
    reading = ReadSettings.parse(named).model_dump(mode="json", exclude_unset=True)
    settings, changes = load_corpus(visit.summary.name), Changes()
    with connect() as db:
        found = _as_it_is_now(db, visit, file, version)
        if found.state != "published":
            by = visit.user.get_name()
            changes = decisions.accept(db, visit.corpus, settings, [found], reading, by)
    return _done(visit, _("%(file)s is accepted.", file=file), changes)


@router.post("/{corpus}/files/withdraw")
def withdraw(visit: Editor, file: FormText, version: FormId) -> Response:
    """Take a version out as if it had never come, or dismiss one that is held."""
    changes = Changes()
    with connect() as db:
        found = _as_it_is_now(db, visit, file, version)
        if found.id != version:
            raise _outdated(file)
        if found.standing in ("published", "held"):
            changes = decisions.withdraw(db, visit.corpus, [found], visit.user.get_name())
    return _done(visit, _("%(file)s is withdrawn. Accepting it undoes this.", file=file), changes)


def _as_it_is_now(db: Database, visit: Visit, file: str, version: int) -> FileVersion:
    """The version that a form names, once any ingest or earlier click has ended.

    A held version that is accepted gives way to a published one, which is then given in its place.
    """
    lock(db, visit.corpus, "records")
    versions = files.versions(db, visit.corpus, "published", "held", "withdrawn", names=[file])
    for each in versions:
        is_its_acceptance = each.id > version and each.state == "published" and each.decided_by
        if each.id == version or is_its_acceptance:
            return each
    raise _outdated(file)


def _outdated(file: str) -> InputError:
    return InputError(_("%(file)s has changed since the page was shown. Look again.", file=file))


def _done(visit: Visit, notice: str, changes: Changes) -> Response:
    counts = {words: getattr(changes, field) for field, words in CHANGES_IN_WORDS.items()}
    effects = [_(words, count=f"{count:,}") for words, count in counts.items() if count]
    return visit.done(" ".join([notice, *effects]), "files")
