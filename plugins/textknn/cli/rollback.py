"""`textknn rollback`: putting an earlier champion back."""

import click

from textknn.cli.corpora import corpus_option, opened, user


@click.command()
@corpus_option
@click.option("--to", type=int, metavar="VERSION", help="Any stored version, not just the last.")
@click.option("--resume", is_flag=True, help="Let retrainings promote again.")
def rollback(name: str, to: int | None, resume: bool) -> None:
    """Put the previous champion back, with its dictionary, and hold it there."""
    from textknn.store import champions

    lines = []
    with opened(name) as (db, stored):
        if to is not None or not resume:
            version = champions.roll_back(db, stored, user(), to)
            lines.append(f"Version {version} is the champion of {name}.")
        if resume:
            champions.resume(db, stored, user())
            lines.append("The next retraining goes through the gate as usual.")
        else:
            lines.append(f"It is held until `textknn rollback --corpus {name} --resume`.")
    click.echo(" ".join(lines))
