"""The stages from texts to a model, in one go."""

from collections.abc import Sequence

from textknn.engine.base import Dataset
from textknn.features.analyzer import Analyzer
from textknn.knn.model import Model
from textknn.labels import SINGLE, LabelKind
from textknn.pipeline.building import build_model
from textknn.pipeline.classes import count_classes
from textknn.pipeline.matrix import build_matrix
from textknn.pipeline.selection import select_features
from textknn.settings.training import TrainSettings
from textknn.text.dictionary import Words


def train_model(
    texts: Dataset,
    words: Words,
    settings: TrainSettings,
    drop_lines: Sequence[str] = (),
    kind: LabelKind = SINGLE,
) -> Model:
    """A model of the labelled texts, cut with the dictionary `words`."""
    analyzer = Analyzer.of(settings, words)
    matrix = build_matrix(texts, analyzer).cache()
    classes = count_classes(matrix)
    features = select_features(matrix, settings, classes)
    return build_model(texts, matrix, features, analyzer, settings, drop_lines, classes, kind)
