"""`textknn erase`: taking texts out of all that is stored."""

import click

from textknn.cli.corpora import corpus_option


@click.command()
@click.argument("ids", nargs=-1, required=True)
@corpus_option
def erase(ids: tuple[str, ...], name: str) -> None:
    """Erase records' texts from all that is stored, and never ingest them again."""
    from textknn.erasure.records import erase as erase_records

    others = [record for record in erase_records(name, ids) if record not in ids]
    click.echo(f"Erased {', '.join(ids)}.")
    if others:
        click.echo(f"These records had the same text, and went with it: {', '.join(others)}")
