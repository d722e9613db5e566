"""The names that a model answers under, once classes have been renamed, merged or retired."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from textknn.labels import label_of

RETIRED = -1


@dataclass(frozen=True)
class Naming:
    """A voter keeps the class numbers that it was trained with. This says what each is called."""

    names: Sequence[str | None]
    """By class number. Merged classes have the same name, and a retired class has none."""

    @cached_property
    def classes(self) -> list[str]:
        """The distinct names."""
        return [name for name in dict.fromkeys(self.names) if name is not None]

    @cached_property
    def numbers(self) -> dict[str, int]:
        """A class number for each name."""
        return {name: number for number, name in enumerate(self.names) if name is not None}

    @cached_property
    def places(self) -> np.ndarray:
        """Where each class number's name is in `classes`, or RETIRED."""
        places: dict[str | None, int] = {name: at for at, name in enumerate(self.classes)}
        return np.array([places.get(name, RETIRED) for name in self.names])

    @property
    def is_one_to_one(self) -> bool:
        """Whether nothing is merged or retired, so that a class number is a place in `classes`."""
        return len(self.classes) == len(self.names)

    def renamed(self, mapping: Mapping[str, str | None]) -> "Naming":
        return Naming([None if name is None else mapping.get(name, name) for name in self.names])

    def extended(self, classes: Iterable[str]) -> "Naming":
        """With a number for each of these classes that has none yet."""
        return Naming([*self.names, *(name for name in classes if name not in self.numbers)])

    def label(self, numbers: Iterable[int]) -> str | None:
        """The label with these classes. None if all are retired."""
        return label_of(name for number in numbers if (name := self.names[number]) is not None)

    def pooled(self, table: np.ndarray, combine: np.ufunc = np.add) -> np.ndarray:
        """A table with a column for each class number, as one with a column for each name."""
        kept = np.flatnonzero(self.places != RETIRED)
        by_name = kept[np.argsort(self.places[kept], kind="stable")]
        firsts = np.searchsorted(self.places[by_name], np.arange(len(self.classes)))
        return np.asarray(combine.reduceat(table[:, by_name], firsts, axis=1))
