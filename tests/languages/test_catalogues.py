"""Every string that a person reads has its Chinese, and the catalogues hold nothing else."""

import re
from collections import defaultdict

import pytest
from tests.languages import english
from tests.languages.messages import PACKAGE, key_of, messages_in, source_files

from textknn.languages import sentences, speaking, translated
from textknn.languages.catalogues import catalogue_files, read_catalogue

ENTRIES = [message for file in catalogue_files("zh") for message in read_catalogue(file)]
PLACEHOLDER = re.compile(r"%\((\w+)\)s")
TAG = re.compile(r"<[^>]*>")


@pytest.fixture(scope="module")
def asked_for():
    return {key for file in source_files() for key in messages_in(file)}


def sides(message):
    """A message's English and its Chinese, in the plural if it has one."""
    if message.pluralizable:
        return message.id[1], message.string[0]
    return message.id, message.string


def test_every_message_has_its_chinese(asked_for):
    done = {key_of(message) for message in ENTRIES if sides(message)[1] and not message.fuzzy}
    assert asked_for - done == set(), "python -m tests.languages.messages prints them"


def test_no_entry_is_stale(asked_for):
    assert {key_of(message) for message in ENTRIES} - asked_for == set()


def test_a_message_in_two_files_has_one_translation():
    translations = defaultdict(set)
    for message in ENTRIES:
        translations[key_of(message)].add(sides(message)[1])
    assert {key: found for key, found in translations.items() if len(found) > 1} == {}


def test_a_translation_keeps_the_placeholders_and_tags():
    for source, chinese in map(sides, ENTRIES):
        names = set(PLACEHOLDER.findall(source))
        assert set(PLACEHOLDER.findall(chinese)) == names, source
        assert sorted(TAG.findall(chinese)) == sorted(TAG.findall(source)), source
        for text in (source, chinese):
            assert "%" not in PLACEHOLDER.sub("", text.replace("%%", "")), source


def test_a_translation_is_in_chinese():
    for source, chinese in map(sides, ENTRIES):
        if re.search("[a-z]{3,} [a-z]{3,}", PLACEHOLDER.sub("", TAG.sub("", source))):
            assert re.search("[\u4e00-\u9fff]", chinese), source


def test_each_sentence_is_recognised_as_itself():
    for message in ENTRIES:
        if message.context == sentences.CONTEXT:
            values, in_chinese = {}, {}
            for number, name in enumerate(PLACEHOLDER.findall(message.id)):
                is_nested = name.endswith(sentences.NESTED)
                values[name] = "the first model" if is_nested else f"值{number}"
                in_chinese[name] = "首个模型" if is_nested else values[name]
            with speaking("zh"):
                assert translated(message.id % values) == message.string % in_chinese


def test_no_template_has_english_outside_gettext():
    templates = [file for file in source_files() if file.suffix == ".html"]
    assert templates
    found = {file.name: english.in_template(file.read_text("utf-8")) for file in templates}
    assert {name: pieces for name, pieces in found.items() if pieces} == {}


def test_no_page_shows_a_string_outside_gettext():
    modules = (PACKAGE / "web").rglob("*.py")
    found = {file.name: list(english.in_module(file.read_text("utf-8"))) for file in modules}
    assert {name: pieces for name, pieces in found.items() if pieces} == {}


@pytest.mark.parametrize(
    ("template", "found"),
    [
        ("<p>Save it</p>", ["Save it"]),
        ('<td title="Why">{{ 1 }}</td>', ["Why"]),
        ('{{ figure("Accuracy", 1) }}', ["Accuracy"]),
        ('{{ _("Model %(name)s", name="Unknown") }}', ["Unknown"]),
        ('<p class="soft small">{{ _("Save it") }} <code>textknn run</code></p>', []),
        ("{% trans %}Save it{% endtrans %}", []),
    ],
)
def test_the_search_for_english_finds_it(template, found):
    assert english.in_template(template) == found
