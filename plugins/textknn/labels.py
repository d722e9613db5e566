"""How a label is spelled, so that it is one string in every table, model and column.

A class with levels is a *path*, such as `供水 > 漏水`. A text's several classes are a *set*, and
are joined by a control character, which no class can hold. People are never shown that character.
These spellings are a stored format.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from textknn.languages import sentence

LEVEL_SEPARATOR = " > "
SET_SEPARATOR = "\x1f"
SHOWN_SET_SEPARATOR = " | "


@dataclass(frozen=True)
class LabelKind:
    """What the labels of a corpus, or of a model, are like."""

    several: bool = False
    """Whether a text may have several classes."""
    levels: bool = False
    """Whether a class is a path. If not, a name with LEVEL_SEPARATOR is a name like any other."""

    def __str__(self) -> str:
        count = sentence("one label to a text")
        if self.several:
            count = sentence("several labels to a text")
        return sentence("%(reason)s, in levels", reason=count) if self.levels else count


SINGLE = LabelKind()


def label_of(classes: Iterable[str]) -> str | None:
    """The label of a text with these classes, in any order. None if there are none."""
    return SET_SEPARATOR.join(sorted(set(classes))) or None


def classes_of(label: str) -> list[str]:
    """The classes in a label. A single label has one."""
    return label.split(SET_SEPARATOR)


def shown(label: str) -> str:
    """A label as people read it."""
    return label.replace(SET_SEPARATOR, SHOWN_SET_SEPARATOR)


def renamed(label: str, mapping: Mapping[str, str | None]) -> str | None:
    """A label with its classes under new names. A class that is mapped to None is left out."""
    names = (mapping.get(name, name) for name in classes_of(label))
    return label_of(name for name in names if name is not None)


def path_of(levels: Iterable[str]) -> str:
    """The class with these names, from the top level down."""
    return LEVEL_SEPARATOR.join(levels)


def levels_of(path: str) -> list[str]:
    """The names in a path, from the top level down."""
    return path.split(LEVEL_SEPARATOR)


def ancestors_of(path: str) -> list[str]:
    """A path cut off at each level, from the top level down to the whole path."""
    levels = levels_of(path)
    return [path_of(levels[:depth]) for depth in range(1, len(levels) + 1)]
