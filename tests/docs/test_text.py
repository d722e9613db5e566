"""What can be checked in the manual without running it: commands, links and configuration."""

import tomllib
from urllib.parse import unquote, urlsplit

import pytest
from tests.docs.pages import PAGES, ROOT, Page, Snippet
from tests.docs.parsing import calls, refusal
from tests.docs.running import assert_shown, steps

each_page = pytest.mark.parametrize("page", PAGES, ids=str)


def refusals(snippet):
    found = (refusal(arguments, snippet.language == "sh") for arguments in calls(snippet))
    return [reason for reason in found if reason]


def is_dead(link, page):
    target = urlsplit(link)
    if target.scheme:
        return False
    path = (page.path.parent / unquote(target.path)).resolve() if target.path else page.path
    if not path.exists():
        return True
    return bool(target.fragment) and unquote(target.fragment) not in Page(path).anchors


@each_page
def test_the_parser_accepts_every_command(page):
    refused = [(s.line, s.code, reasons) for s in page.snippets if (reasons := refusals(s))]
    assert refused == []


@each_page
def test_every_link_and_anchor_resolves(page):
    assert [link for link in page.links if is_dead(link, page)] == []


@each_page
def test_every_toml_block_parses(page):
    for snippet in page.snippets:
        if snippet.language == "toml":
            tomllib.loads(snippet.code)


@pytest.mark.parametrize("readme", ["README.md", "README.zh-CN.md"])
def test_a_readme_lists_every_page(readme):
    pages = {str(page) for page in PAGES if page.path.parent == ROOT / "docs"}
    assert pages - set(Page(ROOT / readme).links) == set()


def test_both_readmes_show_the_same_commands():
    """So that running those of one is enough."""
    english, chinese = (
        [step.code.split("  # ")[0].rstrip() for step in steps(Page(ROOT / name))]
        for name in ("README.md", "README.zh-CN.md")
    )
    assert english == chinese != []


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("inline", "textknn status NAME"),
        ("inline", "textknn corpus rename"),
        ("inline", "train SOURCE --no-such-flag"),
        ("inline", "textknn up [--port soon]"),
        ("text", "textknn train SOURCE --model DIR --method magic"),
        ("sh", "textknn train tickets.csv"),
        ("sh", "textknn status && TEXTKNN_HOME=x textknn \\\n  stop"),
        ("sh", "docker compose exec scheduler textknn corpus add tickets"),
    ],
)
def test_a_wrong_command_is_noticed(language, code):
    assert len(refusals(Snippet(language, code, line=1))) == 1


def test_a_dead_link_and_output_that_was_not_printed_are_noticed():
    readme = Page(ROOT / "README.md")
    assert is_dead("docs/absent.md", readme)
    assert is_dead("docs/settings.md#absent", readme)
    assert_shown(["Read ...: 3 kept", "...", "done"], "Read 4: 3 kept\nmore\ndone")
    with pytest.raises(AssertionError, match="The page shows"):
        assert_shown(["Read ...: 4 kept"], "Read 4: 3 kept")
