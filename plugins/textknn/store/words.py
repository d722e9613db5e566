"""Each run's dictionary, and the user's decisions on words, which outlast every run."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any, Literal, Self

import pyarrow as pa

from textknn.store.corpora import Corpus
from textknn.store.database import Database, Row
from textknn.text.dictionary import Words
from textknn.text.folding import fold_strings, fold_text
from textknn.text.typed_words import check_entry

Decision = Literal["accepted", "rejected", "added"]
STATISTICS = ("cohesion", "left_entropy", "right_entropy", "score")
ENTRIES = pa.schema(
    [
        ("word", pa.string()),
        ("spelling", pa.string()),
        ("frequency", pa.int64()),
        ("origin", pa.string()),
        ("used", pa.bool_()),
        ("split", pa.bool_()),
        ("rule", pa.string()),
        ("count", pa.int64()),
        *((name, pa.float64()) for name in STATISTICS),
        ("contexts", pa.string()),
    ]
)


@dataclass(frozen=True)
class WordDecision:
    word: str
    decision: Decision
    frequency: int | None
    decided_by: str
    decided_at: datetime


@dataclass(frozen=True)
class DictionaryChange:
    """A run's dictionary against the champion's. The first three count new words alone."""

    dictionary_words: int
    words_added: int
    words_removed: int
    removals: int
    removals_came: int
    removals_went: int
    # The share of tokens that are cut differently.
    changed_share: float

    @classmethod
    def between(cls, before: Words, after: Words, changed_share: float) -> Self:
        old_removals, new_removals = _removals(before), _removals(after)
        old_words, new_words = before.keys() - old_removals, after.keys() - new_removals
        return cls(
            dictionary_words=len(new_words),
            words_added=len(new_words - old_words),
            words_removed=len(old_words - new_words),
            removals=len(new_removals),
            removals_came=len(new_removals - old_removals),
            removals_went=len(old_removals - new_removals),
            changed_share=changed_share,
        )


def _removals(words: Words) -> set[str]:
    return {word for word, frequency in words.items() if frequency == 0}


def spelling(word: str) -> str:
    """The form in which models see a word, so that a decision covers all its spellings."""
    return fold_text(word.strip())


def decide(
    db: Database, corpus: Corpus, words: Words, decision: Decision, by: str
) -> dict[Decision, int]:
    """Record a decision on words, each with a frequency or None. The next retraining applies it.

    A word with the frequency 0 is rejected, since that is what the 0 means to jieba. Gives the
    number of words that got each decision.
    """
    chosen = {spelling(word): frequency for word, frequency in words.items()}
    for word, frequency in chosen.items():
        check_entry(word, frequency)
    made = ["rejected" if frequency == 0 else decision for frequency in chosen.values()]
    db.execute(
        "decide_words",
        corpus=corpus.id,
        words=list(chosen),
        frequencies=[frequency or None for frequency in chosen.values()],
        decisions=made,
        by=by,
    )
    return dict(Counter(made)) or {decision: 0}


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
    """A dictionary's rows: what discovery found, overruled by what the user decided.

    `found` has the new words, and the removals, which have the frequency 0.
    """
    spellings = fold_strings([row["word"] for row in found])
    rows = [{**row, "spelling": folded} for row, folded in zip(found, spellings, strict=True)]
    for word in sorted(decided.keys() - set(spellings)):
        rows.append({"word": word, "spelling": word, "frequency": None, "contexts": []})
    for row in rows:
        if row["spelling"] in decided:
            decision, frequency = decided[row["spelling"]]
            is_rejected = decision == "rejected"
            row.update(origin=decision, used=not is_rejected, split=is_rejected)
            row["frequency"] = 0 if is_rejected else frequency or row["frequency"] or None
        else:
            is_removal, applies = row["frequency"] == 0, not accepted_only
            row.update(
                origin="discovered", used=applies and not is_removal, split=applies and is_removal
            )
    return rows


def in_force(rows: Sequence[Row]) -> dict[str, int | None]:
    """The words and removals that apply, among the rows that `entries` gave."""
    return {row["word"]: row["frequency"] for row in rows if row["used"] or row["split"]}


def store(db: Database, run_id: int, rows: Sequence[Row], change: DictionaryChange) -> None:
    """Store a run's dictionary, from the rows that `entries` gave."""
    encoded = [{**row, "contexts": json.dumps(row["contexts"], ensure_ascii=False)} for row in rows]
    db.copy("dictionary_words", pa.Table.from_pylist(encoded, ENTRIES), run_id=run_id)
    db.execute("set_dictionary", run=run_id, **asdict(change))


def dictionary(db: Database, run_id: int) -> dict[str, int | None]:
    """What a run's model adds to jieba's words, in the order of loading. Its removals have 0."""
    return {row["word"]: row["frequency"] for row in db.rows("dictionary", run=run_id)}


def by_spelling(db: Database, run_id: int) -> dict[str, int | None]:
    """A run's `dictionary`, with its words spelled as decisions spell them."""
    words = dictionary(db, run_id)
    return dict(zip(fold_strings(words), words.values(), strict=True))
