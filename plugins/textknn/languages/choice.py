"""Which language is being written, and which one a browser asks for."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal

Language = Literal["en", "zh"]
ENGLISH: Language = "en"
# Each language's locale, which also names the folder of its catalogues.
LANGUAGES: dict[Language, str] = {"en": "en", "zh": "zh_Hans"}

# One item of Accept-Language, such as "zh-TW;q=0.8".
_RANGE = re.compile(
    r"(?P<language>[a-z]+|\*)([-_][a-z0-9]+)*(\s*;\s*q\s*=\s*(?P<weight>0(\.\d*)?|1(\.0*)?))?"
)
_current: ContextVar[Language] = ContextVar("language", default=ENGLISH)


def current() -> Language:
    return _current.get()


@contextmanager
def speaking(language: Language) -> Iterator[None]:
    """Write messages in a language, in this thread or task."""
    before = _current.set(language)
    try:
        yield
    finally:
        _current.reset(before)


def preferred(accept_language: str) -> Language:
    """The language that an Accept-Language header weighs most, and English if it accepts none.

    Only a range's first part counts, so zh-TW gets Chinese. Of equals, the first named wins.
    """
    weights: dict[str, float] = {}
    for item in accept_language.lower().split(","):
        if found := _RANGE.fullmatch(item.strip()):
            name, weight = found["language"], float(found["weight"] or 1)
            weights[name] = max(weight, weights.get(name, 0))
    for name in sorted(weights, key=lambda name: -weights[name]):
        for language in LANGUAGES:
            is_meant = name == language or (name == "*" and language not in weights)
            if is_meant and weights[name]:
                return language
    return ENGLISH
