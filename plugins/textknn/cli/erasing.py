"""`textknn erase`: taking texts out of all that is stored."""

import click

from textknn.cli.corpora import corpus_option
from textknn.errors import InputError


@click.command()
@click.argument("ids", nargs=-1)
@click.option("--text", "piece", metavar="PIECE", help="Erase every text that contains this.")
@click.option("--yes", is_flag=True, help="With --text, erase without asking.")
@click.option("--dry-run", is_flag=True, help="With --text, only list what would be erased.")
@corpus_option
def erase(ids: tuple[str, ...], piece: str | None, yes: bool, dry_run: bool, name: str) -> None:
    """Erase records' texts from all that is stored, and never ingest them again."""
    if bool(ids) == (piece is not None):
        raise InputError("Give either the ids of records, or --text with a piece of their text.")
    if piece is not None:
        _erase_by_text(name, piece, yes, dry_run)
    elif dry_run:
        raise InputError("--dry-run goes with --text. Nothing was erased.")
    else:
        _erase_by_id(name, ids)


def _erase_by_id(name: str, ids: tuple[str, ...]) -> None:
    from textknn.erasure import records

    others = [record for record in records.erase(name, ids) if record not in ids]
    click.echo(f"Erased {', '.join(ids)}.")
    if others:
        click.echo(f"These records had the same text, and went with it: {', '.join(others)}")


def _erase_by_text(name: str, piece: str, yes: bool, dry_run: bool) -> None:
    from textknn.erasure import pieces, records

    matches = pieces.matches(name, piece)
    for match in matches:
        line = f"{', '.join(match.ids) or '(no live record)'}\t{match.context}"
        # A text must not be able to send codes to the terminal.
        click.echo("".join(each for each in line if each.isprintable() or each == "\t"))
    count = "1 text" if len(matches) == 1 else f"{len(matches):,} texts"
    if not matches:
        click.echo("No stored text contains it.")
    if dry_run:
        click.echo(f"{count} would be erased.")
        return
    if matches and not yes:
        click.confirm(f"Erase {count} for good?", abort=True)
    records.erase_matches(name, piece, [match.text_hash for match in matches])
    if matches:
        click.echo(f"Erased {count}.")
