"""A trained model in a user's hands."""

import functools
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, overload

import numpy as np
import pyarrow as pa

from textknn.api.frames import classify_frame
from textknn.api.sources import name_of, read
from textknn.engine import open_engine
from textknn.errors import InputError
from textknn.filesystem import local_path
from textknn.knn.metrics import Metrics, evaluate
from textknn.knn.model import Model
from textknn.knn.saved import check_replaceable, load_model, save_model
from textknn.pipeline.classification import classify_records
from textknn.readers.recipe import Recipe
from textknn.settings.reading import ReadSettings
from textknn.settings.training import AnswerSettings
from textknn.text.cleaning import clean
from textknn.threads import in_background
from textknn.writers import check_output, write_predictions

log = logging.getLogger(__name__)

TOP_FEATURES = 20
UNKNOWN_LABELS_NAMED = 10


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
    def of(cls, answer: dict[str, Any]) -> "Prediction":
        """From a row of a model's answers."""
        given = answer["label"] is not None
        lists: dict[str, Any] = {
            "labels": [answer["label"]] if given else [],
            "confidences": [answer["confidence"]] if given else [],
        }
        return cls(**lists | answer)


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
            (row,) = self.model.answer(cleaned, AnswerSettings.parse(settings)).to_pylist()
            return Prediction.of(row)
        if isinstance(texts, Sequence) and not texts:
            return []
        pairs = self._answers(texts, settings, keep_columns=True)
        return [Prediction.of(row) for _, answers in pairs for row in answers.to_pylist()]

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
        pairs = self._answers(source, settings, keep_columns=True)
        return write_predictions(out, ((r, a.drop_columns("unknown_share")) for r, a in pairs))

    def evaluate(
        self, source: Any, report: str | Path | None = None, examples: int = 0, **settings: Any
    ) -> Metrics:
        """Metrics on the labelled rows.

        A report shows the text of `examples` wrong answers, with personal numbers masked.
        """
        if report and _is_same_file(source, report):
            raise InputError(f"{report} is the source itself. Write the report to another file.")
        hashes, truth, predicted, confidence = [], [], [], []
        mistakes: list[dict[str, Any]] = []
        for records, answers in self._answers(
            source, settings, labelled=True, classes=self.classes
        ):
            rows = records.select(["id", "text", "label", "text_hash"])
            rows = rows.append_column("predicted", answers["label"])
            rows = rows.append_column("confidence", answers["confidence"])
            rows = rows.filter(rows["label"].is_valid())
            hashes += rows["text_hash"].drop_null().to_pylist()
            truth += rows["label"].to_pylist()
            predicted += rows["predicted"].to_pylist()
            confidence += rows["confidence"].to_pylist()
            if len(mistakes) < examples:
                mistakes += [row for row in rows.to_pylist() if row["label"] != row["predicted"]]
        metrics = evaluate(truth, predicted, confidence)
        self._warn_if_misleading(hashes, truth)
        if report:
            title = name_of(source) or "Evaluation"
            self._write_report(report, title, metrics, mistakes[:examples])
        return metrics

    def _warn_if_misleading(self, hashes: list[int], truth: list[str]) -> None:
        """Say so if the texts that were scored, or their labels, make the score mean little."""
        if seen := np.isin(hashes, self.model.text_hashes).sum():
            log.warning(
                "The model was trained on %s of these texts, which flatters it.", f"{seen:,}"
            )
        if unknown := sorted(set(truth) - set(self.classes)):
            named = ", ".join(unknown[:UNKNOWN_LABELS_NAMED])
            log.warning("Labels that the model lacks count as wrong: %s", named)

    def _write_report(
        self, file: str | Path, title: str, metrics: Metrics, mistakes: list[dict[str, Any]]
    ) -> None:
        from textknn.report.writing import write_report

        details = {
            "Method": self.model.method,
            "Neighbours": self.model.tuning.k,
            "Training texts": len(self.model.text_hashes),
        }
        features = self.model.top_features(TOP_FEATURES)
        write_report(file, metrics, features, title=title, details=details, examples=mistakes)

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


def _is_same_file(source: Any, out: str | Path) -> bool:
    """Whether writing `out` would replace the source."""
    if not isinstance(source, str | Path):
        return False
    return local_path(source).expanduser().resolve() == local_path(out).resolve()


def load(folder: str | Path) -> Classifier:
    """Open a model that `train` saved, or one in the lake."""
    return Classifier(load_model(folder))
