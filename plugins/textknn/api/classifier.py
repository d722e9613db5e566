"""A trained model in a user's hands."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from itertools import repeat
from pathlib import Path
from types import NoneType
from typing import Any, overload

import pyarrow as pa

from textknn.api.evaluation import Evaluation, Scoring
from textknn.api.frames import classify_frame
from textknn.api.sources import name_of, read
from textknn.api.texts import in_cleaned_parts
from textknn.engine import open_engine
from textknn.errors import InputError
from textknn.filesystem import local_path
from textknn.knn.model import Model
from textknn.knn.saved import check_replaceable, load_model, save_model
from textknn.languages import ENGLISH, Language, speaking
from textknn.pipeline.classification import classify_records
from textknn.readers.cells import column_of
from textknn.readers.recipe import Recipe
from textknn.settings.reading import ReadSettings
from textknn.settings.site import SiteSettings
from textknn.settings.training import AnswerSettings
from textknn.text.cleaning import clean
from textknn.threads import in_background
from textknn.writers import check_output, write_predictions


@dataclass(frozen=True)
class Prediction:
    label: str | None
    confidence: float | None
    """The chance that the best class is right. None if there is nothing to go on."""
    reason: str | None
    """Why the label is None."""
    unknown_share: float
    """The share of the text's words that the model does not know."""
    classes: Sequence[dict[str, Any]] = ()
    """With `explain`: the likeliest classes, each with its label and confidence."""
    neighbours: Sequence[dict[str, Any]] = ()
    """With `explain`: the nearest training texts, each with id, label, similarity and words."""
    labels: Sequence[str] = ()
    """Every class that is given, best first. With single labels it is `label` alone."""
    confidences: Sequence[float] = ()
    """The chance that each of `labels` is right."""

    @classmethod
    def each_of(cls, answers: pa.Table) -> list["Prediction"]:
        """One for each row of a model's answers."""
        columns = {name: answers[name].to_pylist() for name in answers.column_names}
        if "labels" not in columns:
            given = list(zip(columns["label"], columns["confidence"], strict=True))
            columns["labels"] = [[] if label is None else [label] for label, _ in given]
            columns["confidences"] = [[] if label is None else [chance] for label, chance in given]
        in_order = (columns.get(field.name, repeat(field.default)) for field in fields(cls))
        return list(map(cls, *in_order))


