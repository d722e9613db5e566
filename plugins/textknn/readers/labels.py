"""Labels as the tools that made them write them."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from textknn.errors import InputError
from textknn.readers.cells import JSON_OBJECT, as_name, as_text, is_list
from textknn.readers.names import is_plainly
from textknn.text.utf8 import one_array

SEVERAL_LABELS = "several labels"
NOT_A_CLASS = "its label is a JSON object, and not a class"
FASTTEXT_PREFIX = "__label__"
# How programs write a missing value as text. None and 无 are left out, as they can be classes.
_NO_LABEL = pa.array(["nan", "null", "(null)", "n/a", "<na>"])
_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0+")


def labels_of(column: pa.Array, class_names: Mapping[str, str]) -> tuple[pa.Array, dict[int, str]]:
    """Each row's label, and the problem of each row whose cell is not one class."""
    problems = {}
    if is_list(column.type):
        lists = [labels or [None] for labels in column.to_pylist()]
        problems = {row: SEVERAL_LABELS for row, labels in enumerate(lists) if len(labels) > 1}
        lone = [labels[0] if len(labels) == 1 else None for labels in lists]
        column = pa.array(lone, column.type.value_type)
    labels = as_name(column)
    labels = pc.if_else(pc.is_in(pc.ascii_lower(labels), _NO_LABEL), None, labels)
    spellings = labels.unique()
    for pattern, problem in (JSON_OBJECT, NOT_A_CLASS), (f".{FASTTEXT_PREFIX}", SEVERAL_LABELS):
        is_bad = pc.is_in(labels, spellings.filter(pc.match_substring_regex(spellings, pattern)))
        problems |= dict.fromkeys(pc.indices_nonzero(is_bad).to_pylist(), problem)
        labels = pc.if_else(is_bad, None, labels)

    def class_of(label: str) -> str:
        label = label.removeprefix(FASTTEXT_PREFIX)
        if class_names and label.isdecimal() and label not in class_names:
            raise InputError(
                f"the list of classes beside it has no class {label}. Its lines count from 0, "
                "unless each starts with its number"
            )
        return class_names.get(label, label)

    return _renamed(labels, class_of), problems


def spelled_as(labels: pa.ChunkedArray, classes: Iterable[str]) -> pa.Array:
    """A label that is no known class takes the spelling of one that differs only by its tool.

    pandas writes the class 1 as 1.0 in a file that has a blank label, and as 1 in any other.
    """

    def bare(label: str) -> str:
        number = _WHOLE_NUMBER.fullmatch(label)
        return number[1] if number else label.removeprefix(FASTTEXT_PREFIX)

    known = set(classes)
    twins = {bare(name): name for name in sorted(known)}
    return _renamed(
        labels, lambda label: label if label in known else twins.get(bare(label), label)
    )


def _renamed(labels: pa.Array | pa.ChunkedArray, rename: Callable[[str], str]) -> pa.Array:
    encoded = one_array(labels).dictionary_encode()
    return pa.array(map(rename, encoded.dictionary.to_pylist()), pa.string()).take(encoded.indices)


def with_annotated_labels(table: pa.Table) -> pa.Table:
    """With a label column from the `annotations` that Label Studio and doccano export."""
    names = table.column_names
    if "annotations" not in names or any(is_plainly(name, "label") for name in names):
        return table
    labels: list[list[str]] = [[] for _ in range(table.num_rows)]
    for row, cell in enumerate(as_text(table["annotations"]).to_pylist()):
        with suppress(ValueError):  # The cell is a person's note, and holds no class.
            annotations = json.loads(cell) if cell and cell.startswith("[{") else []
            labels[row] = sorted(set(_chosen(annotations)))
    if not any(labels) and not is_list(table["annotations"].type):
        return table
    return table.append_column("label", pa.array(labels, pa.list_(pa.string())))


def _chosen(value: Any) -> Iterator[str]:
    """The classes in an annotation. One that was cancelled, or that marks a span, has none."""
    if isinstance(value, list):
        for item in value:
            yield from _chosen(item)
    elif isinstance(value, dict):
        if not value.get("was_cancelled") and value.get("start_offset") is None:
            yield from _chosen([value.get(key) for key in ("result", "value", "choices", "label")])
    elif value is not None:
        yield str(value)
