"""`textknn review`: correcting labels without a login."""

import click

from textknn.cli.corpora import corpus_option, opened, user
from textknn.labels import shown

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
    "--limit", type=click.IntRange(1), default=200, show_default=True, help="Rows of each kind."
)
def export(out: str, name: str, limit: int) -> None:
    """Write the least confident answers and the doubtful training labels to a spreadsheet."""
    from textknn.cli.sheets import ANSWER, write_queue

    with opened(name) as (db, corpus):
        count = write_queue(db, corpus, out, limit)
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
    from textknn.store.review import correct

    with opened(name) as (db, corpus):
        labels = read_corrections(db, corpus, file, new_classes)
        count = correct(db, corpus, labels, user())
    click.echo(f"Labels corrected: {count:,}")


@review.command("correct")
@click.argument("record", metavar="ID")
@click.argument("label")
@corpus_option
@new_classes_option
def correct_one(record: str, label: str, name: str, new_classes: bool) -> None:
    """Give one record a label. Divide several classes by |, and levels by >."""
    from textknn.store.review import correct, hashes_of, spelled

    with opened(name) as (db, corpus):
        label = spelled(db, corpus, [label], new_classes=new_classes)[label]
        correct(db, corpus, {hashes_of(db, corpus, [record])[record]: label}, user())
    click.echo(f"{record} is now {shown(label)}.")


@review.command()
@click.argument("ids", nargs=-1, required=True)
@corpus_option
def undo(ids: tuple[str, ...], name: str) -> None:
    """Withdraw the corrections of records."""
    from textknn.store import review as stored

    with opened(name) as (db, corpus):
        count = stored.undo(db, corpus, list(stored.hashes_of(db, corpus, ids).values()))
    click.echo(f"Corrections withdrawn: {count:,}")
