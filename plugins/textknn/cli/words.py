"""`textknn words`: a corpus's dictionary, and the user's decisions on it."""

from typing import TYPE_CHECKING

import click

from textknn.cli.corpora import corpus_option, opened, user
from textknn.cli.word_why import STATISTICS, explained, shown
from textknn.errors import InputError

if TYPE_CHECKING:
    from textknn.store.corpora import Corpus
    from textknn.store.database import Database
    from textknn.store.words import Decision
    from textknn.text.dictionary import Words

WORD_COLUMNS = ("word", "used", "decision", *STATISTICS)
REMOVAL_COLUMNS = ("word", "split", "decision", "rule", "count", "score")

word_arguments = click.argument("given", metavar="WORD...", nargs=-1, required=True)
version_option = click.option("--version", type=int, help="A stored version, not the champion.")


@click.group()
def words() -> None:
    """See a corpus's new words and removals, and accept, reject or add words."""


@words.command("list")
@corpus_option
@version_option
@click.option("--top", type=click.IntRange(1), help="Only the best.")
@click.option("--undecided", is_flag=True, help="Only those that nobody has decided on.")
@click.option("--removals", is_flag=True, help="The strings that are split, not the new words.")
def list_(name: str, version: int | None, top: int | None, undecided: bool, removals: bool) -> None:
    """List the dictionary's words, best first, separated by tabs."""
    from textknn.store import word_lists

    with opened(name) as (db, corpus):
        rows = word_lists.listed(db, _version(db, corpus, version), removals, undecided, top)
    columns = REMOVAL_COLUMNS if removals else WORD_COLUMNS
    click.echo("\t".join(columns))
    for row in rows:
        click.echo("\t".join(shown(getattr(row, column)) for column in columns))


@words.command()
@click.argument("word")
@corpus_option
@version_option
def why(word: str, name: str, version: int | None) -> None:
    """Say why a word is in the dictionary, removed or neither, and when it came and went."""
    with opened(name) as (db, corpus):
        for line in explained(db, corpus, _version(db, corpus, version), word):
            click.echo(line)


@words.command()
@word_arguments
@corpus_option
def accept(given: tuple[str, ...], name: str) -> None:
    """Keep words whole in every later dictionary. This overrules a removal."""
    _decide(name, _typed(given, None), "accepted")


@words.command()
@word_arguments
@corpus_option
def reject(given: tuple[str, ...], name: str) -> None:
    """Have words split by every later dictionary, even those that jieba knows."""
    _decide(name, _typed(given, 0), "rejected")


@words.command()
@word_arguments
@corpus_option
@click.option("--frequency", type=int, help="As in jieba. Unset, just enough to cut the word out.")
def add(given: tuple[str, ...], name: str, frequency: int | None) -> None:
    """Add words of your own."""
    _decide(name, _typed(given, frequency), "added")


@words.command("import")
@click.argument("file")
@corpus_option
def import_(file: str, name: str) -> None:
    """Add the words of a jieba user dictionary, and reject those with the frequency 0."""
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
    """Write the dictionary in jieba's format, where a removal has the frequency 0."""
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


def _typed(given: tuple[str, ...], frequency: int | None) -> "Words":
    """The words of a command line, once none is seen to be a slip."""
    from textknn.text.typed_words import check_typed

    for word in given:
        check_typed(word, to_split=frequency == 0)
    return dict.fromkeys(given, frequency)


def _decide(name: str, given: "Words", decision: "Decision") -> None:
    """Record one decision on some words, and say when it takes effect."""
    from textknn.store import words as stored

    with opened(name) as (db, corpus):
        recorded = stored.decide(db, corpus, given, decision, user())
    counts = (f"Words {made}: {count}." for made, count in recorded.items())
    click.echo(" ".join([*counts, _when(corpus)]))


def _when(corpus: "Corpus") -> str:
    """When a decision will change the live dictionary."""
    if corpus.held:
        return (
            "Promotion is on hold, so this takes effect at the first retraining after "
            "`textknn rollback --resume`."
        )
    return "This takes effect at the next retraining."


def _version(db: "Database", corpus: "Corpus", version: int | None) -> int:
    """The version that was asked for, or else the champion. It must still be stored."""
    from textknn.store import champions, retention

    chosen = champions.champion_id(db, corpus) if version is None else version
    if chosen is None:
        raise InputError(f"{corpus.name} has no champion yet.")
    if chosen not in retention.stored_versions(db, corpus):
        raise InputError(f"{corpus.name} has no stored version {chosen}.")
    return chosen
