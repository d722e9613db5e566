"""Changing a model without fitting it again: for corrections, erasures and new names."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from textknn.errors import InputError
from textknn.features.rows import Rows
from textknn.knn.corrections import Corrections
from textknn.knn.examples import Examples, vector_table
from textknn.knn.label_sets import classes_in, pairs, sets_of
from textknn.knn.naming import RETIRED, Naming
from textknn.knn.queries import Queries
from textknn.knn.search import Index
from textknn.knn.unlearning import without_lessons
from textknn.knn.voter import Voter

if TYPE_CHECKING:
    from textknn.knn.model import Model


def renamed(model: "Model", mapping: Mapping[str, str | None]) -> "Model":
    """See `Model.renamed`. A neighbour or a correction that has no class left stops counting."""
    naming = model.naming.renamed(mapping)
    if not naming.classes:
        raise InputError("Every class of the model is retired, so it has nothing to answer.")
    sets, index = model.voter.label_sets, model.voter.index
    labels, classes = pairs(sets, np.arange(sets.height))
    has_class = np.zeros(sets.height, bool)
    has_class[labels[naming.places[classes] != RETIRED]] = True
    index = replace(index, alive=index.alive & has_class[index.labels])
    kept = {text: label for text, label in model.corrections.items() if has_class[label]}
    return replace(model, naming=naming, voter=replace(model.voter, index=index), corrections=kept)


def overlaid(model: "Model", added: pa.Table, removed: Sequence[int]) -> "Model":
    """See `Model.overlaid`."""
    gone = np.append(np.array(removed, np.int64), added["text_hash"].to_numpy())
    voter = _with_groups_left(model, gone, added)
    naming = model.naming.extended(classes_in(added["label"].to_pylist()))
    voter = replace(voter, index=voter.index.hiding(gone), classes=len(naming.names))
    hidden = set(gone.tolist())
    corrections = {text: n for text, n in model.corrections.items() if text not in hidden}
    second = model.second_opinion
    if added.num_rows:
        vectors = vector_table(added, _vectors(model, added))
        voter, given = _with_corrections(voter, vectors, naming)
        corrections |= given
        second = second and second.with_corrections(voter.index, added)
    erased = gone[: len(removed)]
    return replace(
        model,
        naming=naming,
        voter=voter,
        corrections=corrections,
        text_hashes=model.text_hashes[~np.isin(model.text_hashes, erased)],
        guessed_hashes=model.guessed_hashes[~np.isin(model.guessed_hashes, erased)],
        second_opinion=second,
    )


def unlearnt(model: "Model", texts: pa.Table) -> "Model":
    """As if it had been trained with these texts' `label`, or without them where that is null.

    `texts` is as for `overlaid`. A class that only they had is retired.
    """
    hashes = texts["text_hash"].to_numpy()
    before = _classes_with_texts(model)
    model = replace(model, voter=_with_groups_left(model, hashes, texts))
    is_labelled = texts["label"].is_valid().to_numpy()
    model = overlaid(model, texts.filter(is_labelled), hashes[~is_labelled].tolist())
    queries = Queries.of(texts["text"], model.analyzer, model.vocabulary)
    model = replace(model, voter=without_lessons(model.voter, queries.weighted))
    after = _classes_with_texts(model)
    if not after or after >= before:
        return model
    return renamed(model, dict.fromkeys(before - after))


def _classes_with_texts(model: "Model") -> set[str]:
    """The classes of the texts that can be neighbours."""
    index = model.voter.index
    _, numbers = pairs(model.voter.label_sets, np.unique(index.labels[index.alive]))
    return {name for number in numbers if (name := model.naming.names[number]) is not None}


def without(
    model: "Model",
    hashes: Sequence[int],
    terms: Collection[str],
    words: Collection[str],
    texts: pa.Table | None,
) -> "Model":
    """See `Model.without`."""
    gone = np.array(hashes, np.int64)
    voter = _with_groups_left(model, gone, texts)
    second = model.second_opinion
    dictionary = {word: n for word, n in model.analyzer.words.items() if word not in words}
    return replace(
        model,
        analyzer=replace(model.analyzer, words=dictionary),
        vocabulary=model.vocabulary.without(terms),
        voter=replace(voter, index=voter.index.without(gone)),
        guessed_hashes=model.guessed_hashes[~np.isin(model.guessed_hashes, gone)],
        second_opinion=second and second.only(~np.isin(voter.index.hashes, gone)),
    )


def _with_groups_left(model: "Model", hashes: np.ndarray, texts: pa.Table | None) -> Voter:
    """The voter once these texts have left their groups, if it has groups."""
    if model.voter.groups is None:
        return model.voter
    vectors = {}
    if texts is not None and texts.num_rows:
        rows = _vectors(model, texts)
        vectors = {text: rows.row(at) for at, text in enumerate(texts["text_hash"].to_pylist())}
    index, groups = model.voter.groups.without(model.voter.index, hashes, vectors)
    return replace(model.voter, index=index, groups=groups)


def _vectors(model: "Model", texts: pa.Table) -> Rows:
    """The column `text`, in the space where neighbours are found."""
    queries = Queries.of(texts["text"], model.analyzer, model.vocabulary)
    return model.voter.metric.embed(queries.weighted)


def _with_corrections(voter: Voter, vectors: pa.Table, naming: Naming) -> tuple[Voter, Corrections]:
    """With these texts in VECTORS as neighbours. `naming` knows all of their classes."""
    if voter.sets is None:
        examples = Examples.of([vectors], naming.names)
    else:
        labels = sorted(set(vectors["label"].to_pylist()))
        examples = Examples.of([vectors], labels)
        examples = examples._replace(labels=examples.labels + voter.sets.height)
        voter = replace(voter, sets=Rows.stacked([voter.sets, sets_of(labels, naming.numbers)]))
    index = voter.index.extended(Index.of(examples, voter.index.width))
    corrections = dict(zip(examples.hashes.tolist(), examples.labels.tolist(), strict=True))
    return replace(voter, index=index), corrections
