"""Training on all of a source."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from textknn.api.classifier import Classifier
from textknn.api.sources import read
from textknn.engine import is_spark_frame, open_engine
from textknn.errors import InputError
from textknn.knn.saved import check_replaceable
from textknn.pipeline.training import train_model
from textknn.readers.duplicates import distinct
from textknn.readers.schemas import TEXTS
from textknn.settings.discovery import DiscoverySettings
from textknn.settings.reading import ReadSettings
from textknn.settings.training import TrainSettings
from textknn.text.dictionary import Words, words_of
from textknn.text.segmenter import Segmenter
from textknn.threads import in_background


def train(
    source: Any,
    labels: Iterable[Any] | None = None,
    *,
    model: str | Path | None = None,
    engine: str = "local",
    partitions: int | None = None,
    dictionary: str | Path | Words | Iterable[str] | None = None,
    discover: bool = False,
    **settings: Any,
) -> Classifier:
    """Train, and save to the folder `model` if one is given.

    `source` is a file, a folder, an archive, an hdfs:// URL, a pandas frame, a Spark DataFrame,
    an Arrow table, a list of (text, label) pairs or of dicts, or texts with their `labels` beside
    them. `settings` are the flags of `textknn train`.
    """
    settings.setdefault("word_contexts", 0)  # Nobody sees them here.
    reading, discovery = ReadSettings.take(settings), DiscoverySettings.take(settings)
    training = TrainSettings.parse(settings)
    if model is not None:
        check_replaceable(model)
    words = words_of(dictionary)
    # The first cut builds the trie, which can overlap with reading.
    in_background(lambda: Segmenter(words, folded=True).cut("热身"))
    if is_spark_frame(source):
        from textknn.engine.spark_frames import prepare_to_read

        prepare_to_read(source)
    records = read(source if labels is None else _paired(source, labels), reading, labelled=True)
    with open_engine(engine, partitions) as running:
        texts = running.load(distinct(records), TEXTS)
        if discover:
            from textknn.pipeline.discovery import discover_words

            words = discover_words(texts, discovery).overruled_by(words)
        # Known only now that the whole source has been read.
        kind = records.recipe.labels
        trained = train_model(texts, words, training, reading.drop_lines, kind=kind)
    classifier = Classifier(replace(trained, recipe=records.recipe.to_json()))
    if model is not None:
        classifier.save(model)
    return classifier


def _paired(texts: Any, labels: Iterable[Any]) -> list[tuple[Any, Any]]:
    """Each text with its label."""
    if isinstance(texts, str | Path) or isinstance(labels, str | Path):
        raise InputError("`labels` goes with a list of texts. To save a model, pass `model=`.")
    if is_spark_frame(texts):
        raise InputError("A DataFrame holds its own labels. Name them with `label_column=`.")
    texts, labels = list(texts), list(labels)
    if len(texts) != len(labels):
        raise InputError(f"There are {len(texts):,} texts but {len(labels):,} labels.")
    return list(zip(texts, labels, strict=True))
