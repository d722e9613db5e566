"""Which column is the text, the label, the id and the date: by setting, by name, or by shape."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa

from textknn.errors import InputError
from textknn.readers.cells import as_text
from textknn.readers.dates import day_of
from textknn.readers.names import Role, is_plainly, plain_name, rank_of
from textknn.readers.shapes import Shape
from textknn.settings.reading import ReadSettings

SAMPLE_ROWS = 300
# In fewer rows than this, labels need not repeat.
FEW_ROWS = 8
# needed: the likeliest column. stored: a plain one, and doubt is an error. optional: a plain one.
LabelNeed = Literal["needed", "stored", "optional"]


@dataclass(frozen=True)
class Columns:
    text: tuple[str, ...]
    label: str | None = None
    id: str | None = None
    date: str | None = None

    def __str__(self) -> str:
        roles = {
            "text": " + ".join(self.text),
            "label": self.label,
            "id": self.id,
            "date": self.date,
        }
        return ", ".join(f"{role} = {name or '(none)'}" for role, name in roles.items())


def choose_columns(table: pa.Table, settings: ReadSettings, need: LabelNeed) -> Columns:
    names = table.column_names
    rows = np.linspace(0, table.num_rows - 1, min(table.num_rows, SAMPLE_ROWS)).astype(int)
    sample = table.take(rows)
    shapes = {name: Shape(as_text(sample[name]).to_pylist()) for name in names}

    text = tuple(_required(given, names, "text") for given in settings.text_column)
    label = _given_label(settings.label_column, names, need)
    id, date = (
        _required(given, names, role) if _names_column(given, names) else None
        for given, role in ((settings.id_column or "", "id"), (settings.date_column or "", "date"))
    )

    def free() -> dict[str, Shape]:
        return {name: shapes[name] for name in names if name not in (*text, label, id, date)}

    text = text or (_text(free(), names),)
    id = id if settings.id_column else _id(free())
    date = date if settings.date_column else _date(free())
    label = label if settings.label_column else _label(free(), names, need)
    return Columns(text, label, id, date)


def listed(names: Sequence[str]) -> str:
    shown = ", ".join(name if len(name) <= 30 else name[:30] + "…" for name in names[:40])
    return f"The columns are: {shown}{', …' * (len(names) > 40)}"


def find_column(given: str, names: Sequence[str]) -> str | None:
    """By its name, its name in any case or spacing, or its number from 1."""
    alike = [name for name in names if plain_name(name) == plain_name(given)]
    if alike:
        return given if given in alike else alike[0]
    return names[int(given) - 1] if given.isdecimal() and 0 < int(given) <= len(names) else None


def _names_column(given: str, names: Sequence[str]) -> bool:
    return bool(given) and (given.lower() != "none" or given in names)


def _required(given: str, names: Sequence[str], role: str) -> str:
    if found := find_column(given, names):
        return found
    raise InputError(
        f"--{role}-column names {given!r}, but there is no such column. {listed(names)}"
    )


def _given_label(given: str | None, names: Sequence[str], need: LabelNeed) -> str | None:
    """One corpus has exports with its label column and exports without, under one setting."""
    if not given or not _names_column(given, names):
        return None
    has_another = any(is_plainly(name, "label") for name in names)
    if need == "needed" or (need == "stored" and has_another):
        return _required(given, names, "label")
    return find_column(given, names)


def _named(shapes: dict[str, Shape], role: Role) -> dict[str, int]:
    return {name: rank for name in shapes if (rank := rank_of(name, role)) is not None}


def _surest(ranks: dict[str, int]) -> list[str]:
    return [name for name, rank in ranks.items() if rank == min(ranks.values())]


def _ambiguous(role: str, candidates: Sequence[str], names: Sequence[str]) -> InputError:
    doubt = (
        f"the {role} could be {' or '.join(candidates[:6])}" if candidates else f"no {role} column"
    )
    return InputError(f"{doubt}. {listed(names)}. Choose with --{role}-column")


def _text(shapes: dict[str, Shape], names: Sequence[str]) -> str:
    if len(names) == 1 and shapes:
        return names[0]
    # 评论 may count comments rather than hold them.
    worded = {
        name: shape
        for name, shape in shapes.items()
        if not shape.is_numeric or rank_of(name, "text") == 0
    }
    candidates = _surest(_named(worded, "text")) or [
        name
        for name, shape in worded.items()
        if shape.wording
        and not is_plainly(name, "label")
        and not (shape.could_be_labels and not shape.has_sentences)
    ]
    candidates.sort(key=lambda name: -shapes[name].wording)
    if len(candidates) == 1 or (
        candidates and shapes[candidates[0]].wording > 2 * shapes[candidates[1]].wording
    ):
        return candidates[0]
    raise _ambiguous("text", candidates, names)


def _id(shapes: dict[str, Shape]) -> str | None:
    """Only by name, as a number that happens to be unique in one file identifies nothing."""
    named = _named(shapes, "id")
    usable = {name: rank for name, rank in named.items() if not rank or shapes[name].is_unique}
    return next(iter(_surest(usable)), None)


def _date(shapes: dict[str, Shape]) -> str | None:
    named = {
        name: rank
        for name, rank in _named(shapes, "date").items()
        if not rank or shapes[name].is_dates or any(map(day_of, shapes[name].values[:20]))
    }
    shaped = [
        name for name, shape in shapes.items() if shape.is_dates and rank_of(name, "label") != 0
    ]
    return next(iter(_surest(named) or shaped), None)


def _label(shapes: dict[str, Shape], names: Sequence[str], need: LabelNeed) -> str | None:
    named = _named(shapes, "label")
    filled = {name: shape for name, shape in shapes.items() if shape.values}
    # Beside a text and nothing else, even a column that never repeats is meant as the label.
    is_pair = len(filled) == 1 and all(name.startswith("column ") for name in names)
    shaped = [
        name
        for name, shape in filled.items()
        if shape.could_be_labels
        or (is_pair and shape.is_short and (len(shape.values) < FEW_ROWS or not shape.is_unique))
    ]
    if 0 in named.values():
        return _surest(named)[0]
    if 1 in named.values():
        candidates = [name for name in named if name in filled] or _surest(named)
    else:
        candidates = [name for name in filled if name in named or name in shaped]
        # Taking a channel or a district for the class would poison an unlabelled export.
        if need != "needed" and len(filled) > 1 and not (named and len(candidates) > 1):
            return None
    if len(candidates) == 1:
        return candidates[0]
    if candidates and need != "optional":
        raise _ambiguous("label", candidates, names)
    return None
