"""From a row's label cells to its classes, as the tools that made them write them.

What divides a cell's labels may show only in the source's last rows. So a row's cells are first
kept as one string, its *written* label, and each distinct one is read when that is known.
"""

import ast
import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textknn.errors import InputError
from textknn.labels import LEVEL_SEPARATOR, levels_of, path_of
from textknn.languages import sentence
from textknn.readers.cells import CHOICES, JSON_OBJECT, as_name, cell_text, is_list

# In a written label, the first stands between the cells of two levels, and the second follows each
# item of a list. `as_name` takes both out of what users wrote.
NEXT_LEVEL, ITEM_END = "\x1e", "\x1f"
# Items that stand for a problem of their row.
DISPUTED, NOT_0_OR_1 = '{"problem": "disputed"}', '{"problem": "not 0 or 1"}'
_PROBLEMS = {
    DISPUTED: "its annotators chose different labels",
    NOT_0_OR_1: "the column of one of the classes holds neither 0 nor 1",
}
NOT_A_CLASS = sentence("its label is a JSON object, and not a class")
GAP = sentence("a level of its label is blank, but a lower one is filled")
UNPAIRED = sentence("its levels have different numbers of labels")

FASTTEXT_PREFIX = "__label__"
# How programs write a missing value as text. None and 无 are left out, as they can be classes.
_NO_LABEL = {"", "nan", "null", "(null)", "n/a", "<na>"}
_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0+")
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
# A list, tuple or set of strings as Python prints it, or an array as NumPy does, with no commas.
_PRINTED_LIST = re.compile(rf"[\[({{]\s*(?:(?:{_QUOTED})[,\s]*)+[\])}}]")
_BIT = re.compile(r"(1(?:\.0?)?|true)|0(?:\.0?)?|false", re.IGNORECASE)
# Such as [1, 0, 1]. Three items are sure to repeat one, and so are not the classes 0 and 1.
_PRINTED_INDICATORS = re.compile(
    rf"\[\s*(?:(?:{_BIT.pattern})[,\s]+){{2,}}(?:{_BIT.pattern})\s*\]", re.IGNORECASE
)
_LONE_ANGLE = re.compile(r"(?<![^ ])>(?![^ ])")


class BadLabel(Exception):
    """A written label that gives no classes. Its message is the reason to set the row aside."""


class Origin(NamedTuple):
    """Where a batch with written labels is from, and how they are to be read."""

    file: str
    source_file: str
    are_documents: bool
    has_levels: bool
    # The setting `label_separator`, which an accepted file may have its own value of.
    separator: str | None
    is_accepted: bool
    # What labels that are numbers stand for.
    class_names: Mapping[str, str]


def written_labels(levels: Sequence[pa.Array]) -> pa.Array:
    """Each row's written label, from its column or the columns of its levels."""
    cells = [_written_lists(level) if is_list(level.type) else as_name(level) for level in levels]
    if len(cells) == 1:
        return cells[0]
    return pc.binary_join_element_wise(*(cell.fill_null("") for cell in cells), NEXT_LEVEL)


def _written_lists(lists: pa.Array) -> pa.Array:
    if is_list(lists.type.value_type):
        return as_name(lists)  # Such as the spans that doccano exports, which are no classes.
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    values = lists.flatten()
    if pa.types.is_boolean(values.type):
        values = values.cast(pa.int8())
    items = as_name(values).fill_null("")
    if _are_indicator_rows(lengths, items):
        positions = pa.array(np.arange(len(items)) % lengths.max()).cast(pa.string())
        items = pc.if_else(pc.equal(items, "1"), positions, "")
    offsets = pa.array(np.concatenate([[0], np.cumsum(lengths)]), pa.int32())
    ended = pc.binary_join_element_wise(items, "", ITEM_END)
    return pc.binary_join(pa.ListArray.from_arrays(offsets, ended), "")


