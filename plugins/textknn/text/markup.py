"""HTML and entities out of a text, leaving alone what only resembles them."""

import html
import re
from html.entities import html5

# A lone <script>, <3 or a<b is someone's text. These are the marks of a page or a piece of one.
_MARKUP = re.compile(
    r"<(?:!doctype html|html[ >]|[bh]r ?/?>|p>"
    r"|/(?:a|b|i|u|p|em|div|span|font|strong|h[1-6]|li|td|table|title|body|html)>)",
    re.IGNORECASE,
)
# Without a semicolon only the commonest entities count, as &copy=1 is part of a URL.
_ENTITY = re.compile(
    r"&(?:amp;)*(?:(#\d{1,7};|#[xX][0-9a-fA-F]{1,6};|[A-Za-z][A-Za-z0-9]{1,30};)"
    r"|(nbsp|(?:amp|lt|gt|quot)(?![A-Za-z0-9=])))"
)
_UNSEEN = "script, style, noscript, template, svg, iframe"
_BLOCKS = (
    "p, div, br, hr, li, tr, dt, dd, h1, h2, h3, h4, h5, h6, title, pre, blockquote, "
    "section, article, header, footer, nav, aside, table, ul, ol"
)
# Stands for the edge of a block while the source's own line breaks are folded away.
_EDGE = "\x1f"
_SOURCE_BREAK = re.compile(r"(?<![^\x00-\x7f])\n|\n(?![^\x00-\x7f])")


def without_markup(text: str) -> str:
    if "<" in text and _MARKUP.search(text):
        return page_text(text, keep_breaks=True)
    return _ENTITY.sub(_character, text) if "&" in text else text


def page_text(page: str, *, keep_breaks: bool = False) -> str:
    """What a browser would show, with a line for each block."""
    from selectolax.lexbor import LexborHTMLParser

    tree = LexborHTMLParser(page)
    for node in reversed(tree.css(_UNSEEN)):
        node.decompose()
    for node in tree.css(_BLOCKS):
        node.insert_before(_EDGE)
        node.insert_after(_EDGE)
    for node in tree.css("td, th"):
        node.insert_after(" ")
    text = tree.root.text().replace("\xa0", " ") if tree.root else ""
    if not keep_breaks:
        text = "\n".join(filter(None, (line.strip(" \t\r") for line in text.split("\n"))))
        text = _SOURCE_BREAK.sub(" ", text).replace("\n", "")
    lines = (line.strip(" \t") for line in text.replace(_EDGE, "\n").split("\n"))
    return "\n".join(filter(None, lines))


def _character(match: re.Match[str]) -> str:
    name = match[1] or match[2] + ";"
    if name.startswith("#"):
        return html.unescape("&" + name).replace("\xa0", " ")
    if name.startswith("nbsp"):
        return " " + name[4:] * (name != "nbsp;")
    return html5.get(name, "&" + name)
