"""Try it: one pasted text, with its segmentation, its answer and the neighbours behind that."""

import re
from contextlib import suppress
from typing import Annotated, Any

import pyarrow as pa
from fastapi import APIRouter, BackgroundTasks, Depends, Form
from fastapi.responses import HTMLResponse

from textknn.errors import InputError
from textknn.settings.corpus import load_corpus
from textknn.store import champions, texts
from textknn.store.corpora import Corpus
from textknn.store.database import connect
from textknn.text.cleaning import clean
from textknn.text.personal import mask_text
from textknn.web.access import check_form
from textknn.web.visit import Reader

MOST_CHARACTERS = 100_000
SEGMENTED_CHARACTERS = 2000
# What may be the start of a number or an email address, at the very end of an excerpt.
_CUT_SHORT = re.compile(r"[\d\s()（）.．@＠+_a-zA-Zａ-ｚＡ-Ｚ－-]+\Z")

router = APIRouter()


@router.get("/{corpus}/try")
def blank(visit: Reader, afterwards: BackgroundTasks) -> HTMLResponse:
    """The page before a text is pasted."""
    if visit.champion is None:
        return visit.show("untrained.html", tab="try")
    afterwards.add_task(_warm_up, visit.corpus)
    return visit.show("try_it.html", text="", answer=None)


@router.post("/{corpus}/try", dependencies=[Depends(check_form)])
def try_it(visit: Reader, text: Annotated[str, Form()] = "") -> HTMLResponse:
    if len(text) > MOST_CHARACTERS:
        raise InputError(
            f"This page takes up to {MOST_CHARACTERS:,} characters. "
            "`textknn classify` takes longer texts."
        )
    return visit.show("try_it.html", text=text, answer=explain(visit.corpus, text))


def _warm_up(corpus: Corpus) -> None:
    """Load the model and the compiled code while the user is still pasting."""
    with suppress(InputError):  # The real request reports it.
        explain(corpus, "文本")


def explain(corpus: Corpus, text: str) -> dict[str, Any]:
    """The champion's answer, with each neighbour's excerpt and the text's tokens."""
    settings = load_corpus(corpus.name)
    cleaned = clean(pa.array([text]), settings.drop_lines)
    with connect() as db:
        live = champions.live_model(db, corpus)
        if live is None:
            raise InputError("This corpus has no model yet.")
        version, model = live
        answering = champions.live_answer_settings(db, version, settings)
        explained = answering.model_copy(update={"explain": True})
        [answer] = model.answer(cleaned, explained).to_pylist()
        hashes = [neighbour["text_hash"] for neighbour in answer["neighbours"] or ()]
        excerpts = texts.excerpts(db, corpus, hashes)

    whole = mask_text(cleaned[0].as_py())
    fold_text = model.analyzer.folding.fold_text
    new_words = {fold_text(word) for word in model.analyzer.words}
    tokens = model.analyzer.segmenter.cut(whole[:SEGMENTED_CHARACTERS])
    return answer | {
        "labels": answer.get("labels"),
        "version": version,
        "excerpts": {text_hash: _masked(start) for text_hash, start in excerpts.items()},
        "tokens": [(token, fold_text(token) in new_words) for token in tokens],
        "unshown": max(0, len(whole) - SEGMENTED_CHARACTERS),
    }


def _masked(excerpt: str) -> str:
    """An excerpt without personal numbers, even one that its end has cut past recognition."""
    masked = mask_text(excerpt)
    return _CUT_SHORT.sub("…", masked) if len(excerpt) >= texts.EXCERPT_CHARACTERS else masked
