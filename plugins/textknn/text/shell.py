"""Commands that are printed for people to paste."""

import shlex
from collections.abc import Sequence


def command_line(command: Sequence[str], arguments: Sequence[str]) -> str:
    """A command with its options, then arguments that stay arguments whatever they hold."""
    end_of_options = ["--"] if any(argument.startswith("-") for argument in arguments) else []
    return " ".join(map(_quoted, [*command, *end_of_options, *arguments]))


def _quoted(word: str) -> str:
    """As `shlex.quote`, which would also quote every Chinese name."""
    latin = "".join("a" if character.isalnum() else character for character in word)
    return word if shlex.quote(latin) == latin else shlex.quote(word)
