"""textknn as a scikit-learn estimator.

from textknn.sklearn import TextClassifier

TextClassifier(k=5).fit(texts, labels).predict_proba(["小区门口的路灯坏了三天"])
"""

from collections.abc import Callable, Iterator
from dataclasses import field, make_dataclass
from typing import Any, Self, TypeVar

import numpy as np
import pyarrow as pa
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted, column_or_1d

from textknn.api.classifier import Classifier
from textknn.api.texts import in_cleaned_parts
from textknn.api.training import train
from textknn.errors import InputError
from textknn.knn.answers import whole_labels
from textknn.labels import classes_of
from textknn.readers.cells import as_text, column_of
from textknn.settings.training import AnswerSettings, TrainSettings

Result = TypeVar("Result")

DEFAULTS = {
    **{name: setting.default for name, setting in TrainSettings.model_fields.items()},
    "dictionary": None,
    "discover": False,
    "drop_lines": (),
    "engine": "local",
}
# scikit-learn reads an estimator's parameters from the signature of its `__init__`. This base
# class makes that from the settings, so that each is still defined only once.
Parameters: Any = make_dataclass(
    "Parameters",
    [(name, Any, field(default=default)) for name, default in DEFAULTS.items()],
    kw_only=True,
    eq=False,
    repr=False,
)


class TextClassifier(ClassifierMixin, BaseEstimator, Parameters):
    """Classifies raw texts, so it needs no vectoriser before it.

    Its parameters are the training settings of `textknn.train`, with `dictionary`, `discover`,
    `drop_lines` and `engine`. `X` is one column of texts. `y` has a label for each, or None if it
    has none, or is a matrix of 0 and 1 with a column for each class.

    Fitting sets `classes_`, `class_prior_` (each class's share of the labelled texts) and
    `classifier_`, which is a `textknn.Classifier` that can be saved or asked to explain.
    """

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = tags.input_tags.allow_nan = True
        tags.input_tags.two_d_array = False
        tags.classifier_tags.multi_label = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        """Train on the texts. Those without a label serve as unlabelled texts."""
        texts = _texts(X)
        if y is None:
            raise InputError("TextClassifier requires y to be passed, but the target y is None.")
        indicator = _indicator(y)
        classes, members = _single_labels(y) if indicator is None else _several_labels(indicator)
        if len(members) != len(texts):
            raise InputError(f"There are {len(texts):,} texts but {len(members):,} labels.")
        if not any(members):
            raise InputError("y gives no label to any text.")
        # Reading would take the label "nan" for a blank, and "a|b" for two. So it is given codes.
        names = _class_names(classes)
        codes = _codes(names)
        coded = [[codes[number] for number in numbers] for numbers in members]
        labels = coded if indicator is not None else [next(iter(own), None) for own in coded]
        source = pa.table({"text": texts, "label": labels})
        # A matrix means sets of classes, even if each of these texts happens to have only one.
        separator = "none" if indicator is None else "|"
        model = train(source, label_separator=separator, **self.get_params(deep=False)).model

        self.classifier_ = Classifier(model.renamed(dict(zip(codes, names, strict=True))))
        self.classes_ = classes
        counts = np.bincount([n for numbers in members for n in numbers], minlength=len(classes))
        self.class_prior_ = counts / sum(map(bool, members))
        self._indicator_type = None if indicator is None else indicator.dtype
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Each text's label, or its row of 0 and 1.

        scikit-learn has no way to abstain. A text with nothing to go on, such as an empty one,
        gets the commonest class, or a row of 0.
        """
        check_is_fitted(self)
        model, numbers = self.classifier_.model, self._numbers()
        parts = self._in_parts(X, lambda texts: whole_labels(model.answer(texts, AnswerSettings())))
        labels = [label for part in parts for label in part.to_pylist()]
        if self._indicator_type is None:
            commonest = int(self.class_prior_.argmax())
            return self.classes_[[numbers.get(label, commonest) for label in labels]]
        indicator = np.zeros((len(labels), len(self.classes_)), self._indicator_type)
        for row, label in enumerate(labels):
            if label is not None:
                indicator[row, [numbers[name] for name in classes_of(label)]] = 1
        return indicator

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each text's chance of each of `classes_`.

        With nothing to go on, that is `class_prior_`, or 0 if a text may have several classes.
        """
        check_is_fitted(self)
        model, numbers = self.classifier_.model, self._numbers()
        known = np.vstack([np.empty((0, len(model.classes))), *self._in_parts(X, model.chances)])
        # The model lacks a class whose texts were all empty, or all had another label too.
        chances = np.zeros((len(known), len(self.classes_)))
        chances[:, [numbers[name] for name in model.classes]] = known
        if self._indicator_type is None:
            # The model gives equal chances to a text that it does not answer.
            chances[np.ptp(known, axis=1) == 0] = self.class_prior_
        return chances

    def _numbers(self) -> dict[str, int]:
        """Each class's place in `classes_`, by its name in the model."""
        return {name: number for number, name in enumerate(_class_names(self.classes_))}

    def _in_parts(self, X: Any, function: Callable[[pa.Array], Result]) -> Iterator[Result]:
        """The function's result for each part of the cleaned texts, in order, on all cores."""
        return in_cleaned_parts(function, _texts(X), self.classifier_.model.drop_lines)


