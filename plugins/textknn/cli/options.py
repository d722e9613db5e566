"""Command-line flags, made from the settings models."""

import functools
import types
import typing
from collections.abc import Callable, Collection
from typing import Any, Literal

import click
from click.core import ParameterSource
from pydantic.fields import FieldInfo

from textknn.settings.base import Settings
from textknn.settings.site import EngineName

Command = Callable[..., None]

engine_option = click.option(
    "--engine",
    type=click.Choice(typing.get_args(EngineName)),
    default="local",
    show_default=True,
    help="Threads in this process, or Spark.",
)


def settings_options(
    *groups: type[Settings], without: Collection[str] = ()
) -> Callable[[Command], Command]:
    """Add a flag for each field. The command gets only those that the user gave, by name."""
    fields = {name: field for group in groups for name, field in group.model_fields.items()}
    fields = {name: field for name, field in fields.items() if name not in without}

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_given(**values: Any) -> None:
            source = click.get_current_context().get_parameter_source
            unset = {name for name in fields if source(name) is ParameterSource.DEFAULT}
            command(**{name: value for name, value in values.items() if name not in unset})

        decorated: Command = with_given
        for name, field in reversed(fields.items()):
            decorated = _option(name, field)(decorated)
        return decorated

    return decorate


def _option(name: str, field: FieldInfo) -> Callable[[Command], Command]:
    flag = name.replace("_", "-")
    kind: Any = field.annotation
    if typing.get_origin(kind) in (typing.Union, types.UnionType):
        kind = typing.get_args(kind)[0]
    text = field.description or ""
    if isinstance(field.default, str | int | float) and field.default is not False:
        text += f"  [default: {field.default}]"
    if kind is bool:
        return click.option(
            f"--{flag}/--no-{flag}" if field.default else f"--{flag}", name, is_flag=True, help=text
        )
    if typing.get_origin(kind) in (list, tuple):
        return click.option(f"--{flag}", multiple=True, help=text)
    if typing.get_origin(kind) is Literal:
        kind = click.Choice(typing.get_args(kind))
    elif kind not in (int, float):
        kind = str
    return click.option(f"--{flag}", type=kind, multiple=True, callback=_only_value, help=text)


def _only_value(_context: click.Context, _option: click.Parameter, values: tuple[Any, ...]) -> Any:
    """Left to itself, click would keep the last of several values without a word."""
    if len(set(values)) > 1:
        raise click.BadParameter(f"it takes one value, and got {', '.join(map(str, values))}")
    return values[0] if values else None
