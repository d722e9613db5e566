"""Which column is the text, the label, the id and the date: by setting, by name, or by shape."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from textknn.errors import InputError
from textknn.labels import path_of
from textknn.languages import sentence
from textknn.readers.dates import day_of
from textknn.readers.indicators import are_indicators, guess_indicators
from textknn.readers.names import (
    EXACT,
    USUAL,
    Role,
    find_column,
    is_plainly,
    is_title,
    is_unnamed,
    listed,
    rank_of,
)
from textknn.readers.shapes import Shapes
from textknn.settings.reading import ReadSettings

# In fewer rows than this, labels need not repeat.
FEW_ROWS = 8
# Of two columns that could be the text, one must be this many times as wordy to be taken.
WORDIER_BY = 2
# A column with a vague name for a date is one if any of this many first values is.
DATES_TRIED = 20
# How hard to look for a label column.
# needed: for training. A column's values alone can make it the label.
# stored: for an ingest. Among several columns only a name can, and doubt is an error.
# optional: for classifying. The same, but doubt means that there is no label.
LabelNeed = Literal["needed", "stored", "optional"]


@dataclass(frozen=True)
class Columns:
    """With no text, the table gives late labels to the records that have its ids.

    `lower_levels` are the columns of the levels under `label`. `indicators` stand in for `label`
    in a table that has a 0/1 column for each class.
    """

    text: tuple[str, ...]
    label: str | None = None
    id: str | None = None
    date: str | None = None
    lower_levels: tuple[str, ...] = ()
    indicators: tuple[str, ...] = ()

    @property
    def levels(self) -> tuple[str, ...]:
        """The columns whose cells name classes, from the top level down."""
        return (self.label, *self.lower_levels) if self.label else ()

    @property
    def has_labels(self) -> bool:
        return bool(self.label or self.indicators)

    def __str__(self) -> str:
        text, label = " + ".join(self.text), path_of(self.levels)
        if self.indicators:
            label = f"a 0/1 column for each of {len(self.indicators):,} classes"
        roles = {"text": text, "label": label, "id": self.id, "date": self.date}
        return ", ".join(f"{role} = {name or '(none)'}" for role, name in roles.items())


def choose_columns(
    shapes: Shapes,
    settings: ReadSettings,
    need: LabelNeed,
    path_labels: Collection[str] = (),
    legacy: bool = False,
) -> Columns:
    """The columns that the settings name, and a guess for each other role.

    `path_labels` are the words, such as "file", that can stand for a label column. `legacy`
    guesses as release 0.1.0 did: no title goes before a text, and no 0/1 columns are classes.
    """
    names = list(shapes)
    text = tuple(_required(given, names, "text") for given in settings.text_column)
    labels = _given_labels(settings.label_columns, names, need, path_labels)
    id, date = (
        _required(given, names, role) if _names_column(given, names) else None
        for given, role in ((settings.id_column or "", "id"), (settings.date_column or "", "date"))
    )

    def free() -> Shapes:
        return without(shapes, *text, *labels, id, date)

    if not text:
        text = (_text(free(), names),)
        titles = [name for name in free() if _is_title_column(name, shapes)]
        text = text if legacy else (*titles[:1], *text)
    id = id if settings.id_column else guess_id(free())
    date = date if settings.date_column else guess_date(free())
    if are_indicators(labels, shapes):
        return Columns(text, None, id, date, indicators=labels)
    if settings.label_column:
        return Columns(text, next(iter(labels), None), id, date, lower_levels=labels[1:])
    if not legacy and (indicators := guess_indicators(free(), may_be_unlabelled=need != "needed")):
        return Columns(text, None, id, date, indicators=indicators)
    return Columns(text, guess_label(free(), names, need), id, date)


def without(shapes: Shapes, *taken: str | None) -> Shapes:
    return {name: shape for name, shape in shapes.items() if name not in taken}


def _names_column(given: str, names: Sequence[str]) -> bool:
    """Whether a setting names a column. "none" turns a role off, unless a column is so named."""
    return bool(given) and (given.lower() != "none" or given in names)


def _required(given: str, names: Sequence[str], role: str) -> str:
    if found := find_column(given, names):
        return found
    raise InputError(
        sentence(
            "--%(role)s-column names %(name)s, but there is no such column. %(reason)s",
            role=role,
            name=repr(given),
            reason=listed(names),
        )
    )


def _given_labels(
    given: Sequence[str], names: Sequence[str], need: LabelNeed, path_labels: Collection[str]
) -> tuple[str, ...]:
    """The columns that the settings name. A table that has one of several must have them all."""
    found = tuple(filter(None, (_given_label(name, names, need, path_labels) for name in given)))
    if found and len(found) < len(given):
        if need == "optional":
            return ()
        for name in given:
            _given_label(name, names, "needed", path_labels)
    return found


def _given_label(
    given: str, names: Sequence[str], need: LabelNeed, path_labels: Collection[str]
) -> str | None:
    """One corpus has exports with its label column and exports without, under one setting."""
    if not _names_column(given, names):
        return None
    if given in path_labels:
        return given
    has_another = any(is_plainly(name, "label") for name in names)
    if need == "needed" or (need == "stored" and has_another):
        return _required(given, names, "label")
    return find_column(given, names)


def _ranks(shapes: Shapes, role: Role) -> dict[str, int]:
    """The columns whose names suggest a role, each with how sure the name is."""
    return {name: rank for name in shapes if (rank := rank_of(name, role)) is not None}


def _surest(ranks: dict[str, int]) -> list[str]:
    return [name for name, rank in ranks.items() if rank == min(ranks.values())]


def _ambiguous(role: str, candidates: Sequence[str], names: Sequence[str]) -> InputError:
    doubt = sentence("no %(role)s column", role=role)
    if candidates:
        doubt = sentence(
            "the %(role)s could be %(columns)s", role=role, columns=" or ".join(candidates)
        )
    advice = sentence(", which can be repeated for levels") if role == "label" else ""
    return InputError(
        sentence(
            "%(doubt_reason)s. %(reason)s. Choose with --%(role)s-column%(advice_reason)s",
            doubt_reason=doubt,
            reason=listed(names),
            role=role,
            advice_reason=advice,
        )
    )


def text_candidates(shapes: Shapes) -> list[str]:
    """The columns that could be the text, the wordiest first."""
    # 评论 may count comments rather than hold them.
    worded = {
        name: shape
        for name, shape in shapes.items()
        if not (shape.is_numeric or shape.is_objects) or rank_of(name, "text") == EXACT
    }
    candidates = _surest(_ranks(worded, "text")) or [
        name
        for name, shape in worded.items()
        if shape.wording
        and not is_plainly(name, "label")
        and (shape.has_sentences or not shape.could_be_labels)
    ]
    return sorted(candidates, key=lambda name: -shapes[name].wording)


def _text(shapes: Shapes, names: Sequence[str]) -> str:
    """The only candidate, or one that is twice as wordy as the next."""
    candidates = list(shapes) if len(names) == 1 else text_candidates(shapes)
    wording = [shapes[name].wording for name in candidates]
    if len(candidates) == 1 or (candidates and wording[0] > WORDIER_BY * wording[1]):
        return candidates[0]
    raise _ambiguous("text", candidates, names)


def _is_title_column(name: str, shapes: Shapes) -> bool:
    """A `subject` whose values repeat is a class, as at school, and not a title."""
    is_class = name.lower() == "subject" and shapes[name].could_be_labels
    return is_title(name) and not (is_class or shapes[name].is_numeric)


def guess_id(shapes: Shapes) -> str | None:
    """Only by name, as a number that happens to be unique in one file identifies nothing."""
    ranks = _ranks(shapes, "id")
    usable = {name: rank for name, rank in ranks.items() if rank == EXACT or shapes[name].is_unique}
    return next(iter(_surest(usable)), None)


def guess_date(shapes: Shapes) -> str | None:
    named = {
        name: rank
        for name, rank in _ranks(shapes, "date").items()
        if rank == EXACT
        or shapes[name].is_dates
        or any(map(day_of, shapes[name].values[:DATES_TRIED]))
    }
    shaped = [name for name in shapes if shapes[name].is_dates and rank_of(name, "label") != EXACT]
    return next(iter(_surest(named) or shaped), None)


def guess_label(shapes: Shapes, names: Sequence[str], need: LabelNeed) -> str | None:
    """A column named as a label, or else the only one of short values that repeat."""
    shapes = {name: shape for name, shape in shapes.items() if not shape.is_objects}
    named = _ranks(shapes, "label")
    filled = [name for name in shapes if shapes[name].values and not _is_index(name, shapes)]
    if EXACT in named.values():
        return _surest(named)[0]
    if USUAL in named.values():
        candidates = [name for name in named if name in filled] or _surest(named)
    else:
        candidates = [name for name in filled if name in named or shapes[name].could_be_labels]
        if len(filled) == 1 and all(map(is_unnamed, names)):
            # Beside a text and nothing else, even a column that hardly repeats is the label.
            only = shapes[filled[0]]
            if only.is_short and (len(only.values) < FEW_ROWS or not only.is_unique):
                candidates = filled
        # Taking a channel or a district for the class would poison an unlabelled export.
        is_one_of_several = len(filled) > 1
        is_in_doubt = bool(named) and len(candidates) > 1
        if need != "needed" and is_one_of_several and not is_in_doubt:
            return None
    if len(candidates) > 1 and need != "optional":
        raise _ambiguous("label", candidates, names)
    return candidates[0] if len(candidates) == 1 else None


def _is_index(name: str, shapes: Shapes) -> bool:
    """Whether this is the unnamed column of row numbers that pandas and R write."""
    shape = shapes[name]
    has_no_name = name in ("column 1", "Unnamed: 0") and len(shapes) > 1
    return has_no_name and shape.is_numeric and shape.is_unique
