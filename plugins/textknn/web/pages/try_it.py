"""Try it: one pasted text, with its segmentation, its answer and the neighbours behind that."""

import re
from typing import Annotated, Any

import pyarrow as pa
from fastapi import APIRouter, Depends
from fastapi.responses import HTMLResponse
from starlette.exceptions import HTTPException

from textknn.errors import InputError
from textknn.languages import _
from textknn.settings.corpus import load_corpus
from textknn.store import champions, texts
from textknn.store.corpora import Corpus
from textknn.store.database import connect
from textknn.text.cleaning import clean
from textknn.text.personal import mask_text
from textknn.web.access import check_form
from textknn.web.afterwards import Afterwards
from textknn.web.pages.labelling import is_from_script
from textknn.web.passages import passages
from textknn.web.rows import MACRO_VALUES
from textknn.web.visit import Reader, Visit
from textknn.web.warm_up import warm_up

MOST_CHARACTERS = 100_000
# A text that is too long comes back in its form, up to this size. A character can take 12 bytes.
MOST_FORM_BYTES = 16 << 20
SEGMENTED_CHARACTERS = 2000
# What may be the start of a number or an email address, at the very end of an excerpt.
_CUT_SHORT = re.compile(r"[\d\s()（）.．@＠+_a-zA-Zａ-ｚＡ-Ｚ－-]+\Z")

router = APIRouter()


@router.get("/{corpus}/try")
def blank(visit: Reader, afterwards: Afterwards) -> HTMLResponse:
    """The page before a text is pasted."""
    if visit.champion is None:
        return visit.show("untrained.html", tab="try")
    afterwards.add(warm_up, visit.corpus, with_encoder=True)
    return _show(visit, "")


async def _pasted(visit: Reader) -> str | None:
    """The form's text, or None if it is too large even to send back."""
    try:
        form = await visit.request.form(max_files=0, max_part_size=MOST_FORM_BYTES)
    except HTTPException:
        return None
    check_form(visit.request, visit.user, str(form.get("token", "")))
    # A browser sends each line break in a form as CRLF.
    return str(form.get("text", "")).replace("\r\n", "\n")


@router.post("/{corpus}/try")
def try_it(visit: Reader, text: Annotated[str | None, Depends(_pasted)]) -> HTMLResponse:
    if text is None or len(text) > MOST_CHARACTERS:
        problem = _(
            "This page takes up to %(most)s characters. `textknn classify` takes longer texts.",
            most=f"{MOST_CHARACTERS:,}",
        )
        return _show(visit, text or "", problem=problem)
    return _show(visit, text, answer=explain(visit.corpus, text))


def _show(
    visit: Visit, text: str, answer: dict[str, Any] | None = None, problem: str | None = None
) -> HTMLResponse:
    values = {"text": text, "answer": answer, "problem": problem, **MACRO_VALUES}
    status = 400 if problem else 200
    return visit.show("try_it.html", status, is_from_script=is_from_script(visit), **values)


def explain(corpus: Corpus, text: str) -> dict[str, Any]:
    """The champion's answer, with each neighbour's excerpt and the text's tokens and passages."""
    settings = load_corpus(corpus.name)
    cleaned = clean(pa.array([text]), settings.drop_lines)
    with connect() as db:
        live = champions.live_model(db, corpus)
        if live is None:
            raise InputError(_("There is no model yet."))
        version, model = live
        answering = champions.live_answer_settings(db, version, settings)
        explained = answering.model_copy(update={"explain": True})
        [answer] = model.answer(cleaned, explained).to_pylist()
        neighbours = answer["neighbours"] or []
        excerpts = texts.excerpts(db, corpus, [each["text_hash"] for each in neighbours])

    whole = mask_text(cleaned[0].as_py())
    fold_text = model.analyzer.folding.fold_text
    new_words = {fold_text(word) for word, uses in model.analyzer.words.items() if uses != 0}
    tokens = model.analyzer.segmenter.cut(whole[:SEGMENTED_CHARACTERS])
    return answer | {
        "labels": answer.get("labels"),
        "version": version,
        "neighbours": [
            each | {"excerpt": _masked(excerpts.get(each["text_hash"], ""))} for each in neighbours
        ],
        "passages": passages(whole, model.analyzer),
        "tokens": [(token, fold_text(token) in new_words) for token in tokens],
        "unshown": max(0, len(whole) - SEGMENTED_CHARACTERS),
    }


def _masked(excerpt: str) -> str:
    """An excerpt without personal numbers, even one that its end has cut past recognition."""
    masked = mask_text(excerpt)
    return _CUT_SHORT.sub("…", masked) if len(excerpt) >= texts.EXCERPT_CHARACTERS else masked
