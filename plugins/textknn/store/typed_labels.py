"""From what a person typed to a class or a label, spelled as it is stored."""

import re
import unicodedata
from collections.abc import Collection, Iterable

from textknn.errors import InputError
from textknn.labels import LabelKind, ancestors_of, path_of, shown
from textknn.languages import sentence

MAX_NAME_LENGTH = 200
# A Chinese keyboard gives the full-width forms.
_BETWEEN_CLASSES = re.compile("[|｜]")
_BETWEEN_LEVELS = re.compile("[>＞]")


def typed_classes(typed: str, kind: LabelKind, known: Collection[str]) -> list[str]:
    """The classes in a label. In a corpus of sets, `|` divides them."""
    if not kind.several or typed.strip() in known:
        return [typed_class(typed, kind, known)]
    parts = [part for part in _BETWEEN_CLASSES.split(shown(typed)) if part.strip()]
    return [typed_class(part, kind, known) for part in parts or [""]]


def typed_class(typed: str, kind: LabelKind, known: Collection[str]) -> str:
    """A known class as it is, or else a name that a class may have. `>` divides its levels."""
    name = typed.strip()
    if name in known:
        return name
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise InputError(
            sentence(
                "A label has 1 to %(most)s characters: %(name)s",
                most=MAX_NAME_LENGTH,
                name=repr(name[:40]),
            )
        )
    if any(_is_unwritable(character) for character in name):
        raise InputError(
            sentence("A label cannot hold a control character: %(name)s", name=repr(name[:40]))
        )
    if kind.several and _BETWEEN_CLASSES.search(name):
        raise InputError(
            sentence(
                "%(name)s is not one class: in this corpus, | divides a text's classes.", name=name
            )
        )
    if not kind.levels:
        return name
    levels = [level.strip() for level in _BETWEEN_LEVELS.split(name)]
    if not all(levels):
        raise InputError(sentence("A level of %(name)s has no name.", name=name))
    return path_of(levels)


def kind_of(typed: Collection[str]) -> LabelKind:
    """The kind of labels that these look like."""
    return LabelKind(
        several=any(_BETWEEN_CLASSES.search(shown(label)) for label in typed),
        levels=any(_BETWEEN_LEVELS.search(label) for label in typed),
    )


def with_parents(classes: Iterable[str], kind: LabelKind) -> set[str]:
    """The classes and, in a corpus with levels, every path above one of them."""
    if not kind.levels:
        return set(classes)
    return {above for path in classes for above in ancestors_of(path)}


def _is_unwritable(character: str) -> bool:
    """A control character other than a tab or a line break, or the stand-in for a bad byte."""
    return unicodedata.category(character) in ("Cc", "Cs") and character not in "\t\r\n"
