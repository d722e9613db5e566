"""The manual's pages, and the code, commands, links and headings in them."""

import re
import shlex
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
SHELLS = ("sh", "bash", "shell", "console")
PROMPT = "$ "
HERE_DOCUMENT = re.compile(r"<<-?\s*['\"]?(\w+)")


class Snippet(NamedTuple):
    """One shell command, a block in another language, or a piece of inline code."""

    # "sh", "inline", or the block's own language, which is "text" if it names none.
    language: str
    code: str
    line: int
    # The lines that a console block shows below the command.
    output: tuple[str, ...] = ()


@dataclass(frozen=True)
class Page:
    path: Path

    def __str__(self):
        return self.path.relative_to(ROOT).as_posix()

    @cached_property
    def tokens(self):
        return MarkdownIt("commonmark").enable("table").parse(self.path.read_text("utf-8"))

    @cached_property
    def snippets(self):
        found = []
        for token in self.tokens:
            if token.type in ("fence", "code_block"):
                found += _block_snippets(token.info.strip(), token.content, token.map[0] + 1)
            for child in token.children or ():
                if child.type == "code_inline":
                    found.append(Snippet("inline", child.content, token.map[0] + 1))
        return found

    @property
    def links(self):
        children = (child for token in self.tokens for child in token.children or ())
        targets = (child.attrGet("href") or child.attrGet("src") for child in children)
        return [target for target in targets if target]

    @property
    def anchors(self):
        """Each heading's anchor, as GitHub makes it."""
        anchors = []
        for opening, heading in zip(self.tokens, self.tokens[1:], strict=False):
            if opening.type == "heading_open":
                title = "".join(child.content for child in heading.children)
                anchors.append(re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-"))
        return anchors


PAGES = [Page(path) for path in sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/**/*.md")])]


def _block_snippets(language, content, line):
    if language in SHELLS:
        return list(_commands(content, line + 1, prompted=language == "console"))
    if language:
        return [Snippet(language, content, line)]
    # A block with no language may hold anything, so it counts as shell only if it calls textknn.
    if content.startswith("textknn "):
        return list(_commands(content, line, prompted=False))
    return [Snippet("text", content, line)]


def _commands(content, first_line, prompted):
    """Split a shell block into commands, each of which may take several lines."""
    lines = content.splitlines()
    end = 0
    while end < len(lines):
        start, end = end, end + 1
        command = lines[start].removeprefix(PROMPT)
        if not command.strip() or command.lstrip().startswith("#"):
            continue
        while end < len(lines) and _is_unfinished(command):
            command += "\n" + lines[end]
            end += 1
        output = []
        while prompted and end < len(lines) and not lines[end].startswith(PROMPT):
            output.append(lines[end])
            end += 1
        yield Snippet("sh", command, first_line + start, tuple(output))


def _is_unfinished(command):
    if here := HERE_DOCUMENT.search(command):
        return command.splitlines()[-1] != here[1]
    try:
        shlex.split(command, comments=True)
    except ValueError:
        # An open quote, or a backslash at the end.
        return True
    return False
