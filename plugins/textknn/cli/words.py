"""`textknn words`: a corpus's dictionary, and the user's decisions on it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from textknn.cli.corpora import corpus_option, opened, user
from textknn.errors import InputError

if TYPE_CHECKING:
    from textknn.store.corpora import Corpus
    from textknn.store.database import Database
    from textknn.store.words import Decision
    from textknn.text.dictionary import Words

STATISTICS = ("count", "cohesion", "left_entropy", "right_entropy", "score")

word_arguments = click.argument("given", metavar="WORD...", nargs=-1, required=True)
version_option = click.option("--version", type=int, help="A stored version, not the champion.")


@click.group()
def words() -> None:
    """See a corpus's new words, and accept, reject or add some."""


@words.command("list")
@corpus_option
@version_option
@click.option("--top", type=click.IntRange(1), help="Only the best.")
@click.option("--undecided", is_flag=True, help="Only those that nobody has decided on.")
def list_(name: str, version: int | None, top: int | None, undecided: bool) -> None:
    """List the dictionary's words, best first, separated by tabs."""
    from textknn.store import words as stored

    with opened(name) as (db, corpus):
        rows = stored.listed(db, _version(db, corpus, version), undecided, top)
    columns = ("word", "used", "decision", *STATISTICS)
    click.echo("\t".join(columns))
    for row in rows:
        click.echo("\t".join(_shown(getattr(row, column)) for column in columns))


@words.command()
@click.argument("word")
@corpus_option
@version_option
def why(word: str, name: str, version: int | None) -> None:
    """Say why a word is in the dictionary or not, and when it came and went."""
    with opened(name) as (db, corpus):
        for line in _explained(db, corpus, _version(db, corpus, version), word):
            click.echo(line)


def _explained(db: "Database", corpus: "Corpus", run: int, typed: str) -> Iterator[str]:
    """The lines of `words why`."""
    from textknn.newwords.rules import REASONS
    from textknn.store import words as stored
    from textknn.store.runs import load_run

    word = stored.spelling(typed)
    if entry := stored.entry(db, run, word):
        state = "in" if entry.used else "left out of"
        yield f"{word} is {state} dictionary {run} ({entry.origin})."
        if entry.count is not None:
            yield _statistics(vars(entry))
        yield from (f"  | {context['text']}" for context in entry.contexts)
    elif candidate := stored.dropped(load_run(db, run), word):
        rule = candidate.rule
        yield f"{word} was dropped from dictionary {run} by the rule {rule!r}: {REASONS[rule]}."
        if candidate.count is not None:
            yield _statistics(vars(candidate))
    elif stored.is_in_base(word):
        yield f"{word} is in jieba's own dictionary, so it is not a new word."
    else:
        yield f"{word} was no candidate for dictionary {run}: too rare, or not shaped like a word."
    for made in stored.decisions_made(db, corpus):
        if made.word == word:
            yield f"  {made.decided_at:%Y-%m-%d}: {made.decision} by {made.decided_by}"
    for event in stored.history(db, corpus, word):
        yield f"  {event.day}: {event.change} with version {event.model_version}, {event.reason}"


def _statistics(values: dict[str, Any]) -> str:
    return "  " + ", ".join(f"{key.replace('_', ' ')} {_shown(values[key])}" for key in STATISTICS)


@words.command()
@word_arguments
@corpus_option
def accept(given: tuple[str, ...], name: str) -> None:
    """Keep words in every later dictionary."""
    _decide(name, dict.fromkeys(given), "accepted")


@words.command()
@word_arguments
@corpus_option
def reject(given: tuple[str, ...], name: str) -> None:
    """Keep words out of every later dictionary."""
    _decide(name, dict.fromkeys(given), "rejected")


@words.command()
@word_arguments
@corpus_option
@click.option("--frequency", type=int, help="As in jieba. Unset, just enough to cut the word out.")
def add(given: tuple[str, ...], name: str, frequency: int | None) -> None:
    """Add words of your own."""
    _decide(name, dict.fromkeys(given, frequency), "added")


@words.command("import")
@click.argument("file")
@corpus_option
def import_(file: str, name: str) -> None:
    """Add the words of a jieba user dictionary."""
    from textknn.text.dictionary import read_dictionary

    _decide(name, read_dictionary(file), "added")


@words.command()
@word_arguments
@corpus_option
def forget(given: tuple[str, ...], name: str) -> None:
    """Withdraw decisions, and leave the words to discovery."""
    from textknn.store import words as stored

    with opened(name) as (db, corpus):
        count = stored.forget(db, corpus, given)
    click.echo(f"Decisions withdrawn: {count}")


@words.command()
@corpus_option
def decisions(name: str) -> None:
    """List the decisions made so far, separated by tabs."""
    from textknn.store import words as stored

    with opened(name) as (db, corpus):
        for made in stored.decisions_made(db, corpus):
            click.echo(
                f"{made.word}\t{made.decision}\t{made.decided_by}\t{made.decided_at:%Y-%m-%d}"
            )


@words.command()
@corpus_option
@version_option
@click.option("--out", metavar="FILE", help="Write here, not to standard output.")
def export(name: str, version: int | None, out: str | None) -> None:
    """Write the dictionary in jieba's format."""
    from textknn.atomic import atomic_file
    from textknn.store import words as stored
    from textknn.text.dictionary import format_dictionary

    with opened(name) as (db, corpus):
        text = format_dictionary(stored.dictionary(db, _version(db, corpus, version)))
    if out:
        with atomic_file(out) as file:
            file.write(text.encode())
    else:
        click.echo(text, nl=False)


def _decide(name: str, given: "Words", decision: "Decision") -> None:
    """Record one decision on some words, and say when it takes effect."""
    from textknn.store import words as stored

    with opened(name) as (db, corpus):
        count = stored.decide(db, corpus, given, decision, user())
    when = "after `textknn rollback --resume`" if corpus.held else "at the next retraining"
    click.echo(f"Words {decision}: {count}. This takes effect {when}.")


def _version(db: "Database", corpus: "Corpus", version: int | None) -> int:
    """The version that was asked for, or else the champion. It must still be stored."""
    from textknn.store import champions, retention

    chosen = champions.champion_id(db, corpus) if version is None else version
    if chosen is None:
        raise InputError(f"{corpus.name} has no champion yet.")
    if chosen not in retention.stored_versions(db, corpus):
        raise InputError(f"{corpus.name} has no stored version {chosen}.")
    return chosen


def _shown(value: Any) -> str:
    """A value as the text of a cell."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.3f}"
    return "" if value is None else str(value)
