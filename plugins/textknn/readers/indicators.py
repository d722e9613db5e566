"""Tables that have a 0/1 column for each class, which scikit-learn calls an indicator matrix."""

import re
from collections.abc import Mapping, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from textknn.readers.cells import as_name
from textknn.readers.labels import ITEM_END, NOT_0_OR_1
from textknn.readers.names import EXACT, is_unnamed, rank_of
from textknn.readers.shapes import MOST, NEARLY_ALL, Shape, Shapes, mostly

_YES = ("1", "1.0", "１", "true", "yes", "y", "是", "√", "✓")
_NO = ("0", "0.0", "０", "nan", "false", "no", "n", "否")
# A column with such a name states a fact about a row, such as whether it is urgent.
_FLAG = re.compile(r"(是否|有无|已).*|(is|has)[_ ].*", re.IGNORECASE)
# So many 0/1 columns are classes even beside other columns, if those are fewer.
MANY_INDICATORS = 3


def are_indicators(names: Sequence[str], shapes: Shapes) -> bool:
    """Whether the label columns that the user named are 0/1 columns, and so not levels."""
    if len(names) < 2 or not all(name in shapes for name in names):
        return False
    return mostly([_is_0_or_1(value) for name in names for value in shapes[name].values])


def guess_indicators(shapes: Shapes, may_be_unlabelled: bool) -> tuple[str, ...]:
    """The 0/1 columns among those that have no other role, if they must be the classes."""
    found = later_indicators(shapes)
    filled = [name for name in found if shapes[name].values]
    others = [name for name, shape in shapes.items() if shape.values and name not in found]
    are_many = len(filled) >= MANY_INDICATORS and len(filled) > len(others)
    if not are_many and (len(filled) < 2 or others):
        return ()
    # Where a blank stands for 0, a rare class's column can be empty in all the rows that were seen.
    has_zeros = any(value.lower() in _NO for name in filled for value in shapes[name].values)
    chosen = tuple(filled) if has_zeros else found
    # Among many, a class may well be called 垃圾分类.
    rivals = [name for name in shapes if not are_many or name not in chosen]
    if any(rank_of(name, "label") is not None for name in rivals):
        return ()
    if may_be_unlabelled and _are_flags([shapes[name] for name in filled], has_zeros):
        return ()
    return chosen


def _are_flags(columns: Sequence[Shape], has_zeros: bool) -> bool:
    """Whether many rows would have no class, or one column is nearly always on, like `active`."""
    ones = [sum(value.lower() in _YES for value in column.values) for column in columns]
    most_rows = MOST * max(len(column.values) for column in columns)
    return sum(ones) < most_rows or (has_zeros and max(ones) > most_rows)


def later_indicators(shapes: Shapes) -> tuple[str, ...]:
    """The columns that could be those of classes."""
    return tuple(
        name
        for name, shape in shapes.items()
        if _is_binary(shape)
        and not (is_unnamed(name) or _FLAG.fullmatch(name) or rank_of(name, "label") == EXACT)
    )


def indicated_labels(columns: Mapping[str, pa.Array]) -> pa.Array:
    """Each row's classes, written as `labels.written_labels` writes a list."""
    items = []
    for name, column in columns.items():
        cells = pc.utf8_lower(as_name(column)).fill_null(_NO[0])
        unless_yes = pc.if_else(pc.is_in(cells, pa.array(_NO)), "", NOT_0_OR_1 + ITEM_END)
        is_yes = pc.is_in(cells, pa.array(_YES))
        items.append(pc.if_else(is_yes, _class_named(name) + ITEM_END, unless_yes))
    return pc.binary_join_element_wise(*items, "")


def _is_binary(shape: Shape) -> bool:
    """A stray cell sets its row aside, and does not cost the column its class."""
    return sum(map(_is_0_or_1, shape.values)) >= NEARLY_ALL * len(shape.values)


def _is_0_or_1(value: str) -> bool:
    return value.lower() in _YES + _NO


def _class_named(column: str) -> str:
    """Without a prefix such as pandas' label_ or spaCy's cats., which only says that it is one."""
    prefix, *rest = re.split("[._]", column, maxsplit=1)
    return rest[0] if rest and rest[0] and rank_of(prefix, "label") is not None else column
