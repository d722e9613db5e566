"""Changing a voter without fitting it again: for corrected texts, and for retired classes."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from textknn.features.rows import Rows
from textknn.knn.examples import Examples
from textknn.knn.label_sets import pairs, sets_of
from textknn.knn.naming import RETIRED, Naming
from textknn.knn.search import Index
from textknn.knn.voter import Voter

Corrections = dict[int, int]
"""A label, numbered as in the index, by the hash of the text that a person gave it to."""


def with_corrections(voter: Voter, vectors: pa.Table, naming: Naming) -> tuple[Voter, Corrections]:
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


def without_retired(
    voter: Voter, corrections: Corrections, naming: Naming
) -> tuple[Voter, Corrections]:
    """Without the neighbours and the corrections that have no class left."""
    sets, index = voter.label_sets, voter.index
    labels, classes = pairs(sets, np.arange(sets.height))
    has_class = np.zeros(sets.height, bool)
    has_class[labels[naming.places[classes] != RETIRED]] = True
    index = replace(index, alive=index.alive & has_class[index.labels])
    kept = {text: label for text, label in corrections.items() if has_class[label]}
    return replace(voter, index=index), kept
