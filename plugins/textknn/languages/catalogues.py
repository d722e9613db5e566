"""Reading a language's .po files. They are read as they are, so nothing compiled can go stale."""

import io
from functools import cache
from gettext import GNUTranslations, NullTranslations
from pathlib import Path
from typing import TYPE_CHECKING

from textknn.languages.choice import ENGLISH, LANGUAGES, Language

if TYPE_CHECKING:
    from babel.messages import Catalog, Message


def catalogue_files(language: Language) -> list[Path]:
    return sorted((Path(__file__).parent / LANGUAGES[language]).glob("*.po"))


def read_catalogue(file: Path) -> "list[Message]":
    """A file's messages, without its header."""
    from babel.messages.pofile import read_po

    with file.open("rb") as opened:
        return [message for message in read_po(opened, abort_invalid=True) if message.id]


@cache
def catalogue(language: Language) -> "Catalog":
    """All of a language's files as one."""
    from babel.messages import Catalog

    merged = Catalog(LANGUAGES[language], fuzzy=False)
    for file in catalogue_files(language):
        for message in read_catalogue(file):
            merged[message.id] = message
    return merged


@cache
def translations(language: Language) -> NullTranslations:
    """A language's catalogue as gettext takes it. A message that it lacks stays English."""
    if language == ENGLISH:
        return NullTranslations()
    from babel.messages.mofile import write_mo

    compiled = io.BytesIO()
    write_mo(compiled, catalogue(language))
    compiled.seek(0)
    return GNUTranslations(compiled)
