"""Each run's dictionary, and the user's decisions on words, which outlast every run."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import date, datetime
from typing import Any, Literal

import pyarrow as pa
import pyarrow.compute as pc

from textknn.errors import InputError
from textknn.store import lake
from textknn.store.corpora import Corpus
from textknn.store.database import Database, Row, Window
from textknn.store.runs import Run
from textknn.text.codes import decode_strings
from textknn.text.dictionary import MAX_FREQUENCY, MAX_WORD_LENGTH, Words
from textknn.text.folding import fold_text
from textknn.text.segmenter import Segmenter

Decision = Literal["accepted", "rejected", "added"]
STATISTICS = ("cohesion", "left_entropy", "right_entropy", "score")
ENTRIES = pa.schema(
    [
        ("word", pa.string()),
        ("frequency", pa.int64()),
        ("origin", pa.string()),
        ("used", pa.bool_()),
        ("count", pa.int64()),
        *((name, pa.float64()) for name in STATISTICS),
        ("contexts", pa.string()),
    ]
)
# The columns that are shown of the candidates that discovery dropped.
DROPPED_SHOWN = pa.schema(
    [("rule", pa.string()), *map(ENTRIES.field, ("word", "count", *STATISTICS))]
)


@dataclass(frozen=True)
class WordDecision:
    word: str
    decision: Decision
    frequency: int | None
    decided_by: str
    decided_at: datetime


@dataclass(frozen=True)
class Entry:
    """A word of a run's dictionary, or one that has only been decided on, with no `origin`."""

    word: str
    origin: str | None
    used: bool
    count: int | None
    cohesion: float | None
    left_entropy: float | None
    right_entropy: float | None
    score: float | None
    contexts: list[dict[str, Any]]
    decision: Decision | None
    decided_by: str | None


@dataclass(frozen=True)
class Dropped:
    """A candidate that discovery turned down. One of the wrong shape has no statistics."""

    word: str
    rule: str
    count: int | None
    cohesion: float | None
    left_entropy: float | None
    right_entropy: float | None
    score: float | None


@dataclass(frozen=True)
class DictionaryChange:
    """A run's dictionary against the champion's."""

    dictionary_words: int
    words_added: int
    words_removed: int
    # The share of tokens that are cut differently.
    changed_share: float


@dataclass(frozen=True)
class WordChange:
    """A word's coming or going with a new champion."""

    change: Literal["came", "went"]
    reason: str
    model_version: int
    day: date


def spelling(word: str) -> str:
    """The form in which models see a word, so that a decision covers all its spellings."""
    return fold_text(word.strip())


def is_in_base(word: str) -> bool:
    """Whether jieba's own dictionary has the word."""
    codes, offsets = decode_strings([word])
    return bool(Segmenter(folded=True).frequencies(codes, offsets[:-1], offsets[1:])[0])


def decide(db: Database, corpus: Corpus, words: Words, decision: Decision, by: str) -> int:
    """Record a decision on words, each with a frequency or None. The next retraining applies it."""
    chosen = {spelling(word): frequency for word, frequency in words.items()}
    for word, frequency in chosen.items():
        if not 0 < len(word) <= MAX_WORD_LENGTH or set(word) & set("\0\t\r\n"):
            raise InputError(
                f"A word is 1 to {MAX_WORD_LENGTH} characters on one line: {word[:40]!r}"
            )
        if frequency is not None and not 0 <= frequency <= MAX_FREQUENCY:
            raise InputError(f"{word}: a frequency is between 0 and {MAX_FREQUENCY:,}.")
    return db.execute(
        "decide_words",
        corpus=corpus.id,
        words=list(chosen),
        frequencies=list(chosen.values()),
        decision=decision,
        by=by,
    )


def forget(db: Database, corpus: Corpus, words: Sequence[str]) -> int:
    """Leave words to discovery again."""
    return db.execute("forget_words", corpus=corpus.id, words=list(map(spelling, words)))


def decisions_made(db: Database, corpus: Corpus) -> list[WordDecision]:
    return db.all(WordDecision, "word_decisions", corpus=corpus.id)


def decisions(db: Database, corpus: Corpus) -> dict[str, list[Any]]:
    """Each decided word's decision and frequency, in the form that a run stores."""
    return {made.word: [made.decision, made.frequency] for made in decisions_made(db, corpus)}


def entries(
    found: Sequence[Row], decided: Mapping[str, list[Any]], accepted_only: bool
) -> list[Row]:
    """A dictionary's rows: what discovery found, overruled by what the user decided."""
    rows = {
        row["word"]: {**row, "origin": "discovered", "used": not accepted_only} for row in found
    }
    for word, (decision, frequency) in decided.items():
        if decision == "rejected":
            if word in rows:
                rows[word]["used"] = False
            continue
        row = rows.setdefault(word, {"word": word, "frequency": None, "contexts": []})
        row.update(origin=decision, used=True)
        if frequency is not None:
            row["frequency"] = frequency
    return list(rows.values())


def store(db: Database, run_id: int, rows: Sequence[Row], change: DictionaryChange) -> None:
    """Store a run's dictionary, from the rows that `entries` gave."""
    encoded = [{**row, "contexts": json.dumps(row["contexts"], ensure_ascii=False)} for row in rows]
    db.copy("dictionary_words", pa.Table.from_pylist(encoded, ENTRIES), run_id=run_id)
    db.execute("set_dictionary", run=run_id, **asdict(change))


def dictionary(db: Database, run_id: int) -> dict[str, int | None]:
    """The words that a run's model adds to jieba's, best first."""
    return {row["word"]: row["frequency"] for row in db.rows("dictionary", run=run_id)}


def listed(db: Database, run_id: int, undecided: bool, limit: int | None) -> list[Entry]:
    """A run's dictionary, best first, or only its words that nobody has decided on."""
    return db.all(
        Entry, "dictionary_entries", run=run_id, word=None, undecided=undecided, limit=limit
    )


def entry(db: Database, run_id: int, word: str) -> Entry | None:
    return db.first(Entry, "dictionary_entries", run=run_id, word=word, undecided=False, limit=1)


def dropped(run: Run, word: str) -> Dropped | None:
    """The rule that dropped a candidate in a run, with its statistics."""
    if not run.paths.get("discover"):
        return None
    table = lake.read_table(run.location("discover"), DROPPED_SHOWN)
    rows = table.filter(pc.field("word") == word).to_pylist()
    return Dropped(**rows[0]) if rows else None


def search(
    db: Database, corpus: Corpus, run_id: int | None, show: str, part: str, window: Window
) -> list[Entry]:
    """The words that contain `part`, among a run's and those that have been decided on.

    `show` is "undecided", "accepted", "rejected" or "all".
    """
    return db.all(
        Entry,
        "search_words",
        corpus=corpus.id,
        run=run_id,
        show=show,
        search=part,
        **window._asdict(),
    )


def history(db: Database, corpus: Corpus, word: str) -> list[WordChange]:
    """Each time that a word came into the live dictionary or went, oldest first."""
    return db.all(WordChange, "word_history", name=corpus.name, word=word)
