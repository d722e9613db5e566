"""The classes that people chose in Label Studio or doccano."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from textknn.readers.cells import as_text, is_list
from textknn.readers.labels import DISPUTED
from textknn.readers.names import is_plainly


def with_choices_as_lists(table: pa.Table) -> pa.Table:
    """With each column of objects like {"choices": [...]} as a column of those lists."""
    for at, field in enumerate(table.schema):
        if pa.types.is_struct(field.type) and [part.name for part in field.type] == ["choices"]:
            table = table.set_column(at, field.name, pc.struct_field(table[at], "choices"))
    return table


def with_annotated_labels(table: pa.Table) -> pa.Table:
    """With a label column from the `annotations` that Label Studio and doccano export."""
    names = table.column_names
    if "annotations" not in names or any(is_plainly(name, "label") for name in names):
        return table
    labels: list[list[str]] = [[] for _ in range(table.num_rows)]
    for row, cell in enumerate(as_text(table["annotations"]).to_pylist()):
        with suppress(ValueError):  # The cell is a person's note, and holds no class.
            labels[row] = _agreed(json.loads(cell) if cell and cell.startswith("[{") else [])
    if not any(labels) and not is_list(table["annotations"].type):
        return table
    return table.append_column("label", pa.array(labels, pa.list_(pa.string())))


def _agreed(annotations: list[Any]) -> list[str]:
    """The classes that every annotator chose. Two people's different choices are not a set."""
    by_annotator: dict[str, set[str]] = defaultdict(set)
    for number, annotation in enumerate(annotations):
        fields = annotation if isinstance(annotation, dict) else {}
        # Label Studio has an annotation for each person, and doccano one for each class chosen.
        annotator = number if fields.get("result") else fields.get("user")
        by_annotator[str(annotator)].update(_chosen(annotation))
    choices = {frozenset(classes) for classes in by_annotator.values() if classes}
    return [DISPUTED] if len(choices) > 1 else sorted(next(iter(choices), ()))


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
