"""Finding English that a reader of Chinese would meet."""

import ast
import re

from jinja2 import nodes
from selectolax.lexbor import LexborHTMLParser
from tests.languages.messages import FUNCTIONS, JINJA

# Names that are the same in every language.
NAMES = {
    "textknn",
    "jieba",
    "Airflow",
    "Postgres",
    "DAG",
    "API",
    "HMM",
    "ID",
    "Ctrl",
    "Enter",
    "Shift",
}
# Commands, keys, and users' own texts and names.
VERBATIM = "script, style, code, kbd, textarea, [translate=no], body [lang=zh]"
READ_ATTRIBUTES = ("title", "placeholder", "aria-label", "alt", "data-label")

_WORD = re.compile(r"[A-Za-z]{2,}")
_COMMAND = re.compile(r"`[^`]*`|--[a-z-]+")
# A capitalised word, or three words in a row, unlike a key, a path or a list of CSS classes.
_PROSE = re.compile(r"^[A-Z][a-z]+\b(?![-_/])|[a-z]+ [a-z]+ [a-z]+ [a-z]+")


def in_html(html, allowed=()):
    """The pieces of a page's text that have a Latin word, beyond the `allowed` strings."""
    page = LexborHTMLParser(html)
    while verbatim := page.css_first(VERBATIM):
        verbatim.decompose()
    pieces = page.root.text(separator="\0").split("\0")
    for name in READ_ATTRIBUTES:
        pieces += [node.attributes[name] or "" for node in page.css(f"[{name}]")]
    return [piece.strip() for piece in pieces if _has_english(piece, allowed)]


def _has_english(piece, allowed):
    for each in sorted(allowed, key=len, reverse=True):
        piece = piece.replace(each, " ")
    return bool(set(_WORD.findall(_COMMAND.sub(" ", piece))) - NAMES)


def in_template(source):
    """The English in a template that does not go through gettext, in its HTML or its strings."""
    tree = JINJA.parse(source)
    html = "\n".join(_html_of(tree))
    # Outside a table, a parser would drop these tags and their attributes.
    html = re.sub(r"<(/?)(table|thead|tbody|tr|th|td)\b", r"<\1div", html)
    return in_html(html) + [text for text in _bare_strings(tree) if _PROSE.search(text)]


def _html_of(node):
    if isinstance(node, nodes.TemplateData):
        yield node.data
    for child in node.iter_child_nodes():
        yield from _html_of(child)


def _bare_strings(node):
    if isinstance(node, nodes.Const) and isinstance(node.value, str):
        yield node.value
    children = list(node.iter_child_nodes())
    if isinstance(node, nodes.Call) and (name := getattr(node.node, "name", None)) in FUNCTIONS:
        children = children[1 + FUNCTIONS[name] :]
    for child in children:
        yield from _bare_strings(child)


def in_module(source):
    """The strings of a page's module that are shown as they are, or built before gettext."""
    for node in ast.walk(ast.parse(source)):
        if not isinstance(node, ast.Call):
            continue
        name = getattr(node.func, "id", None) or getattr(node.func, "attr", None)
        shown = {"HTTPException": node.args[1:], "InputError": node.args, "done": node.args[:1]}
        for argument in shown.get(name, ()):
            if isinstance(argument, ast.Constant | ast.JoinedStr):
                yield ast.unparse(argument)
        if name in FUNCTIONS and isinstance(node.args[0], ast.JoinedStr | ast.BinOp):
            yield ast.unparse(node)
