"""Commands on configured corpora: `corpus`, `status`, `rollback` and `erase`."""

import getpass
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from textknn.cli.options import settings_options
from textknn.errors import InputError
from textknn.filesystem import is_remote
from textknn.settings.corpus import (
    CorpusOptions,
    corpus_file,
    corpus_names,
    load_corpus,
    save_corpus,
)

if TYPE_CHECKING:
    from textknn.store.corpora import Corpus
    from textknn.store.database import Database

LAST_RUNS = 5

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


@click.group()
def corpus() -> None:
    """Add, change, list and remove corpora."""


@corpus.command("add")
@click.argument("name")
@click.argument("source")
@settings_options(CorpusOptions)
def add(name: str, source: str, **settings: Any) -> None:
    """Add a corpus whose files arrive in SOURCE. It gets its own DAGs."""
    if corpus_file(name).exists():
        raise InputError(f"{name} exists already. Change it with `textknn corpus set`.")
    if not is_remote(source) and not Path(source.removeprefix("file://")).expanduser().exists():
        raise InputError(f"{source}: no such file or folder")
    save_corpus(name, {"source": source, **settings})
    click.echo(f"Added {name} in {corpus_file(name)}")


@corpus.command("set")
@click.argument("name")
@click.option("--source", help="A file, a folder or an hdfs:// URL.")
@click.option("--unset", multiple=True, metavar="SETTING", help="Restore a setting's default.")
@settings_options(CorpusOptions)
def set_(name: str, source: str | None, unset: tuple[str, ...], **settings: Any) -> None:
    """Change a corpus's settings."""
    if not corpus_file(name).exists():
        raise InputError(f"There is no corpus {name!r}. Add it with `textknn corpus add`.")
    cleared = dict.fromkeys(setting.replace("-", "_") for setting in unset)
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
    """List what the last ingest set aside, and the records whose labels conflict."""
    with opened(name) as (db, stored):
        for row in db.rows("ingest_problems", corpus=stored.id, name=name):
            click.echo("{file}\t{row}\t{reason}".format(**row))


@corpus.command()
@click.argument("name")
@click.option("--purge", is_flag=True, help="Also delete its records, models and corrections.")
@click.option("--yes", is_flag=True, help="Purge without asking.")
def remove(name: str, purge: bool, yes: bool) -> None:
    """Stop scheduling a corpus. The files in its source are never touched."""
    if purge:
        from textknn.store import corpora

        if not yes:
            click.confirm(f"Delete everything stored for {name}?", abort=True)
        with opened(name) as (db, stored):
            corpora.remove(db, stored)
    elif not corpus_file(name).exists():
        raise InputError(f"There is no corpus {name!r}.")
    corpus_file(name).unlink(missing_ok=True)
    click.echo(f"Removed {name}" + (" and its data." if purge else ". Its stored data is kept."))


@click.command()
@click.option("--corpus", "name", metavar="NAME", help="Show only this corpus.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def status(name: str | None, as_json: bool) -> None:
    """Show corpora, their champions and their last runs."""
    from textknn.store.database import connect

    with connect() as db:
        stored = {row["name"]: row for row in db.rows("corpus_status")}
        names = sorted({*stored, *corpus_names()})
        if name and name not in names:
            raise InputError(f"There is no corpus {name!r}.")
        states = [
            {
                **stored.get(each, {"name": each, "records": 0, "champion": None}),
                "problem": _configuration_problem(each),
                "runs": db.rows("last_runs", name=each, limit=LAST_RUNS),
            }
            for each in ([name] if name else names)
        ]
    if as_json:
        click.echo(json.dumps(states, ensure_ascii=False, default=str, indent=2))
    else:
        described = "\n\n".join("\n".join(_described(state)) for state in states)
        click.echo(described or "There are no corpora yet. Add one with `textknn corpus add`.")


def _configuration_problem(name: str) -> str | None:
    try:
        load_corpus(name)
    except InputError as error:
        return str(error)
    return None


def _described(state: dict[str, Any]) -> Iterator[str]:
    arrival = state.get("last_arrival")
    yield "{name}: {records:,} records".format(**state) + (
        f", last arrival {arrival.astimezone():%Y-%m-%d %H:%M %Z}" if arrival else ""
    )
    if state["problem"]:
        yield f"  Not scheduled: {state['problem']}"
    if state["champion"]:
        yield (
            "  Champion: version {champion} of {day}, accuracy {accuracy:.2%}, "
            "macro-F1 {macro_f1:.2%}".format(**state)
        )
    else:
        yield "  No champion yet"
    if state.get("held"):
        yield "  Held after a rollback, until `textknn rollback --resume`"
    for run in state["runs"]:
        accuracy = f"{run['accuracy']:.2%}" if run["accuracy"] is not None else ""
        outcome, reason = run["outcome"] or run["status"], run["reason"] or ""
        yield f"  run {run['id']:<5} {run['day']}  {outcome:<9} {accuracy:>7}  {reason}"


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
            champions.resume(db, stored)
            lines.append("The next retraining goes through the gate as usual.")
        else:
            lines.append(f"It is held until `textknn rollback --corpus {name} --resume`.")
    click.echo(" ".join(lines))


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
