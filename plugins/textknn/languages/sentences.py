"""Sentences that are written in English now, and read in some language later.

A gate's reason is stored once and shown to every reader, perhaps years on. So it is stored as
plain English, and a page recognises it: each `sentence` is in the catalogues, where its
placeholders make it a pattern. This needs no message ids in the tables, and it also translates
what earlier releases stored.
"""

import re
from collections.abc import Iterable
from functools import cache, reduce
from typing import NamedTuple

from textknn.languages.catalogues import catalogue
from textknn.languages.choice import ENGLISH, Language, current

# The msgctxt of sentences in a catalogue.
CONTEXT = "sentence"
# A placeholder whose name ends so holds another sentence. Any other is kept as it is, since it
# may be a user's own words.
NESTED = "reason"
# A longer text is a traceback or the like, and not worth a search.
LONGEST = 2000
# Sentences are looked for inside each other down to this depth.
DEEPEST = 6

_PLACEHOLDER = re.compile(r"%\((\w+)\)s")
_LATIN = re.compile("[A-Za-z]")


class _Form(NamedTuple):
    english: re.Pattern[str]
    translation: str


def sentence(message: str, /, **values: object) -> str:
    """A message in English, whatever the current language, that `translated` will recognise."""
    return message % values


def titled(title: str, text: str) -> str:
    return sentence("%(title_reason)s: %(reason)s", title_reason=title, reason=text)


def in_turn(sentences: Iterable[str]) -> str:
    """Some sentences, with a full stop between each and the next."""

    def both(first: str, second: str) -> str:
        return sentence("%(first_reason)s. %(reason)s", first_reason=first, reason=second)

    return reduce(both, sentences)


def translated(text: str) -> str:
    """A `sentence` in the current language. Any other text, such as a library's error, is kept."""
    if current() == ENGLISH or len(text) > LONGEST:
        return text
    return _best_reading(text, DEEPEST)


def _best_reading(text: str, depth: int) -> str:
    """Several forms may fit a text. The right one leaves the least of it in English."""
    readings = [text]
    for form in _forms(current()) if depth else ():
        if found := form.english.fullmatch(text):
            values = {
                name: _best_reading(value, depth - 1) if name.endswith(NESTED) else value
                for name, value in found.groupdict().items()
            }
            readings.append(form.translation % values)
    return min(readings, key=lambda reading: len(_LATIN.findall(reading)))


@cache
def _forms(language: Language) -> list[_Form]:
    return [
        _form(str(message.id), str(message.string))
        for message in catalogue(language)
        if message.context == CONTEXT and message.string
    ]


def _form(english: str, translation: str) -> _Form:
    """A message as a pattern. Each value ends at the first place where the next words follow."""
    parts = _PLACEHOLDER.split(english)
    pieces, names = [piece.replace("%%", "%") for piece in parts[::2]], parts[1::2]
    first, *others = map(re.escape, pieces)
    values = [
        f"(?P={name})" if name in names[:place] else f"(?P<{name}>.*?)"
        for place, name in enumerate(names)
    ]
    steps = [value + piece for value, piece in zip(values, others, strict=True)]
    # Atomic groups keep the time to match in proportion to the text's length.
    pattern = "".join([first, *(f"(?>{step})" for step in steps[:-1]), *steps[-1:]])
    return _Form(re.compile(pattern, re.DOTALL), translation)
