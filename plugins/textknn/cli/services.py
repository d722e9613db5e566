"""Commands that start Postgres and Airflow."""

import json
import shutil
import signal
import subprocess
import sys
from typing import Any

import click

from textknn.cli.options import settings_options
from textknn.errors import InputError
from textknn.settings.corpus import OperationSettings, RetrainSettings, RunSettings, load_corpus
from textknn.settings.databases import IncrementSettings
from textknn.settings.discovery import DiscoverySettings
from textknn.settings.reading import ReadSettings
from textknn.settings.site import SiteSettings
from textknn.settings.training import AnswerSettings, TrainSettings


@click.command()
@click.argument("source")
@click.option("--corpus", required=True, metavar="NAME", help="The corpus to create or update.")
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
@settings_options(
    RunSettings,
    ReadSettings,
    TrainSettings,
    AnswerSettings,
    RetrainSettings,
    DiscoverySettings,
    OperationSettings,
    IncrementSettings,
)
def run(source: str, corpus: str, as_json: bool, **values: Any) -> None:
    """Ingest SOURCE, retrain and classify once, with Airflow, Spark and Postgres.

    The source and settings are kept for the corpus's later runs. With --no-promote, the settings
    for training and new words are only tried.
    """
    from textknn.installation.foreground import run_once
    from textknn.store import summary

    # Ended in an orderly way, the command stops what it started.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    finished = run_once(source, corpus, values)
    found = summary.of(corpus, finished.key)
    if found is None or (found["accuracy"] is None and not found["labels_needed"]):
        raise InputError(found["reason"] if found else finished.skipped)
    found["report"] = finished.report
    if as_json:
        click.echo(json.dumps(found, ensure_ascii=False, default=str))
        return

    from textknn.cli.summary import describe
    from textknn.installation.daemons import running_port
    from textknn.installation.environment import web_url

    click.echo(f"\n{describe(found)}\n")
    if found["report"]:
        click.echo(f"Report: {found['report']}")
    if port := running_port():
        click.echo(f"Web UI: {web_url(port)}/plugin/textknn")
    else:
        click.echo(f"Web UI: run `{_this_command()} up`, which prints its address and login")


def _this_command() -> str:
    """How the user can call textknn again: by name if it is on the PATH, else by its path."""
    return "textknn" if shutil.which("textknn") == sys.argv[0] else sys.argv[0]


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), help="Port of the web UI.  [default: 8080]")
@click.option("--serve", metavar="NAME", help="Also answer over HTTP with this corpus's model.")
@click.option("--serve-port", type=click.IntRange(1, 65535), help="Its port.  [default: 8000]")
def up(port: int | None, serve: str | None, serve_port: int | None) -> None:
    """Start Postgres and Airflow with its web UI, on loopback."""
    from textknn.installation import daemons
    from textknn.installation.environment import passwords_file, web_url
    from textknn.installation.serve_token import where_the_token_is

    site = SiteSettings.load()
    if serve:
        load_corpus(serve)
    elif serve_port:
        raise InputError("--serve-port goes with --serve NAME.")
    wanted = daemons.Serving(serve, serve_port or site.serve_port) if serve else None
    url = daemons.up(port or site.web_port, wanted)
    # Output that is piped tends to end up in a log that others read.
    shown = json.loads(passwords_file().read_text())["admin"] if sys.stdout.isatty() else None
    click.echo(f"Airflow: {url}\ntextknn: {url}/plugin/textknn")
    click.echo(f"Log in as admin{f' with {shown}' if shown else ''}. Passwords: {passwords_file()}")
    if serving := daemons.running_serving():
        click.echo(f"Predictions for {serving.corpus}: POST {web_url(serving.port)}/v1/predict")
        click.echo(where_the_token_is(site))


@click.command()
def down() -> None:
    """Stop what `up` started. All data stays."""
    from textknn.installation import daemons

    click.echo("Stopped." if daemons.down() else "Nothing was running.")


@click.command(context_settings={"ignore_unknown_options": True}, add_help_option=False)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def airflow(arguments: tuple[str, ...]) -> None:
    """Run Airflow's own command line against this installation."""
    from textknn.installation.daemons import running_port
    from textknn.installation.environment import environment
    from textknn.installation.processes import python_module

    variables = environment(running_port())
    sys.exit(subprocess.call(python_module("airflow", *arguments), env=variables))
