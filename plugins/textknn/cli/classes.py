"""`textknn classes`: listing, renaming, merging and retiring a corpus's classes."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from textknn.cli.corpora import corpus_option, opened, user

if TYPE_CHECKING:
    from textknn.store.classes import Change

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


class ListsByDefault(click.Group):
    """With no subcommand, the arguments are those of `list`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        has_no_subcommand = not args or (args[0].startswith("-") and args[0] != "--help")
        return super().parse_args(ctx, ["list", *args] if has_no_subcommand else args)


@click.group(cls=ListsByDefault)
def classes() -> None:
    """List, rename, merge and retire a corpus's classes."""


@classes.command("list")
@corpus_option
@json_option
def list_(name: str, as_json: bool) -> None:
    """Show today's classes, each with its labelled records and its answers."""
    from textknn.store.classes import listed

    with opened(name) as (db, corpus):
        found = listed(db, corpus)
    if as_json:
        _print_json([asdict(each) for each in found])
    elif not found:
        click.echo(f"{name} has no class yet.")
    else:
        # The name comes last, because Chinese characters are two columns wide.
        click.echo(" labelled    answers  last label  class")
        for each in found:
            last_day = str(each.last_day or "")
            click.echo(f"{each.records:9,}  {each.answers:9,}  {last_day:<10}  {each.name}")


@classes.command()
@click.argument("old")
@click.argument("new")
@corpus_option
def rename(old: str, new: str, name: str) -> None:
    """Give a class, or a level above some, a new name. If NEW is in use, the two are merged."""
    _move(name, [old], new)


@classes.command()
@click.argument("old", metavar="CLASS...", nargs=-1, required=True)
@click.option("--into", "new", required=True, metavar="CLASS", help="An existing or a new class.")
@corpus_option
def merge(old: tuple[str, ...], new: str, name: str) -> None:
    """Make several classes one."""
    _move(name, old, new)


@classes.command()
@click.argument("old", metavar="CLASS...", nargs=-1, required=True)
@corpus_option
def retire(old: tuple[str, ...], name: str) -> None:
    """Take classes out of use. Their records are answered again at the next classification."""
    from textknn.store import classes as stored

    with opened(name) as (db, corpus):
        change = stored.retire(db, corpus, old, user())
    click.echo("\n".join(_made(name, change)))


@classes.command()
@click.argument("number", type=int, required=False)
@corpus_option
def undo(number: int | None, name: str) -> None:
    """Take back the last change, or the one with this NUMBER in the log."""
    from textknn.store import classes as stored

    with opened(name) as (db, corpus):
        change, remains = stored.undo(db, corpus, number, user())
    click.echo("\n".join(stored.undo_in_words(change, remains)))


@classes.command()
@corpus_option
@json_option
def log(name: str, as_json: bool) -> None:
    """Show every change to the classes, the oldest first."""
    from textknn.store import classes as stored

    with opened(name) as (db, corpus):
        changes = stored.log(db, corpus)
    if as_json:
        _print_json([asdict(change) for change in changes])
        return
    if not changes:
        click.echo(f"The classes of {name} have never been changed.")
    for change in changes:
        when = f"{change.changed_at.astimezone():%Y-%m-%d %H:%M %Z}"
        undone = " (undone)" if change.undone_by else ""
        click.echo(f"{change.number:4}  {when}  {change.changed_by} {change}{undone}")


def _move(name: str, old: Sequence[str], new: str) -> None:
    """Rename or merge, and say so."""
    from textknn.store import naming
    from textknn.store.classes import move

    with opened(name) as (db, corpus):
        change = move(db, corpus, old, new, user())
        in_files = naming.renamed(db, corpus, change.names[-1:])
    click.echo("\n".join(_made(name, change)))
    for reused, meaning in in_files.items():
        click.echo(f"In files, {reused} still means {meaning or 'the class that was retired'}.")


def _made(corpus: str, change: "Change") -> Iterator[str]:
    yield f"Change {change.number}: {change}."
    yield f"To take it back: textknn classes undo {change.number} --corpus {corpus}"


def _print_json(rows: list[dict[str, Any]]) -> None:
    click.echo(json.dumps(rows, ensure_ascii=False, default=str, indent=2))
