"""Taking a text's label out of an SVM that has learnt it, without fitting the SVM again.

Learning a text moved the coefficients along that text's row, so unlearning moves them back along
it. How far they had moved is not stored. They go back until the SVM says of the text what its
neighbours do.
"""

from dataclasses import replace

import numpy as np

from textknn.features.rows import Rows
from textknn.knn.learned import Learned
from textknn.knn.vote import Vote
from textknn.knn.voter import Voter

NEIGHBOURS = 10


def without_lessons(voter: Voter, weighted: Rows) -> Voter:
    """The voter, with an SVM that no longer knows the labels it was given for these TF-IDF rows.

    The index must no longer have those labels.
    """
    metric = voter.metric
    if not isinstance(metric, Learned):
        return voter
    found = voter.index.search(metric.embed(weighted), NEIGHBOURS)
    shares = replace(voter, vote=Vote.of("sharp")).shares(found)
    # A class that came with a correction has no coefficients.
    targets = 2 * shares[:, : len(metric.biases)] - 1

    metric = replace(metric, coefficients=metric.coefficients.copy())
    for number, target in enumerate(targets):
        terms, weights = weighted.row(number)
        if not len(terms):
            continue
        (decisions,) = metric.class_scores(weighted.part(slice(number, number + 1))).decisions
        length = (len(terms) / metric.usual_length) ** metric.length_power
        metric.coefficients[terms] += np.outer(weights, (target - decisions) / length)
    return replace(voter, metric=metric)
