"""Find the `textknn` commands in a piece of code, and try them on the real parser."""

import copy
import re
import shlex

import click

from textknn.cli import textknn

# Where a command can start: on a line, after a shell operator, in a container or in a crontab.
CALL = re.compile(
    r"(?:^ *|[|;&(] *|exec \S+ |@reboot )(?:\w+=\S* )*(?:\S*/bin/)?textknn (.*)", re.MULTILINE
)
SHELL_OPERATORS = {"|", "||", "&", "&&", ";", ">", ">>", "<", "<<", ")", ">&"}
PLACEHOLDER = re.compile(r"[A-Z][A-Z_]*")


def calls(snippet):
    """The arguments of each `textknn` command in a snippet."""
    if snippet.language not in ("sh", "inline", "text"):
        return []
    code = snippet.code.replace("\\\n", " ")
    if snippet.language == "inline" and _is_command_without_the_program(code):
        code = f"textknn {code}"
    found = []
    while match := CALL.search(code):
        found.append(_arguments(match[1], is_synopsis=snippet.language != "sh"))
        # The line may go on to a further command.
        code = "_" + code[match.start(1) :]
    return found


def _is_command_without_the_program(code):
    """Prose often says `corpus remove --purge`."""
    first, _, rest = code.partition(" ")
    return first in textknn.list_commands(click.Context(textknn)) and "--" in rest


def _arguments(line, is_synopsis):
    """The words up to the end of the command. A synopsis loses its brackets, bars and dots."""
    if is_synopsis:
        line = re.sub(r"[\[\]()]|\.\.\.|\|(?= --)", " ", line)
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    words = []
    for word in lexer:
        if word in SHELL_OPERATORS:
            break
        words.append(word)
    return words


class _Illustrative(click.ParamType):
    """A parameter's own type, except that it takes a placeholder, and opens no file."""

    def __init__(self, real):
        self.real, self.name = real, real.name

    def convert(self, value, param, ctx):
        if isinstance(self.real, click.File | click.Path) or PLACEHOLDER.fullmatch(str(value)):
            return value
        return self.real.convert(value, param, ctx)


def refusal(arguments, is_whole):
    """Why the parser refuses some arguments, or None. Only a whole command needs all of its own."""
    command, words = textknn, list(arguments)
    while isinstance(command, click.Group) and words and not words[0].startswith("-"):
        name = words.pop(0)
        if PLACEHOLDER.fullmatch(name):
            return None
        command = command.get_command(click.Context(command), name)
        if command is None:
            return f"No such command {name!r}."
    if not words and not is_whole:
        return None
    try:
        _without_effects(command, is_whole).make_context("textknn", words)
    except click.exceptions.Exit:
        # From --help.
        return None
    except click.BadOptionUsage as error:
        # Prose may name an option without its value.
        return None if error.option_name == arguments[-1] and not is_whole else error.message
    except click.UsageError as error:
        return error.format_message()
    return None


def _without_effects(command, is_whole):
    """A copy of a command that parses as it does, but looks nothing up."""
    inert = copy.copy(command)
    inert.params = [copy.copy(parameter) for parameter in command.params]
    for parameter in inert.params:
        parameter.callback = None
        parameter.type = _Illustrative(parameter.type)
        parameter.required = parameter.required and is_whole
    return inert
