"""How good a set of answers is."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from textknn.errors import InputError
from textknn.labels import SINGLE, LabelKind, ancestors_of, classes_of, label_of, levels_of

CALIBRATION_BINS = 10
COVERAGE_STEPS = 20


@dataclass(frozen=True)
class ClassMetrics:
    label: str
    support: int
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class LevelMetrics:
    """With every path cut off at a level, over the texts that are labelled that deep."""

    level: int
    """The top level is 1."""
    documents: int
    answered: float
    """The share of the texts whose answer reaches this level."""
    accuracy: float
    micro_f1: float
    macro_f1: float


@dataclass(frozen=True)
class Metrics:
    """Shares from 0 to 1. Macro means are over the classes that occur as true labels."""

    documents: int
    accuracy: float
    """The share of the answers that are exactly the true label: its whole set, its whole path."""
    macro_precision: float
    macro_recall: float
    macro_f1: float
    calibration_error: float
    classes: list[ClassMetrics]
    confusion: dict[tuple[str, str | None], int]
    """Texts by their true label and their answer. A set is one label here."""
    coverage: list[tuple[float, float, float]]
    """(least confidence, share answered, accuracy of those answers)"""
    micro_f1: float | None = None
    """Over all pairs of a text and a class. None with single labels."""
    levels: list[LevelMetrics] = field(default_factory=list)


class ClassCounts(NamedTuple):
    """For each class: the texts that have it, that were answered it, and both."""

    true: Counter[str]
    called: Counter[str]
    right: Counter[str]

    @property
    def micro_f1(self) -> float:
        return 2 * self.right.total() / (self.true.total() + self.called.total())

    def by_class(self) -> list[ClassMetrics]:
        """The metrics of each class that occurs as a true label."""
        return [
            ClassMetrics(
                name,
                support,
                precision=self.right[name] / max(self.called[name], 1),
                recall=self.right[name] / support,
                f1=2 * self.right[name] / (support + self.called[name]),
            )
            for name, support in sorted(self.true.items())
        ]


def class_counts(truth: Sequence[str], predicted: Sequence[str | None]) -> ClassCounts:
    """The counts for labels of any kind."""
    counts = ClassCounts(Counter(), Counter(), Counter())
    for (label, answer), texts in Counter(zip(truth, predicted, strict=True)).items():
        true, called = set(classes_of(label)), set(classes_of(answer) if answer else ())
        for counter, names in zip(counts, (true, called, true & called), strict=True):
            counter.update(dict.fromkeys(names, texts))
    return counts


def evaluate(
    truth: Sequence[str],
    predicted: Sequence[str | None],
    confidence: Sequence[float | None],
    kind: LabelKind = SINGLE,
    best: Sequence[str | None] | None = None,
) -> Metrics:
    """A null prediction counts as wrong, and as given with no confidence.

    Where a prediction is a set, `best` has the class in it that the confidence is of. Calibration
    and coverage are about that class, which is right if `holds` says so.
    """
    if not len(truth):
        raise InputError("There are no labelled texts to evaluate on.")
    counts = class_counts(truth, predicted)
    classes = counts.by_class()
    claims = zip(truth, predicted if best is None else best, strict=True)
    right = np.array([holds(claim, label, kind) for label, claim in claims])
    answered = np.array([guess is not None for guess in predicted])
    sure = np.array([value or 0.0 for value in confidence]) * answered
    return Metrics(
        documents=len(truth),
        accuracy=_exact_share(truth, predicted),
        macro_precision=float(np.mean([row.precision for row in classes])),
        macro_recall=float(np.mean([row.recall for row in classes])),
        macro_f1=float(np.mean([row.f1 for row in classes])),
        calibration_error=calibration_error(right, sure),
        classes=classes,
        confusion=dict(Counter(zip(truth, predicted, strict=True))),
        coverage=[
            (least, float(kept.mean()), float(right[kept].mean()))
            for least in (step / COVERAGE_STEPS for step in range(COVERAGE_STEPS))
            if (kept := answered & (sure >= least)).any()
        ],
        micro_f1=counts.micro_f1 if kind.several else None,
        levels=_level_metrics(truth, predicted) if kind.levels else [],
    )


def holds(answer: str | None, label: str, kind: LabelKind) -> bool:
    """Whether all that an answer says is true of a text with this label, though it may say less."""
    if answer is None or answer == label:
        return answer is not None
    true = set(classes_of(label))
    if kind.levels:
        true = {node for path in true for node in ancestors_of(path)}
    return true.issuperset(classes_of(answer))


def _exact_share(truth: Sequence[str], predicted: Sequence[str | None]) -> float:
    return sum(label == guess for label, guess in zip(truth, predicted, strict=True)) / len(truth)


def _level_metrics(truth: Sequence[str], predicted: Sequence[str | None]) -> list[LevelMetrics]:
    labels = {*truth, *predicted}
    depth = max(len(levels_of(path)) for label in set(truth) for path in classes_of(label))
    levels = []
    for level in range(1, depth + 1):
        cut = {label: _cut_off(label, level) for label in labels}
        true = [deep for label in truth if (deep := cut[label])]
        guesses = [cut[guess] for label, guess in zip(truth, predicted, strict=True) if cut[label]]
        counts = class_counts(true, guesses)
        levels.append(
            LevelMetrics(
                level,
                documents=len(true),
                answered=1 - guesses.count(None) / len(true),
                accuracy=_exact_share(true, guesses),
                micro_f1=counts.micro_f1,
                macro_f1=float(np.mean([row.f1 for row in counts.by_class()])),
            )
        )
    return levels


def _cut_off(label: str | None, level: int) -> str | None:
    """Those of a label's paths that reach a level, cut off there. None if there are none."""
    lines = map(ancestors_of, classes_of(label) if label else ())
    return label_of(line[level - 1] for line in lines if len(line) >= level)


def calibration_error(right: np.ndarray, confidence: np.ndarray) -> float:
    """Expected calibration error: |accuracy - confidence| in equal-width bins, weighted by size."""
    bins = np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    return float(np.abs(np.bincount(bins, right - confidence)).sum() / len(right))