def _is_missing(value: Any) -> bool:
    """None, NaN, and pandas's NA and NaT, which are not equal to themselves."""
    if value is None:
        return True
    is_itself = value == value
    return not (isinstance(is_itself, bool | np.bool_) and is_itself)


def _holds_collections(cells: np.ndarray) -> bool:
    return any(isinstance(cell, list | tuple | set | dict | np.ndarray) for cell in cells.flat)


def _texts(X: Any) -> pa.Array:
    """From a sequence of texts, or a table of one column. A missing text is null."""
    cells = np.asarray(X if hasattr(X, "__len__") or issparse(X) else list(X), dtype=object)
    if cells.ndim == 2 and cells.shape[1] == 1:
        cells = cells[:, 0]
    if cells.ndim != 1 or _holds_collections(cells):
        raise InputError(
            "X is one column of raw texts: a list, an array, a Series or a frame of one column. "
            "Put a single text in a list, join several columns into one, and use no vectoriser."
        )
    return as_text(column_of([None if _is_missing(cell) else cell for cell in cells]))


def _indicator(y: Any) -> np.ndarray | None:
    """The target as a dense matrix, if it has a column for each of several classes."""
    matrix = y.toarray() if issparse(y) else np.asarray(y, dtype=object)
    if matrix.ndim == 2 and matrix.shape[1] > 1:
        if all(value in (0, 1) for value in set(matrix.flat)):
            return matrix if issparse(y) else np.asarray(y)
    elif not _holds_collections(matrix):
        return None
    raise InputError(
        "Several labels to a text are given as a matrix of 0 and 1, with a column for each class. "
        "scikit-learn's MultiLabelBinarizer makes one."
    )


def _several_labels(indicator: np.ndarray) -> tuple[np.ndarray, list[list[int]]]:
    """The classes, which are the columns' numbers, and the numbers of each text's classes."""
    return np.arange(indicator.shape[1]), [np.flatnonzero(row).tolist() for row in indicator]


def _single_labels(y: Any) -> tuple[np.ndarray, list[list[int]]]:
    """The sorted classes, in the labels' own type, and for each text its class's number, if any."""
    # As objects, so that NumPy turns neither NaN among strings into "nan", nor 1 into 1.0.
    labels = np.asarray(y, dtype=object)
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = column_or_1d(labels, warn=True)
    if labels.ndim != 1:
        raise InputError("y is a sequence with a label for each text.")
    given = [None if _is_missing(label) else label for label in labels]
    try:
        distinct = sorted({label for label in given if label is not None})
    except TypeError:
        raise InputError("The labels mix types that cannot be sorted, such as 1 and '1'.") from None
    classes = _as_array(distinct, y)
    if classes.dtype.kind == "f" and type_of_target(classes) == "continuous":
        raise InputError("Unknown label type: continuous. A classifier needs classes.")
    numbers = {label: number for number, label in enumerate(distinct)}
    return classes, [[] if label is None else [numbers[label]] for label in given]


def _as_array(classes: list[Any], y: Any) -> np.ndarray:
    """In the target's own NumPy type if it has one, and otherwise in the type that NumPy infers."""
    own_type = getattr(y, "dtype", None)
    if isinstance(own_type, np.dtype) and own_type.kind != "O":
        return np.array(classes, own_type)
    are_numbers = all(isinstance(label, int | float | np.number | np.bool_) for label in classes)
    return np.array(classes, None if are_numbers else object)


def _class_names(classes: np.ndarray) -> list[str]:
    """What the model calls the classes: each as it prints, unless no class can be called that."""
    names = [str(label) for label in classes]
    if all(name.isprintable() and name for name in names) and len(set(names)) == len(names):
        return names
    return [repr(label) for label in classes.tolist()]


def _codes(names: list[str]) -> list[str]:
    """A plain name for each class. They sort as the names do, so that ties fall the same way."""
    ranks = {name: rank for rank, name in enumerate(sorted(names))}
    return [f"class{ranks[name]:0{len(str(len(names)))}}" for name in names]
