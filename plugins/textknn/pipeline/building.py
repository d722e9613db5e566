"""Building a model. The workers weigh the texts; the driver fits on a bounded sample of them."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from textknn.encoder import Encoder
from textknn.engine.base import Dataset
from textknn.features.analyzer import Analyzer
from textknn.features.weighting import Vocabulary
from textknn.knn import subset
from textknn.knn.examples import Examples
from textknn.knn.fitting import Fitter, embedded, fit_voter
from textknn.knn.folds import ranks_in_label
from textknn.knn.meaning import Encoded
from textknn.knn.model import Model
from textknn.knn.naming import Naming
from textknn.knn.second_opinion import SecondOpinion
from textknn.labels import SINGLE, LabelKind
from textknn.pipeline.classes import Classes, count_classes
from textknn.pipeline.encoding import encoded
from textknn.pipeline.indexing import all_in_parts, chosen_subset
from textknn.pipeline.matrix import among, labelled
from textknn.pipeline.sampling import Material, Sample
from textknn.pipeline.self_training import Pool, unlabelled_pool
from textknn.pipeline.validation import Validation, start_validation
from textknn.settings.training import TrainSettings

MOST_ENCODED = 50_000


class _Start(NamedTuple):
    """What a model is fitted from, and its validation, which is under way."""

    pool: Pool | None
    vocabulary: Vocabulary
    fitter: Fitter
    validation: Future[Validation]

    @classmethod
    def of(cls, material: Material, features: pa.Table) -> "_Start":
        if pool := material.pool:
            features = pool.features(features, material.settings, material.sample.classes)
        vocabulary = material.vocabulary(features)
        fitter = Fitter.of(material.training_set(vocabulary), features["documents"].to_numpy())
        return cls(pool, vocabulary, fitter, start_validation(material, fitter, vocabulary))


def build_model(
    texts: Dataset,
    matrix: Dataset,
    features: pa.Table,
    analyzer: Analyzer,
    settings: TrainSettings,
    drop_lines: Sequence[str] = (),
    classes: Classes | None = None,
    kind: LabelKind = SINGLE,
) -> Model:
    """The model of a matrix and its selected features. `classes` are counted unless given.

    The unlabelled rows of `texts` are learnt from, if that pays.
    """
    settings, classes = settings.resolved(), classes or count_classes(matrix)
    encoder = Encoder.of(settings.encoder) if settings.encoder else None
    sets, sample = classes.sets_for(kind), Sample.of(classes)
    pool = unlabelled_pool(texts, analyzer, classes, settings, kind)
    material = Material(texts, matrix, analyzer, settings, sample, sets, pool, kind)
    pool, vocabulary, fitter, validation = _best_start(material, features)
    hashes, open_classes = fitter.training.examples.hashes, fitter.training.open_classes
    metric = fitter.metric(np.arange(len(hashes)))
    parts: Iterable[Examples]
    approximate = fitter.is_approximate
    if sample.is_whole and not (approximate and classes.texts > subset.MOST_INDEXED):
        parts = [embedded(metric, fitter.training.examples)]
    else:
        validation.result()  # Wait for the folds, which still use the sample.
        del fitter  # It holds the sample, which must make room for the index.
        if approximate:
            parts = [chosen_subset(matrix, vocabulary, metric, classes)]
        else:
            parts = all_in_parts(matrix, vocabulary, metric, classes, settings)
        hashes = matrix.select("text_hash").collect()["text_hash"].to_numpy()
    voter = fit_voter(
        settings, metric, parts, vocabulary.size, len(classes.names), sets, approximate
    )
    second_opinion = None
    if encoder:
        _, trials, tune, _ = validation.result()
        vectors_by_hash = _encoded(texts, encoder)
        second_opinion = SecondOpinion.fit(
            encoder, vectors_by_hash, voter, trials, tune, open_classes
        )
    return Model(
        settings=settings.model_dump(),
        drop_lines=list(drop_lines),
        analyzer=analyzer,
        vocabulary=vocabulary,
        naming=Naming(classes.names),
        kind=kind,
        voter=voter,
        tuning=validation.result().tuning,
        text_hashes=np.sort(hashes),
        guessed_hashes=pool.hashes if pool else np.empty(0, np.int64),
        second_opinion=second_opinion,
    )


def _best_start(material: Material, features: pa.Table) -> _Start:
    """With the unlabelled texts, unless validation is clearly better without them.

    That is so if they are nearly all of one class, or junk, or copies of a few texts.
    """
    start = _Start.of(material, features)
    if material.pool is None:
        return start
    without = _Start.of(replace(material, pool=None), features)
    return without if without.validation.result().beats(start.validation.result()) else start


def texts_to_encode(members: pa.Table) -> np.ndarray:
    """The hashes of the texts whose vectors a model keeps, from a `text_hash` and a `label`.

    They are the labelled texts. Past MOST_ENCODED, the largest classes give fewer.
    """
    members = labelled(members)
    hashes = members["text_hash"].to_numpy()
    labels = members["label"].combine_chunks().dictionary_encode().indices.to_numpy()
    return np.asarray(hashes[np.lexsort((hashes, ranks_in_label(hashes, labels)))[:MOST_ENCODED]])


def _encoded(texts: Dataset, encoder: Encoder) -> Encoded:
    """The vectors of the training texts. Those that have no `vector` yet are encoded."""
    members = texts.select("text_hash", "label")
    wanted = texts_to_encode(members.map(labelled, members.schema).collect())
    chosen = texts.map(among, texts.schema, wanted).collect()
    return Encoded.of_table(encoded(texts.engine, chosen, encoder), encoder)
