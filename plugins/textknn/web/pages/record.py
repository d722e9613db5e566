"""One record: its text, its labels over time, the model's view of it, and a form to correct it."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response

from textknn.languages import _
from textknn.store import champions, corrections, shown_records, texts
from textknn.store.database import connect
from textknn.store.search import MOST_WORDS
from textknn.web.passages import passages
from textknn.web.rows import MACRO_VALUES, listing
from textknn.web.visit import QueryId, QueryText, Reader

DUPLICATES_SHOWN = 10
# One of this corpus's lists, with its parameters. Nothing else can be linked to by it.
ListPage = Annotated[str, Query(pattern=r"^((review|records|documents)(\?[^\x00]*)?)?$")]

router = APIRouter()


@router.get("/{corpus}/record")
@router.get("/{corpus}/text")
def record(
    visit: Reader,
    record_id: Annotated[QueryText, Query(alias="id")] = "",
    text_hash: QueryId | None = None,
    q: QueryText = "",
    back: ListPage = "",
) -> Response:
    """`q` has words to mark. `back` is the list that led here."""
    corpus = visit.corpus
    with connect() as db:
        version = shown_records.version_of(db, corpus, record_id, text_hash)
        if version is None:
            raise HTTPException(404, _("This corpus has no such record. It may have been erased."))
        [text] = texts.fetch_few(db, corpus, [version.text_hash])["text"].to_pylist()
        live = champions.live_model(db, corpus)
        values = {
            "listing": listing(db, visit, [version], neighbours=True),
            "history": corrections.history(db, corpus, version.id) if version.is_live else [],
            "duplicates": shown_records.duplicates(db, corpus, version, DUPLICATES_SHOWN + 1),
        }
    return visit.show(
        "record.html",
        version=version,
        passages=passages(text, live[1].analyzer if live else None),
        words=q.split()[:MOST_WORDS],
        back=back,
        duplicates_shown=DUPLICATES_SHOWN,
        **values | MACRO_VALUES,
    )
