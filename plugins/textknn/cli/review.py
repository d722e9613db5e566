"""`textknn review`: correcting labels without a login."""

from typing import TYPE_CHECKING

import click

from textknn.cli.corpora import corpus_option, opened, user
from textknn.labels import shown

if TYPE_CHECKING:
    from textknn.store.corpora import Corpus
    from textknn.store.database import Database

USUAL_LISTS = ("queue", "unanswered", "conflicts", "suspects")

new_classes_option = click.option(
    "--new-classes", is_flag=True, help="Allow labels that the corpus has never had."
)


@click.group()
def review() -> None:
    """Correct labels, one by one or in a spreadsheet."""


@review.command()
@click.option("--out", required=True, metavar="FILE", help="An .xlsx or .csv file.")
@corpus_option
@click.option(
    "--limit", type=click.IntRange(1), default=200, show_default=True, help="Rows of each list."
)
@click.option(
    "--list",
    "lists",
    type=click.Choice([*USUAL_LISTS, "unsure"]),
    multiple=True,
    default=USUAL_LISTS,
    help="A list to write. Repeat it for several.  [default: all but unsure]",
)
def export(out: str, name: str, limit: int, lists: tuple[str, ...]) -> None:
    """Write the texts that would teach most, and the doubtful labels, to a spreadsheet."""
    from textknn.cli.sheets import ANSWER, write_queue

    with opened(name) as (db, corpus):
        count = write_queue(db, corpus, out, lists, limit)
    click.echo(
        f"Wrote {count:,} rows to {out}. Fill in {ANSWER}, then run `textknn review import`."
    )


@review.command("import")
@click.argument("file")
@corpus_option
@new_classes_option
def import_(file: str, name: str, new_classes: bool) -> None:
    """Apply a filled-in spreadsheet: all of its corrections, or none."""
    from textknn.cli.sheets import read_corrections

    with opened(name) as (db, corpus):
        labels = read_corrections(db, corpus, file, new_classes)
        count = _save(db, corpus, labels)
    click.echo(f"Labels corrected: {count:,}")


@review.command("correct")
@click.argument("record", metavar="ID")
@click.argument("label")
@corpus_option
@new_classes_option
def correct_one(record: str, label: str, name: str, new_classes: bool) -> None:
    """Give one record a label. Divide several classes by |, and levels by >."""
    from textknn.store.review import hashes_of, spelled

    with opened(name) as (db, corpus):
        label = spelled(db, corpus, [label], new_classes=new_classes)[label]
        _save(db, corpus, {hashes_of(db, corpus, [record])[record]: label})
    click.echo(f"{record} is now {shown(label)}.")


def _save(db: "Database", corpus: "Corpus", labels: dict[int, str]) -> int:
    """Save labels by text hash, name each of someone else's that this replaces, and count them."""
    from textknn.store.corrections import Edit, save
    from textknn.store.erasures import live_ids

    edits = [Edit(text, label) for text, label in labels.items()]
    changed = [each for each in save(db, corpus, edits, user()) if each.outcome == "saved"]
    replaced = {
        each.text_hash: each.before
        for each in changed
        if each.before.label and each.before.by != each.now.by
    }
    for text, (record, *_) in live_ids(db, corpus, list(replaced)).items():
        before = replaced[text]
        click.echo(f"{record} was {shown(before.label or '')}, as corrected by {before.by}.")
    return len(changed)


@review.command()
@click.argument("record", metavar="ID")
@corpus_option
def history(record: str, name: str) -> None:
    """Show the labels that a record has had, and who gave them."""
    from textknn.store import corrections
    from textknn.store.review import hashes_of

    with opened(name) as (db, corpus):
        hashes_of(db, corpus, [record])  # Raises if there is no such record.
        events = corrections.history(db, corpus, record)
    for event in events:
        when = f"{event.at.astimezone():%Y-%m-%d %H:%M %Z}"
        click.echo(f"{when}  {event.kind:<9}  {event.by}  {shown(event.label or '')}".rstrip())
    if not events:
        click.echo(f"{record} has never had a label.")


@review.command()
@click.argument("ids", nargs=-1, required=True)
@corpus_option
def undo(ids: tuple[str, ...], name: str) -> None:
    """Withdraw the corrections of records."""
    from textknn.store import review as stored

    with opened(name) as (db, corpus):
        hashes = stored.hashes_of(db, corpus, ids)
        count = stored.undo(db, corpus, list(hashes.values()), user())
    click.echo(f"Corrections withdrawn: {count:,}")
