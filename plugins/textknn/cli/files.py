"""`textknn files`: what each of a corpus's files did, and accepting or withdrawing one."""

import json
from typing import TYPE_CHECKING, Any

import click

from textknn.cli.corpora import corpus_option, opened, user
from textknn.cli.options import settings_options
from textknn.errors import InputError
from textknn.settings.corpus import corpus_file, load_corpus
from textknn.settings.reading import ReadSettings

if TYPE_CHECKING:
    from textknn.store.files import FileVersion
    from textknn.store.records import Changes

COUNTS = ("read", "set_aside", "added", "changed", "labelled", "relabelled", "removed")
CHANGES_IN_WORDS = {
    "added": "added",
    "removed": "removed",
    "changed": "with another text",
    "labelled": "newly labelled",
    "relabelled": "relabelled",
    "lost_label": "unlabelled again",
}

names_argument = click.argument("names", metavar="FILE...", nargs=-1)
version_option = click.option("--version", type=int, help="Only this version, from `files list`.")


@click.group()
def files() -> None:
    """See what each file did, accept a held file, or withdraw one."""


@files.command("list")
@corpus_option
@click.option("--held", is_flag=True, help="Only the files that are held.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def list_(name: str, held: bool, as_json: bool) -> None:
    """List each version of each file with what it did to the records, separated by tabs."""
    from textknn.store import files as stored

    with opened(name) as (db, corpus):
        versions = stored.held(db, corpus) if held else stored.versions(db, corpus)
    rows = [_listed(version) for version in versions]
    if as_json:
        click.echo(json.dumps(rows, ensure_ascii=False, indent=2))
        return
    columns = ("version", "arrived", "state", *COUNTS, "file", "reason")
    click.echo("\t".join(columns))
    for row in rows:
        click.echo("\t".join("" if row[column] is None else str(row[column]) for column in columns))


@files.command()
@corpus_option
def recipe(name: str) -> None:
    """Show how the corpus's files are read."""
    from textknn.ingestion import recipes
    from textknn.store import files as stored

    settings = load_corpus(name)
    with opened(name) as (db, corpus):
        recipes.adopt(db, corpus, settings)
        if stored.recipe(db, corpus) is None:
            raise InputError(f"{name} has no recipe yet. Its first ingest settles one.")
        click.echo(str(recipes.current(db, corpus, settings)))


@files.command()
@names_argument
@corpus_option
@version_option
@settings_options(ReadSettings, without=["include", "exclude", "table", "query"])
def accept(names: tuple[str, ...], name: str, version: int | None, **reading: Any) -> None:
    """Put a held file in now, or a withdrawn one back. Reading flags apply to that file."""
    from textknn.ingestion import decisions

    _check_named(names, version)
    settings = load_corpus(name)
    given = ReadSettings.parse(reading).model_dump(mode="json", exclude_unset=True)
    with opened(name) as (db, corpus):
        versions = decisions.find_versions(db, corpus, settings.source, names, version)
        changes = decisions.accept(db, corpus, settings, versions, given, user())
    click.echo(f"Accepted {_named(versions)}. {_in_words(changes)}")


@files.command()
@names_argument
@corpus_option
@version_option
def withdraw(names: tuple[str, ...], name: str, version: int | None) -> None:
    """Leave the records as if a file, or each file in a folder, had never come."""
    from textknn.ingestion import decisions

    _check_named(names, version)
    source = load_corpus(name).source if corpus_file(name).exists() else None
    with opened(name) as (db, corpus):
        versions = decisions.find_versions(db, corpus, source, names, version)
        changes = decisions.withdraw(db, corpus, versions, user())
    click.echo(f"Withdrew {_named(versions)}. {_in_words(changes)}")
    click.echo("`textknn files accept` undoes this.")


def _check_named(names: tuple[str, ...], version: int | None) -> None:
    if not names and version is None:
        raise click.UsageError("Name a file, or give --version.")


def _listed(version: "FileVersion") -> dict[str, Any]:
    return {
        "version": version.id,
        "arrived": f"{version.arrived_at.astimezone():%Y-%m-%d %H:%M}",
        "state": version.standing,
        **{count: getattr(version, count) for count in COUNTS},
        "file": version.name,
        "reason": version.reason,
        "source": version.source,
        "decided_by": version.decided_by,
    }


def _named(versions: "list[FileVersion]") -> str:
    names = {version.name for version in versions}
    return versions[0].name if len(names) == 1 else f"{len(names):,} files"


def _in_words(changes: "Changes") -> str:
    counts = {words: getattr(changes, field) for field, words in CHANGES_IN_WORDS.items()}
    parts = [f"{count:,} {words}" for words, count in counts.items() if count]
    return f"Records: {', '.join(parts)}." if parts else "No record changed."
