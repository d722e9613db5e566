"""One set of columns for a whole file, which JSON and a folder of exports don't promise."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from textknn.labels import SHOWN_SET_SEPARATOR
from textknn.readers.cells import as_text, cell_text, is_list
from textknn.spool import Spool

# The columns that an answer has where a text may have several labels.
_SETS = pa.schema({"labels": pa.list_(pa.string()), "confidences": pa.list_(pa.float64())})


@contextmanager
def uniform(batches: Iterable[pa.Table]) -> Iterator[tuple[pa.Schema, Iterator[pa.Table]]]:
    """The columns of all batches, and the batches with those. A mixed column becomes text."""
    kinds: dict[str, pa.DataType] = {}
    with Spool() as spool:
        for batch in batches:
            spool.append(batch)
            for name, column in zip(batch.column_names, batch.columns, strict=True):
                known = kinds.setdefault(name, column.type)
                if known != column.type and column.null_count < len(column):
                    kinds[name] = column.type if pa.types.is_null(known) else pa.string()
        schema = pa.schema(kinds)
        yield schema, (_conformed(batch, schema) for batch in spool.drain())


def flat(batch: pa.Table) -> pa.Table:
    """With lists and objects as text that reads well in a cell."""
    has_sets = all(field in list(batch.schema) for field in _SETS)
    for at, (name, column) in enumerate(zip(batch.column_names, batch.columns, strict=True)):
        if pa.types.is_nested(column.type):
            readable: Callable[[Any], str | None]
            readable = _explanation if _is_explanation(name, column.type) else cell_text
            if has_sets and name in _SETS.names:
                readable = _joined
            cells = [None if value is None else readable(value) for value in column.to_pylist()]
            batch = batch.set_column(at, name, pa.array(cells, pa.string()))
    return batch


def _conformed(batch: pa.Table, schema: pa.Schema) -> pa.Table:
    """A batch in the schema: a missing column is null, and one of another type is text."""
    columns = []
    for field in schema:
        if field.name not in batch.column_names or batch[field.name].null_count == batch.num_rows:
            columns.append(pa.nulls(batch.num_rows, field.type))
        else:
            column = batch[field.name]
            columns.append(column if column.type == field.type else as_text(column))
    return pa.table(columns, schema=schema)


def _is_explanation(name: str, kind: pa.DataType) -> bool:
    if name not in ("classes", "neighbours") or not is_list(kind):
        return False
    fields = (
        {field.name for field in kind.value_type} if pa.types.is_struct(kind.value_type) else set()
    )
    return fields == {"label", "confidence"} or fields >= {"id", "label", "similarity", "words"}


def _joined(items: list[str] | list[float]) -> str:
    """供水 | 物业, which is read back as those labels."""
    return SHOWN_SET_SEPARATOR.join(map(str, items))


def _explanation(items: list[dict[str, Any]]) -> str:
    """体育 0.91; 财经 0.06 for classes, and 17 (体育 0.43: 进球 联赛); ... for neighbours."""
    return "; ".join(
        f"{item['label']} {item['confidence']:.2f}"
        if "confidence" in item
        else f"{item['id']} ({item['label']} {item['similarity']:.2f}: {' '.join(item['words'])})"
        for item in items
    )
