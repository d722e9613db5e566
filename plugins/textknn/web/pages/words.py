"""New words and removals, with their contexts, and people's decisions on them."""

from dataclasses import replace
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response
from fastapi.responses import HTMLResponse

from textknn.errors import InputError
from textknn.languages import _
from textknn.newwords.rules import REASONS
from textknn.store import word_lists, words
from textknn.store.database import Database, connect
from textknn.store.runs import load_run
from textknn.store.word_lists import Entry
from textknn.text.typed_words import check_typed, is_one_word
from textknn.web.afterwards import Afterwards
from textknn.web.pages.labelling import is_from_script
from textknn.web.visit import Editor, FormText, Page, PageNumber, QueryText, Reader, Visit
from textknn.word_reasons import warm_up, why_missing

WORDS = 25
# A word that the champion lacks is counted in this much text at most, to answer within a second.
COUNTED_BYTES = 8 << 20

Choice = Literal["accepted", "rejected", "added", "undecided"]

router = APIRouter()


@router.get("/{corpus}/words")
def list_words(
    visit: Reader,
    afterwards: Afterwards,
    show: word_lists.Show = "undecided",
    search: QueryText = "",
    page: PageNumber = 1,
) -> HTMLResponse:
    if not visit.summary.has_records:
        return visit.show("untrained.html", tab="words")
    afterwards.add(warm_up)
    return _page(visit, show, search.strip(), page)


def _page(
    visit: Visit,
    show: word_lists.Show,
    search: str = "",
    number: int = 1,
    typed: str = "",
    refusal: str | None = None,
) -> HTMLResponse:
    """A page of a list. `typed` is a word that could not be added, for the reason `refusal`."""
    with connect() as db:
        fetch = partial(word_lists.search, db, visit.corpus, visit.champion, show, search)
        found = Page.of(fetch, number, WORDS)
        is_missing, dropped = False, None
        if search and number == 1:
            exact = word_lists.spellings_of(db, visit.corpus, visit.champion, search)
            is_missing = not any(row.origin for row in exact)
            if not exact and is_one_word(search) and show == "all":
                # Any word can be decided on, such as one of jieba's own that should be split.
                found = replace(found, rows=[_unlisted(search), *found.rows])
        if is_missing and visit.champion:
            dropped = why_missing(db, load_run(db, visit.champion), search, COUNTED_BYTES)
    return visit.show(
        "words.html",
        400 if refusal else 200,
        words=found,
        show=show,
        search=search,
        is_missing=is_missing,
        dropped=dropped,
        reasons=REASONS,
        typed=typed,
        refusal=refusal,
    )


def _unlisted(word: str) -> Entry:
    """The row of a word that the champion's dictionary lacks, and that nobody has decided on."""
    return Entry(words.spelling(word), words.spelling(word))


@router.post("/{corpus}/words")
def decide(
    visit: Editor,
    word: FormText,
    decision: Annotated[Choice, Form()],
    show: word_lists.Show = "undecided",
) -> Response:
    """The script gets back the word's rows. A plain form is sent on to the word's own list."""
    word = word.strip()
    from_script = is_from_script(visit)
    try:
        with connect() as db:
            _record(db, visit, word, decision)
            rows = word_lists.spellings_of(db, visit.corpus, visit.champion, word)
    except InputError as error:
        if from_script:
            raise
        return _page(visit, show, typed=word, refusal=str(error))
    notice = _notice(word, decision, visit.corpus.held)
    if from_script:
        rows = rows or [_unlisted(word)]
        return visit.show("word_states.html", rows=rows, summary=notice, reasons=REASONS)
    # In the list that was shown, the next row would move up to where a second click decides on it.
    return visit.done(notice, "words", show="all", search=word, page=None)


def _record(db: Database, visit: Visit, word: str, decision: Choice) -> None:
    if decision == "undecided":
        words.forget(db, visit.corpus, [word])
        return
    if not word_lists.spellings_of(db, visit.corpus, visit.champion, word):
        check_typed(word, to_split=decision == "rejected")
    words.decide(db, visit.corpus, {word: None}, decision, visit.user.get_name())


def _notice(word: str, decision: Choice, is_held: bool) -> str:
    """What was decided, and when the live dictionary will follow."""
    made = {
        "accepted": _("“%(word)s” is accepted.", word=word),
        "added": _("“%(word)s” is added.", word=word),
        "rejected": _("“%(word)s” is rejected.", word=word),
        "undecided": _("“%(word)s” is left to discovery again.", word=word),
    }[decision]
    if is_held:
        return f"{made} {_('Promotion is on hold, so the live dictionary stays as it is.')}"
    return f"{made} {_('This applies from the next retraining.')}"
