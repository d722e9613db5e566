"""A later table's columns, found by those of the tables that came before it."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from textknn.errors import InputError
from textknn.languages import sentence
from textknn.languages.sentences import in_turn
from textknn.readers.columns import (
    Columns,
    guess_date,
    guess_id,
    guess_label,
    text_candidates,
    without,
)
from textknn.readers.indicators import are_indicators, guess_indicators, later_indicators
from textknn.readers.labels import items_of
from textknn.readers.names import find_column, is_plainly, is_title, listed, plain_name, rank_of
from textknn.readers.recipe import Recipe, TableForm
from textknn.readers.shapes import Shapes
from textknn.settings.reading import PATH_LABELS, ReadSettings

# Columns of prose that is about a text, and is not the text: a labeller's, and an office's.
_REMARK = re.compile("(备注|備註|remarks?|notes?)|.{0,4}(原因|理由)")
_REPLY = re.compile("(答复|答覆|回复|回覆|处理|办理|回访|审核|reply|answer|response).*")
_LEVEL = re.compile("[一二三四1-4][级級]")


def late_label_columns(shapes: Shapes, settings: ReadSettings, recipe: Recipe) -> Columns | None:
    """The columns of a table that has ids, labels, and nothing that could be a text."""
    known = [form.columns for form in recipe.tables if form.has_header]
    texts = [*settings.text_column, *(name for columns in known for name in columns.text)]
    if _first_of(texts, shapes) or "none" in (settings.id_column, settings.label_column):
        return None
    id = _first_of([settings.id_column, *(columns.id for columns in known)], shapes)
    id = id or guess_id(shapes)
    usual = [settings.label_columns, *(columns.levels or columns.indicators for columns in known)]
    wanted = next((names for names in usual if _present(names, shapes)), ())
    labels = _present(wanted, shapes)
    remarks = [name for name in shapes if _REMARK.fullmatch(plain_name(name))]
    others = without(shapes, id, *labels, *remarks)
    if not id or text_candidates(others):
        return None
    if are_indicators(labels, shapes):
        more = () if settings.label_column else later_indicators(others)
        return Columns((), None, id, indicators=(*labels, *more))
    if labels:
        top = _first_of(wanted[:1], shapes) or wanted[0]
        return Columns((), top, id, lower_levels=_lower_levels(wanted[1:], shapes, others))
    plain_labels = {name: shapes[name] for name in shapes if is_plainly(name, "label")}
    label = guess_label(plain_labels, list(shapes), "needed")
    return Columns((), label, id) if label else None


def fitted_columns(shapes: Shapes, settings: ReadSettings, recipe: Recipe) -> Columns | None:
    """The table's columns by the recipe's form that is most like it, or None if none fits."""
    plain = set(map(plain_name, shapes))

    def likeness(form: TableForm) -> tuple[int, int, bool]:
        shared = len(plain.intersection(map(plain_name, form.names)))
        return shared, -len(form.names), form.columns.has_labels

    for form in sorted(recipe.tables, key=likeness, reverse=True):
        if columns := (_by_name if form.has_header else _by_position)(shapes, settings, form):
            if columns.has_labels or settings.label_column or not awaits_labels(recipe):
                return columns
            new = without(shapes, *form.names, *columns.text, columns.id, columns.date)
            return replace(columns, indicators=guess_indicators(new, may_be_unlabelled=True))
    return None


def awaits_labels(recipe: Recipe) -> bool:
    """Whether a source has had only unlabelled tables, so that its labels may come in any form."""
    return not recipe.legacy and not any(form.columns.has_labels for form in recipe.tables)


def check_label(columns: Columns, shapes: Shapes, recipe: Recipe, classes: Collection[str]) -> None:
    """Refuse a table whose label column is in doubt, going by the classes that are known.

    It lacks the recipe's label column, and either has the classes under another name, or would be
    labelled by a column that has other values.
    """
    usual = sorted({form.columns.label or "" for form in recipe.tables if form.has_header} - {""})
    if not classes or not usual or columns.label in PATH_LABELS or _first_of(usual, shapes):
        return
    earlier = {plain_name(name) for form in recipe.tables for name in form.names}
    for name, shape in shapes.items():
        if plain_name(name) in earlier or not shape.values:
            continue
        values = [item for value in shape.values for item in items_of(value) or [value]]
        has_classes = 2 * sum(value in classes for value in values) > len(values)
        if name == columns.label and not has_classes:
            raise InputError(
                sentence(
                    "it has no column %(column)s, and the values of %(other)s are other classes",
                    column=usual[0],
                    other=name,
                )
            )
        if has_classes and not columns.label:
            raise InputError(
                sentence(
                    "it has no column %(column)s, but %(other)s holds classes. If those are its "
                    "labels, accept it with --label-column",
                    column=usual[0],
                    other=name,
                )
            )


def misfit(what: str, recipe: Recipe) -> InputError:
    form = in_turn(str(recipe).split("\n"))
    return InputError(
        sentence(
            "%(reason)s. That doesn't fit how this source is read (%(recipe_reason)s). Mend it, "
            "move it out of the source, or leave it out with --exclude",
            reason=what,
            recipe_reason=form,
        )
    )


def _by_position(shapes: Shapes, settings: ReadSettings, form: TableForm) -> Columns | None:
    """With no header, only the same columns in the same order fit."""
    filled = {name for name, shape in shapes.items() if shape.values}
    if not set(form.columns.text) <= set(shapes) or not filled <= set(form.names):
        return None
    wordiest = max(shapes, key=lambda name: shapes[name].wording)
    if wordiest not in form.columns.text and not settings.text_column:
        return None
    label, id, date = (
        name if name in shapes or name in PATH_LABELS else None
        for name in (form.columns.label, form.columns.id, form.columns.date)
    )
    lower_levels = form.columns.lower_levels if label else ()
    indicators = _present(form.columns.indicators, shapes)
    return Columns(form.columns.text, label, id, date, lower_levels, indicators)


def _by_name(shapes: Shapes, settings: ReadSettings, form: TableForm) -> Columns | None:
    """Each role's own column, or else a synonym among the columns that the form didn't have."""
    earlier = set(map(plain_name, form.names))
    new = {name: shape for name, shape in shapes.items() if plain_name(name) not in earlier}
    text = []
    for name in form.columns.text:
        found = _first_of([name], shapes) or _text_synonym(name, new)
        if found is None:
            return None
        text.append(found)
        new = without(new, found)

    id = _first_of([form.columns.id], shapes) or _first_of([settings.id_column], new)
    id = id or (None if settings.id_column == "none" else guess_id(new))
    date = _first_of([form.columns.date], shapes) or _first_of([settings.date_column], new)
    date = date or (None if settings.date_column == "none" else guess_date(without(new, id)))
    columns = Columns(tuple(text), None, id, date)
    return _with_labels(columns, shapes, without(new, id, date), settings, form)


def _with_labels(
    columns: Columns, shapes: Shapes, new: Shapes, settings: ReadSettings, form: TableForm
) -> Columns:
    """With the table's label columns, if it has any. `new` are those that the form didn't have."""
    if settings.label_column == "none":
        return columns
    if indicators := _present(form.columns.indicators, shapes):
        more = () if settings.label_column else later_indicators(new)
        return replace(columns, indicators=(*indicators, *more))
    levels = form.columns.levels or settings.label_columns
    top, lower = next(iter(levels), None), levels[1:]
    if are_indicators(given := _present(settings.label_columns, new), shapes):
        return replace(columns, indicators=given)
    label = top
    if top not in PATH_LABELS or top in form.names:
        label = _first_of([top], shapes) or _first_of(settings.label_columns[:1], new)
    label = label or _label_synonym(form.columns.label, new, list(shapes))
    if label:
        lower_levels = _lower_levels(lower, shapes, without(new, label, *_present(lower, shapes)))
        # One column of another name holds whole paths.
        has_paths = label in new and label != top and not _present(lower, shapes)
        return replace(columns, label=label, lower_levels=() if has_paths else lower_levels)
    if orphans := _present(lower, shapes):
        raise InputError(
            sentence(
                "it has %(column)s, but not %(above)s, the level above. Add %(above)s",
                column=orphans[0],
                above=top,
            )
        )
    return columns


def _lower_levels(wanted: Sequence[str], shapes: Shapes, new: Collection[str]) -> tuple[str, ...]:
    """The columns of the levels under the top one. A level that the table lacks is blank.

    That is refused if the table has `new` columns, one of which may be that level renamed.
    """
    found = {name: _first_of([name], shapes) for name in wanted}
    missing = [name for name in wanted if not found[name] and name not in PATH_LABELS]
    if missing and new:
        raise InputError(
            sentence(
                "it has no column %(column)s, a level of the classes. Add it, even empty",
                column=missing[0],
            )
        )
    return tuple(found[name] or name for name in wanted)


def _present(wanted: Iterable[str], shapes: Shapes) -> tuple[str, ...]:
    """Those of some columns that the table has, as it spells them."""
    return tuple(filter(None, (_first_of([name], shapes) for name in wanted)))


def _first_of(wanted: Iterable[str | None], shapes: Shapes) -> str | None:
    """The first of these columns that the table has. A number is a name here, not a position."""
    names = list(shapes)
    found = (find_column(name, names, by_number=False) for name in wanted if name)
    return next(filter(None, found), None)


def _text_synonym(name: str, new: Shapes) -> str | None:
    """A title stands for a title, and a body for a body."""
    if rank_of(name, "text") is None:
        return None
    alike = {
        other: shape
        for other, shape in new.items()
        if rank_of(other, "text") is not None
        and is_title(other) == is_title(name)
        and not _REPLY.fullmatch(plain_name(other))
    }
    candidates = text_candidates(alike)
    return candidates[0] if len(candidates) == 1 else None


def _label_synonym(name: str | None, new: Shapes, names: Sequence[str]) -> str | None:
    """A column plainly named as a label. A vaguer name can only replace a label that is missing."""
    named = {
        other: shape
        for other, shape in new.items()
        if is_plainly(other, "label") or (name and rank_of(other, "label") is not None)
    }
    label = guess_label(named, names, "needed")
    if name and label and len(set(_LEVEL.findall(name + label))) > 1:
        raise InputError(
            sentence(
                "it has %(column)s in place of %(wanted)s, another level of classes. Add "
                "%(wanted)s",
                column=label,
                wanted=name,
            )
        )
    return label


def with_model_columns(
    names: Sequence[str], settings: ReadSettings, recipe: Recipe
) -> ReadSettings:
    """The settings, with the columns that a model was trained on where the user named none."""
    missing: list[str] = []
    for form in sorted(recipe.tables, key=lambda form: -len(form.columns.text)):
        # Two unnamed columns are told apart by their shapes, in either order.
        if not form.has_header and (tuple(names) != form.names or len(names) <= 2):
            continue
        found = {name: find_column(name, names, by_number=False) for name in form.columns.text}
        if all(found.values()):
            levels = form.columns.levels if set(form.columns.levels) <= set(names) else ()
            label = levels if len(levels) > 1 else next(iter(levels), None)
            columns = {
                "text_column": settings.text_column or tuple(filter(None, found.values())),
                "label_column": settings.label_column or label,
            }
            return settings.model_copy(update=columns)
        # A column called text is a whole text, as a list of strings gives.
        if set(found.values()) - {None, "text"}:
            missing = [name for name in found if not found[name]]
    if missing and not settings.text_column:
        raise InputError(
            f"the model was also trained on {' and '.join(missing)}, which is missing. "
            f"{listed(names)}. To go on without it, name the text with --text-column"
        )
    return settings
