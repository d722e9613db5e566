"""`serve` and `export`: a model's answers for other programs."""

from typing import Any

import click

from textknn.cli.corpora import corpus_option, opened
from textknn.cli.options import settings_options
from textknn.errors import InputError
from textknn.settings.corpus import load_corpus
from textknn.settings.site import LOOPBACK, SiteSettings
from textknn.settings.training import AnswerSettings


@click.command()
@click.option("--model", metavar="DIR", help="Answer with the model in this folder.")
@click.option("--corpus", metavar="NAME", help="Answer with this corpus's live model.")
@click.option("--host", default=LOOPBACK, show_default=True, help="The address to listen on.")
@click.option(
    "--port", type=click.IntRange(0, 65535), help="With 0, any free one.  [default: 8000]"
)
@settings_options(AnswerSettings)
def serve(
    model: str | None, corpus: str | None, host: str, port: int | None, **chosen: Any
) -> None:
    """Answer over HTTP, and take up each change to the model within seconds."""
    if bool(model) == bool(corpus):
        raise InputError("Give either --model DIR or --corpus NAME.")
    AnswerSettings.parse(chosen)
    if corpus:
        load_corpus(corpus)
    site = SiteSettings.load()

    from textknn.installation.serve_token import serve_token, where_the_token_is
    from textknn.serving import server
    from textknn.serving.app import Service, create_app
    from textknn.serving.following import Follower
    from textknn.serving.sources import CorpusSource, FolderSource

    token = serve_token(site)
    follower = Follower(CorpusSource(corpus) if corpus else FolderSource(str(model)))
    # Loaded before the port opens, so that the first client to connect gets an answer.
    try:
        follower.refresh()
    except ConnectionError:
        # Postgres is down. The follower says so, and goes on trying.
        if not corpus:
            raise
    app = create_app(Service(follower, token, site, chosen))
    listener = server.listen(host, site.serve_port if port is None else port)
    url = server.url_of(listener)
    click.echo(f"Predictions: POST {url}/v1/predict\nAPI page: {url}/docs")
    click.echo(where_the_token_is(site))
    with listener, follower.following():
        server.run(app, listener)


@click.command()
@corpus_option
@click.option("--model", "--out", "folder", required=True, metavar="DIR", help="Where to write it.")
def export(name: str, folder: str) -> None:
    """Write the champion as a model folder, with its corrections, erasures and class changes."""
    from textknn.serving.export import export_champion

    with opened(name) as (db, stored):
        served = export_champion(db, stored, folder)
    click.echo(f"Saved version {served.version} of {name} to {folder}")
    if least := served.settings.min_confidence:
        click.echo(f"To abstain where the corpus does, use it with --min-confidence {least}")