class Classifier:
    """What `train` and `load` return. It is immutable, and threads can share it.

    `source` is anything that `train` takes, and `settings` are the flags of the same command.
    """

    def __init__(self, model: Model) -> None:
        self.model = model

    def __repr__(self) -> str:
        return (
            f"<Classifier {self.model.method}: {len(self.model.text_hashes):,} texts, "
            f"{len(self.classes):,} classes, {self.model.vocabulary.size:,} features>"
        )

    @property
    def classes(self) -> list[str]:
        return list(self.model.classes)

    @overload
    def predict(self, texts: str, **settings: Any) -> Prediction: ...
    @overload
    def predict(self, texts: Any, **settings: Any) -> list[Prediction]: ...
    def predict(self, texts: Any, **settings: Any) -> Prediction | list[Prediction]:
        """The answer for one text, or a list of answers for a list, frame, table or Path."""
        if isinstance(texts, str):
            drop_lines: Sequence[str] = self.model.drop_lines
            if "drop_lines" in settings:
                drop_lines = self.read_settings(settings).drop_lines
            cleaned = clean(pa.array([texts.encode(errors="replace")], pa.string()), drop_lines)
            return Prediction.each_of(self.model.answer(cleaned, AnswerSettings.parse(settings)))[0]
        if isinstance(texts, Sequence) and not texts:
            return []
        if self._needs_no_reader(texts, settings):
            answer = functools.partial(self.model.answer, settings=AnswerSettings.parse(settings))
            tables = in_cleaned_parts(answer, column_of(texts), self.model.drop_lines)
        else:
            tables = (answers for _, answers in self._answers(texts, settings, keep_columns=True))
        return [each for answers in tables for each in Prediction.each_of(answers)]

    def _needs_no_reader(self, source: Any, settings: dict[str, Any]) -> bool:
        """Whether a source is only texts, for which finding columns would take longer than answers.

        A model with an encoder goes by way of an engine all the same, which logs its progress.
        """
        return (
            isinstance(source, list | tuple)
            and set(map(type, source)) <= {str, NoneType}
            and settings.keys() <= AnswerSettings.model_fields.keys()
            and not self.model.encoder
        )

    @overload
    def classify(self, source: Any, out: str | Path, **settings: Any) -> int: ...
    @overload
    def classify(self, source: Any, out: None = None, **settings: Any) -> Any: ...
    def classify(self, source: Any, out: str | Path | None = None, **settings: Any) -> Any:
        """Write a row for each input row, in the format of `out`'s extension. Returns how many.

        With no `out`, a Spark DataFrame gives a DataFrame, which its executors compute.
        """
        if out is None:
            return classify_frame(self, source, settings)
        check_output(out)
        if _is_same_file(source, out):
            raise InputError(f"{out} is the source itself. Write the answers to another file.")
        # A first answer loads the kernels and builds the tries, which can overlap with reading.
        in_background(lambda: self.predict("热身"))
        in_background(self.model.voter.index.prepare)
        pairs = self._answers(source, settings, keep_columns=True)
        return write_predictions(out, ((r, a.drop_columns("unknown_share")) for r, a in pairs))

    def evaluate(
        self,
        source: Any,
        report: str | Path | None = None,
        examples: int = 0,
        target_precision: float | None = None,
        report_language: Language | None = None,
        **settings: Any,
    ) -> Evaluation:
        """Metrics on the labelled rows, and the least confidence that gives `target_precision`.

        A report shows the text of `examples` wrong answers, with personal numbers masked. Its
        language is `report_language`, "en" or "zh", or else the site setting of that name.
        """
        if report and _is_same_file(source, report):
            raise InputError(f"{report} is the source itself. Write the report to another file.")
        if target_precision is not None and not 0 < target_precision < 1:
            raise InputError("target_precision: it is a share between 0 and 1, such as 0.95")
        language = _report_language(report_language) if report else ENGLISH
        scoring = Scoring(self.model, max(examples, 0), target_precision)
        for batch in self._answers(source, settings, labelled=True, classes=self.classes):
            scoring.add(*batch)
        evaluation = scoring.evaluation()
        if report:
            with speaking(language):
                scoring.write_report(report, name_of(source), evaluation)
        return evaluation

    def save(self, folder: str | Path) -> None:
        """Write the model. One that is already there is replaced only when this one is whole."""
        check_replaceable(folder)
        save_model(self.model, folder)

    def _answers(
        self, source: Any, settings: dict[str, Any], **how: Any
    ) -> Iterator[tuple[pa.Table, pa.Table]]:
        """Batches of a source's records beside their answers. `how` goes to the Reading."""
        engine_name, partitions = settings.pop("engine", "local"), settings.pop("partitions", None)
        reading, answering = self.read_settings(settings), AnswerSettings.parse(settings)
        records = read(source, reading, recipe=self.recipe, lenient=True, **how)
        with open_engine(engine_name, partitions) as engine:
            yield from classify_records(records, engine, self.model, answering)

    @functools.cached_property
    def recipe(self) -> Recipe:
        """How the training source was read, so that other sources give the same columns."""
        if self.model.recipe is None:
            # Models from before there were recipes were trained without a text's title.
            return Recipe(legacy=True)
        return Recipe.from_json(self.model.recipe)

    def read_settings(self, settings: dict[str, Any]) -> ReadSettings:
        """Take the settings for reading out of `settings`, and add the model's lines to drop."""
        given = ReadSettings.take(settings)
        return given.model_copy(update={"drop_lines": (*self.model.drop_lines, *given.drop_lines)})


def _report_language(given: Language | None) -> Language:
    site = SiteSettings.parse({"report_language": given}) if given else SiteSettings.load()
    return site.report_language


def _is_same_file(source: Any, out: str | Path) -> bool:
    """Whether writing `out` would replace the source."""
    if not isinstance(source, str | Path):
        return False
    return local_path(source).expanduser().resolve() == local_path(out).resolve()


def load(folder: str | Path) -> Classifier:
    """Open a model that `train` saved, or one in the lake."""
    return Classifier(load_model(folder))
