"""A version's new words and removals as people see them: listed, searched, and with their past."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

from textknn.store.corpora import Corpus
from textknn.store.database import Database, Window
from textknn.store.words import Decision, spelling
from textknn.text.folding import fold_strings

# `undecided` and `removals` are the new words and the removals that nobody has decided on.
Show = Literal["undecided", "removals", "accepted", "rejected", "all"]
# Of one word, such as 台湾, 台灣 and 臺灣.
MOST_SPELLINGS = 20


@dataclass(frozen=True)
class Entry:
    """A row of a run's dictionary, or with no `origin` a word that the dictionary lacks."""

    word: str
    spelling: str
    origin: str | None = None
    used: bool = False
    """Whether the run's model has it as a word."""
    split: bool = False
    """Whether the run's model removes it."""
    rule: str | None = None
    """Why discovery proposed to remove it, if it did."""
    count: int | None = None
    cohesion: float | None = None
    left_entropy: float | None = None
    right_entropy: float | None = None
    score: float | None = None
    contexts: Sequence[dict[str, Any]] = ()
    decision: Decision | None = None
    """Today's, which may be later than the run."""
    decided_by: str | None = None


@dataclass(frozen=True)
class WordChange:
    """The coming or going of a new word, or of a removal, with a new champion."""

    removal: bool
    change: Literal["came", "went"]
    reason: str
    model_version: int
    day: date


def listed(
    db: Database, run_id: int, removals: bool, undecided: bool, limit: int | None
) -> list[Entry]:
    """A run's new words, best first, or its removals, the most often joined first."""
    return db.all(
        Entry, "dictionary_entries", run=run_id, removals=removals, undecided=undecided, limit=limit
    )


def discovered(db: Database, run_id: int) -> list[str]:
    """The new words that a run's discovery found, whatever people decided on them."""
    return db.column("discovered_words", run=run_id)


def search(
    db: Database, corpus: Corpus, run_id: int | None, show: Show, part: str, window: Window
) -> list[Entry]:
    """The words that contain `part` in any spelling, among a run's and those decided on."""
    return _matching(db, corpus, run_id, show, part, window, whole=False)


def spellings_of(db: Database, corpus: Corpus, run_id: int | None, word: str) -> list[Entry]:
    """Like `search`, for whole words."""
    found = discovered(db, run_id) if run_id else []
    written = dict(zip(fold_strings(found), found, strict=True)).get(spelling(word), word)
    return _matching(db, corpus, run_id, "all", written, Window(MOST_SPELLINGS), whole=True)


def _matching(
    db: Database,
    corpus: Corpus,
    run_id: int | None,
    show: Show,
    typed: str,
    window: Window,
    whole: bool,
) -> list[Entry]:
    # The first release stored no folded spelling, so the word is also looked for as it is given.
    return db.all(
        Entry,
        "search_words",
        corpus=corpus.id,
        run=run_id,
        show=show,
        typed=typed.strip(),
        spelling=spelling(typed),
        whole=whole,
        **window._asdict(),
    )


def history(db: Database, corpus: Corpus, spellings: Collection[str]) -> list[WordChange]:
    """Each time that a word came or went, as a new word or as a removal, oldest first."""
    return db.all(WordChange, "word_history", corpus=corpus.id, words=list(spellings))
