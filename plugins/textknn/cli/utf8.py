"""Arguments that are not UTF-8, as a terminal that is set to GBK sends them.

Python holds their bytes as lone surrogates. A file's name may be any bytes, but no text may.
"""

import io
import sys

import click

# The parameters that name a local file or folder, in whichever command has them.
PATHS = {
    "base_dictionary",
    "details",
    "dictionary",
    "file",
    "folder",
    "model",
    "out",
    "report",
    "set_aside",
    "source",
}


class Text(click.types.StringParamType):
    """A string that has to be UTF-8, unless it is a local path."""

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        given = super().convert(value, param, ctx)
        if param and param.name in PATHS and "://" not in given:
            return given
        try:
            given.encode()
        except UnicodeEncodeError:
            # The value is not shown, since a URL may hold a password.
            self.fail("it is not UTF-8. Set the terminal, or the script, to UTF-8.", param, ctx)
        return given


def refuse_other_encodings(command: click.Command) -> None:
    """Have a command, and all that are under it, check each of their strings."""
    for parameter in command.params:
        if parameter.type is click.STRING:
            parameter.type = Text()
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            refuse_other_encodings(subcommand)


def print_paths_as_given() -> None:
    """In most locales Python would fail to print a path that is not UTF-8."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors=sys.getfilesystemencodeerrors())