def _are_indicator_rows(lengths: np.ndarray, items: pa.Array) -> bool:
    """Whether lists are like [0, 1, 0], with a place for each class. Those are named by number."""
    widths = np.unique(lengths[lengths > 0])
    return len(widths) == 1 and widths[0] > 1 and set(items.unique().to_pylist()) <= {"0", "1"}


def items_of(cell: str) -> list[str] | None:
    """The labels in a cell that is a list in some notation. None for any other cell."""
    if ITEM_END in cell:
        return cell.split(ITEM_END)
    if FASTTEXT_PREFIX in cell[1:]:
        return [item.strip(" ,") for item in cell.split(FASTTEXT_PREFIX)]
    if _PRINTED_INDICATORS.fullmatch(cell):
        return [str(place) for place, one in enumerate(_BIT.findall(cell)) if one]
    if choices := CHOICES.fullmatch(cell):
        cell = choices[1]
    if JSON_OBJECT.match(cell):
        return [cell]
    with suppress(ValueError, SyntaxError, RecursionError):  # It only looks like a list.
        if cell.startswith("[") and not _PRINTED_LIST.fullmatch(cell):
            return _names(json.loads(cell))
        if _PRINTED_LIST.fullmatch(cell):
            return _names(map(_unquoted, re.findall(_QUOTED, cell)))
    return None


def _unquoted(quoted: str) -> str:
    return json.loads(quoted) if quoted.startswith('"') else ast.literal_eval(quoted)


def _names(values: Iterable[object]) -> list[str]:
    texts = pa.array([(cell_text(value) or "") for value in values], pa.string())
    return as_name(texts).fill_null("").to_pylist()


def classes_in(
    written: str, divide: Callable[[str], list[str]], class_names: Mapping[str, str]
) -> list[str]:
    """The classes of a written label. `divide` gives the labels in a cell that is not a list."""
    levels = []
    for cell in written.split(NEXT_LEVEL):
        items = items_of(cell)
        names = (name.strip() for name in (divide(cell) if items is None else items))
        levels.append([_class(name, class_names) for name in names if is_label(name)])
    return levels[0] if len(levels) == 1 else _paths(levels)


def is_label(name: str) -> bool:
    return name.lower() not in _NO_LABEL


def _class(name: str, class_names: Mapping[str, str]) -> str:
    if JSON_OBJECT.match(name):
        raise BadLabel(_PROBLEMS.get(name, NOT_A_CLASS))
    name = name.removeprefix(FASTTEXT_PREFIX)
    if class_names and name.isdecimal() and name not in class_names:
        raise InputError(
            sentence(
                "the list of classes beside it has no class %(name)s. Its lines count from 0, "
                "unless each starts with its number",
                name=name,
            )
        )
    return class_names.get(name, name)


def _paths(levels: list[list[str]]) -> list[str]:
    """The paths through a row's levels. Several labels in two levels pair up in their order."""
    while levels and not levels[-1]:
        levels = levels[:-1]
    if not all(levels):
        raise BadLabel(GAP)
    paths: list[list[str]] = [[]]
    for names in levels:
        parents = paths * len(names) if len(paths) == 1 else paths
        if len(parents) != len(names):
            raise BadLabel(UNPAIRED)
        paths = [[*parent, as_level(name)] for parent, name in zip(parents, names, strict=True)]
    return [path_of(path) for path in paths if path]


def as_level(name: str) -> str:
    """A name as one level of a path. A > that would read as the end of it becomes full-width."""
    return _LONE_ANGLE.sub("＞", name)


def speller(classes: Iterable[str]) -> Callable[[str], str]:
    """Gives a name that is no known class the spelling of one that differs only by its tool.

    pandas writes the class 1 as 1.0 in a file that has a blank label, and as 1 in any other.
    """

    def bare(name: str) -> str:
        if LEVEL_SEPARATOR in name:
            return path_of(map(bare, levels_of(name)))
        number = _WHOLE_NUMBER.fullmatch(name)
        return number[1] if number else name.removeprefix(FASTTEXT_PREFIX)

    known = set(classes)
    twins = {bare(name): name for name in sorted(known)}
    return lambda name: name if name in known else twins.get(bare(name), name)
