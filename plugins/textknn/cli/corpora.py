"""`textknn corpus`, and what all commands on a corpus share."""

import getpass
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from textknn.cli.options import settings_options
from textknn.errors import InputError
from textknn.filesystem import is_remote, local_path
from textknn.settings.corpus import (
    CorpusOptions,
    corpus_file,
    corpus_names,
    load_corpus,
    save_corpus,
)
from textknn.settings.databases import is_database, password_file

if TYPE_CHECKING:
    from textknn.store.corpora import Corpus
    from textknn.store.database import Database


corpus_option = click.option(
    "--corpus",
    "name",
    metavar="NAME",
    callback=lambda _context, _option, name: name or _only_corpus(),
    help="Needed when there is more than one.",
)


def _only_corpus() -> str:
    names = corpus_names()
    if len(names) != 1:
        raise InputError(f"Name a corpus with --corpus. Configured: {', '.join(names) or 'none'}.")
    return names[0]


@contextmanager
def opened(name: str) -> Iterator[tuple["Database", "Corpus"]]:
    """A transaction on a corpus that is configured, or has stored data."""
    from textknn.store.corpora import find, register
    from textknn.store.database import connect

    with connect() as db:
        yield db, register(db, name) if corpus_file(name).exists() else find(db, name)


def user() -> str:
    """Who to record as having made a change."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "command line"


def _check_source(source: str, settings: dict[str, Any]) -> None:
    """Refuse a local path that is not there, or a table or query that can't be read."""
    if is_database(source):
        from textknn.store import source_tables

        options = CorpusOptions.parse(settings)
        with source_tables.opened(source, options) as table:
            table.check(options.increment_column)
    elif not is_remote(source) and not local_path(source).expanduser().exists():
        raise InputError(f"{source}: no such file or folder")


@click.group()
def corpus() -> None:
    """Add, change, list and remove corpora."""


@corpus.command("add")
@click.argument("name")
@click.argument("source")
@settings_options(CorpusOptions)
def add(name: str, source: str, **settings: Any) -> None:
    """Add a corpus whose files or rows arrive in SOURCE. It gets its own DAGs."""
    if corpus_file(name).exists():
        raise InputError(f"{name} exists already. Change it with `textknn corpus set`.")
    _check_source(source, settings)
    save_corpus(name, {"source": source, **settings})
    click.echo(f"Added {name} in {corpus_file(name)}")


@corpus.command("set")
@click.argument("name")
@click.option("--source", help="A file, a folder, or an hdfs:// or postgresql:// URL.")
@click.option("--unset", multiple=True, metavar="SETTING", help="Restore a setting's default.")
@settings_options(CorpusOptions)
def set_(name: str, source: str | None, unset: tuple[str, ...], **settings: Any) -> None:
    """Change a corpus's settings."""
    if not corpus_file(name).exists():
        raise InputError(f"There is no corpus {name!r}. Add it with `textknn corpus add`.")
    cleared = dict.fromkeys(setting.replace("-", "_") for setting in unset)
    if is_database(source):
        from textknn.store.address import for_libpq

        for_libpq(source, "The source")  # In a malformed URL, a password could be missed.
    save_corpus(name, cleared | settings | ({"source": source} if source else {}))
    click.echo(corpus_file(name).read_text("utf-8"), nl=False)


@corpus.command("list")
def list_() -> None:
    """Show each corpus's source and schedule, or what is wrong with its file."""
    for name in corpus_names():
        try:
            settings = load_corpus(name)
        except InputError as error:
            click.echo(f"{name}\tbroken: {error}")
        else:
            schedule = f"{settings.schedule or 'manual'} ({settings.time_zone})"
            click.echo(f"{name}\t{settings.source}\t{schedule}\t{settings.method}")


@corpus.command()
@click.argument("name")
def problems(name: str) -> None:
    """List what the last ingest set aside, the conflicts, and the labels that wait for a record."""
    from textknn.store import ingests

    with opened(name) as (db, stored):
        for file, row, reason in ingests.problems(db, stored):
            click.echo(f"{file}\t{'' if row is None else row}\t{reason}")


@corpus.command()
@click.argument("name")
@click.option("--purge", is_flag=True, help="Also delete its records, models and corrections.")
@click.option("--yes", is_flag=True, help="Purge without asking.")
def remove(name: str, purge: bool, yes: bool) -> None:
    """Stop scheduling a corpus. The files in its source are never touched."""
    if purge:
        from textknn.store import purging

        if not yes:
            click.confirm(f"Delete everything stored for {name}?", abort=True)
        purging.purge(name)
        password_file(corpus_file(name)).unlink(missing_ok=True)
        click.echo(f"Removed {name} and its data.")
        return
    if not corpus_file(name).exists():
        raise InputError(f"There is no corpus {name!r}.")
    corpus_file(name).unlink()
    password_file(corpus_file(name)).unlink(missing_ok=True)
    click.echo(f"Removed {name}. Its stored data is kept.")
