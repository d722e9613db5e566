"""The `textknn` command. A command's module is imported only when it is called or listed."""

import gc
import importlib
import logging
import os
import sys

import click

from textknn.cli.utf8 import print_paths_as_given, refuse_other_encodings
from textknn.errors import InputError
from textknn.no_pandas import hide_pandas

COMMANDS = {
    "run": "services",
    "up": "services",
    "down": "services",
    "airflow": "services",
    "status": "status",
    "rollback": "rollback",
    "corpus": "corpora",
    "files": "files",
    "erase": "erasing",
    "check": "checking",
    "words": "words",
    "review": "review",
    "classes": "classes",
    "inspect": "reading",
    "train": "models",
    "classify": "models",
    "evaluate": "models",
    "compare": "models",
    "serve": "serving",
    "export": "serving",
    "discover": "text",
    "segment": "text",
    "trends": "trends",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command = getattr(importlib.import_module(f"textknn.cli.{COMMANDS[cmd_name]}"), cmd_name)
        refuse_other_encodings(command)
        return command


@click.group(cls=Commands, context_settings={"max_content_width": 100})
@click.version_option(package_name="textknn")
def textknn() -> None:
    """Sort Chinese text into your own classes, and keep up with new words."""


def main() -> None:
    # A short process has little garbage, and OpenBLAS's idle threads would spin beside ours.
    gc.set_threshold(200_000, 50, 100)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Looking for plugins reads the metadata of every installed package.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    hide_pandas()
    print_paths_as_given()
    log = logging.getLogger("textknn")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        textknn()
    except (InputError, OSError) as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(2 if isinstance(error, InputError) else 1)
    finally:
        # Spares the collection at exit.
        gc.freeze()
