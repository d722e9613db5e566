"""The messages that the source asks gettext for.

    python -m tests.languages.messages [FILE...]

prints those that the Chinese catalogues lack, as entries to paste and fill in.
"""

import ast
import sys
from pathlib import Path
from typing import NamedTuple

from babel.messages import Catalog
from babel.messages.pofile import generate_po

import textknn
from textknn.languages import sentences
from textknn.languages.catalogues import catalogue
from textknn.report.rendering import environment

PACKAGE = Path(textknn.__file__).parent
# How many of each function's first arguments are messages or a context.
FUNCTIONS = {"_": 1, "N_": 1, "gettext": 1, "sentence": 1, "ngettext": 2, "pgettext": 2}
JINJA = environment("textknn.web", "en")


class Key(NamedTuple):
    context: str | None
    # A pair, for a message with a plural.
    id: str | tuple[str, str]


def source_files():
    return sorted([*PACKAGE.rglob("*.py"), *PACKAGE.glob("*/templates/**/*.html")])


def key_of(message):
    return Key(message.context, tuple(message.id) if message.pluralizable else message.id)


def messages_in(file):
    """The messages of a module or a template. A call on a variable has none: `N_` marked it."""
    calls = _template_calls if file.suffix == ".html" else _python_calls
    for function, arguments in calls(file.read_text("utf-8")):
        texts = arguments[: FUNCTIONS[function]]
        if None in texts:
            continue
        if function == "pgettext":
            yield Key(*texts)
        elif function == "ngettext":
            yield Key(None, texts)
        else:
            yield Key(sentences.CONTEXT if function == "sentence" else None, texts[0])


def _python_calls(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Call) and getattr(node.func, "id", None) in FUNCTIONS:
            values = (each.value if isinstance(each, ast.Constant) else None for each in node.args)
            yield node.func.id, tuple(values)


def _template_calls(source):
    for _line, function, arguments in JINJA.extract_translations(source, tuple(FUNCTIONS)):
        yield function, arguments if isinstance(arguments, tuple) else (arguments,)


def main(names):
    known = {key_of(message) for message in catalogue("zh") if message.id}
    lacking = Catalog("zh_Hans")
    for file in map(Path, names or source_files()):
        for key in messages_in(file):
            if key not in known:
                lacking.add(key.id, context=key.context).flags.clear()
    print("".join(generate_po(lacking, omit_header=True, width=0)), end="")


if __name__ == "__main__":
    main(sys.argv[1:])
