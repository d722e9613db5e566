"""Classifying a Spark DataFrame into another, on the executors of the user's own session."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from textknn.api.texts import answer_texts
from textknn.engine import is_spark_frame
from textknn.errors import InputError
from textknn.knn.answers import answer_schema
from textknn.readers.columns import choose_columns
from textknn.readers.fitting import with_model_columns
from textknn.readers.recipe import Recipe
from textknn.readers.shapes import Shape
from textknn.settings.reading import ReadSettings
from textknn.settings.training import AnswerSettings
from textknn.writers.predictions import own_column_names

if TYPE_CHECKING:
    from textknn.api.classifier import Classifier
    from textknn.engine.spark_frames import Field


def classify_frame(classifier: "Classifier", frame: Any, settings: dict[str, Any]) -> Any:
    """The frame with the columns of `classify`'s answers after its own. No job runs yet."""
    if not is_spark_frame(frame):
        raise InputError(
            "`classify` needs a file to write, unless its source is a Spark DataFrame. "
            "`predict` gives the answers as a list."
        )
    from textknn.engine.spark_frames import fields_of, with_computed_columns

    if settings.pop("engine", "spark") != "spark":
        raise InputError("engine: a DataFrame's answers are computed by its own Spark session")
    reading, answering = classifier.read_settings(settings), AnswerSettings.parse(settings)
    fields = fields_of(frame)
    inputs = [fields[name] for name in _text_columns(fields, reading, classifier.recipe)]
    schema = answer_schema(answering, classifier.model.kind)
    schema = schema.remove(schema.get_field_index("unknown_share"))
    names = zip(frame.columns, own_column_names(frame.columns, schema.names), strict=True)
    renames = {old: new for old, new in names if old != new}
    answer = partial(_answers, drop_lines=reading.drop_lines, settings=answering)
    return with_computed_columns(frame, inputs, answer, classifier, schema, renames)


def _text_columns(
    fields: dict[str, "Field"], reading: ReadSettings, recipe: Recipe
) -> tuple[str, ...]:
    """The columns that the user or the model names, or else a guess.

    The guess goes by names and types alone, since a look at the values would start a job.
    """
    named = with_model_columns(list(fields), reading, recipe).text_column
    shapes = {name: Shape([]) for name, field in fields.items() if named or field.holds_text}
    settings = ReadSettings(text_column=named)
    return choose_columns(shapes, settings, "optional", legacy=recipe.legacy).text


def _answers(
    columns: Sequence[pa.Array],
    classifier: "Classifier",
    drop_lines: Sequence[str],
    settings: AnswerSettings,
) -> pa.Table:
    return answer_texts(columns, classifier.model, drop_lines, settings)
