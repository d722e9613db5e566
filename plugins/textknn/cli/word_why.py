"""What `textknn words why` prints."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from textknn.store.corpora import Corpus
    from textknn.store.database import Database
    from textknn.store.word_lists import Entry
    from textknn.word_reasons import Dropped

STATISTICS = ("count", "cohesion", "left_entropy", "right_entropy", "score")


def explained(db: "Database", corpus: "Corpus", run: int, typed: str) -> Iterator[str]:
    """What a version made of a word in any spelling, then people's decision, then its history."""
    from textknn.store import word_lists, words
    from textknn.store.runs import load_run
    from textknn.word_reasons import why_missing

    spelling = words.spelling(typed)
    entries = [row for row in word_lists.spellings_of(db, corpus, run, typed) if row.origin]
    spellings = {typed, spelling, *(entry.word for entry in entries)}
    for entry in entries:
        yield from _entry(entry, run)
    if not entries:
        dropped = why_missing(db, load_run(db, run), typed)
        if dropped:
            spellings.add(dropped.word)
            yield from _dropped(dropped, run)
        else:
            yield f"{spelling} is not in dictionary {run}, which was made without discovery."
    for made in words.decisions_made(db, corpus):
        if made.word == spelling:
            yield f"  {made.decided_at:%Y-%m-%d}: {made.decision} by {made.decided_by}"
    for event in word_lists.history(db, corpus, spellings):
        change = f"its removal {event.change}" if event.removal else event.change
        yield f"  {event.day}: {change} with version {event.model_version}, {event.reason}"


def _entry(entry: "Entry", run: int) -> Iterator[str]:
    """The lines on a row of a dictionary."""
    from textknn.newwords.rules import REASONS

    if entry.used:
        yield f"{entry.word} is in dictionary {run} ({entry.origin})."
    elif entry.split:
        yield f"{entry.word} is left out of dictionary {run}, which splits it ({entry.origin})."
    else:
        yield f"{entry.word} is left out of dictionary {run} ({entry.origin})."
    if entry.rule:
        yield f"  Discovery removes it by the rule {entry.rule!r}: {REASONS[entry.rule]}."
    yield from _statistics(entry)
    yield from (f"  | {context['text']}" for context in entry.contexts)


def _dropped(dropped: "Dropped", run: int) -> Iterator[str]:
    """The lines on a word that discovery turned down."""
    from textknn.newwords.rules import REASONS

    rule = dropped.rule
    yield f"{dropped.word} was dropped from dictionary {run} by the rule {rule!r}: {REASONS[rule]}."
    yield from _statistics(dropped)
    if rule == "known":
        yield "  It is in jieba's own dictionary. To have it split, reject it."


def _statistics(row: "Entry | Dropped") -> Iterator[str]:
    """A line with the statistics that a row has, if it has any."""
    values = {name.replace("_", " "): getattr(row, name) for name in STATISTICS}
    if known := [f"{name} {shown(value)}" for name, value in values.items() if value is not None]:
        yield f"  {', '.join(known)}"


def shown(value: Any) -> str:
    """A value as the text of a cell."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.3f}"
    return "" if value is None else str(value)
