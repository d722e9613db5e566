"""What the labels that people gave since training do to a model's verdicts."""

import numpy as np
import pyarrow as pa

from textknn.knn.confidence import DECIMALS, HIGHEST_CONFIDENCE
from textknn.knn.judging import Judged
from textknn.knn.label_sets import class_totals, membership
from textknn.knn.search import Neighbours
from textknn.knn.set_verdicts import SetVerdicts
from textknn.knn.voter import Voter
from textknn.text.hashing import text_hashes

NO_CORRECTION = -1

Corrections = dict[int, int]
"""A label, numbered as in the index, by the hash of the text that a person gave it to."""


def corrected(judged: Judged, texts: pa.Array, voter: Voter, corrections: Corrections) -> Judged:
    """With each corrected text certain of its label."""
    verdicts = judged.verdicts
    if isinstance(verdicts, SetVerdicts):
        verdicts = _swayed(verdicts, judged.wide.found, voter, corrections)
    hashes = text_hashes(texts).tolist()
    given = np.array([corrections.get(text, NO_CORRECTION) for text in hashes])
    is_corrected = given != NO_CORRECTION
    classes = membership(voter.label_sets, given[is_corrected], voter.classes)
    return judged._replace(
        verdicts=verdicts.corrected(np.flatnonzero(is_corrected), classes),
        answered=judged.answered | is_corrected,
    )


def _swayed(
    verdicts: SetVerdicts, found: Neighbours, voter: Voter, corrections: Corrections
) -> SetVerdicts:
    """With the chances drawn toward the labels of the neighbours that are corrections.

    A single label is won by the vote, so a correction reaches its near copies by itself. The
    chances in a set rest mostly on the SVM, which has not seen it. So here a correction takes over
    a part of them: its share of the vote, times its similarity squared.
    """
    hashes = voter.index.hashes[found.numbers].tolist()
    is_correction = np.array([[text in corrections for text in row] for row in hashes])
    pulls = voter.vote.neighbours_shares(found) * found.similarities**2 * is_correction
    labels = voter.index.labels[found.numbers]
    table = verdicts.table * np.maximum(1 - pulls.sum(axis=1, keepdims=True), 0)
    table += class_totals(voter.label_sets, labels, pulls, voter.classes)
    return verdicts._replace(table=table.round(DECIMALS).clip(max=HIGHEST_CONFIDENCE))
