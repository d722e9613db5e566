"""An SVM that also learns from its own surest guesses at unlabelled texts.

Left to itself, a class that starts ahead takes ever more of the guesses. So each class has a
quota, which is estimated once, at the start. The guesses shape the SVM only: they are no
neighbours, and their labels are not kept.
"""

import numpy as np

from textknn.features.rows import Rows
from textknn.knn.metric import TrainingSet
from textknn.knn.svm import fit_svm

ROUND_SHARES = (0.1, 0.25, 0.5, 0.7)  # Of the unlabelled texts, guessed in each round.
# With this many labels to a class, an SVM gives equal classes shares whose logarithms have a
# standard deviation up to NOISE. It flattens unequal ones, which the power SHARPENING undoes.
FEW_LABELS, NOISE, SHARPENING = 10, 0.4, 0.5
# Decisions over this temperature are log chances, for the steps that match them to the quotas.
TEMPERATURE, MATCHING_STEPS = 0.1, 20


def self_trained_svm(
    training: TrainingSet, unlabelled: Rows, chosen: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Coefficients and biases, from the `chosen` examples and the unlabelled rows."""
    given = training.examples.take(chosen)
    rows = Rows.stacked([given.rows, unlabelled])
    labels = np.append(given.labels, np.zeros(unlabelled.height, np.int32))

    def fit(guessed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        taught = np.append(np.arange(len(chosen)), len(chosen) + guessed)
        width, classes = training.width, training.classes
        return fit_svm(rows, labels, taught, width, classes, open_classes=training.open_classes)

    coefficients, biases = fit(np.arange(0))
    shares = None
    for round_share in ROUND_SHARES:
        decisions = unlabelled.dot(coefficients) + biases
        if shares is None:
            shares = class_shares(decisions, len(chosen))
        decisions = matched(decisions, shares)
        labels[len(chosen) :] = decisions.argmax(axis=1)
        coefficients, biases = fit(surest(decisions, round_share * len(decisions) * shares))
    return coefficients, biases


def class_shares(decisions: np.ndarray, labelled: int) -> np.ndarray:
    """An estimate of each class's share of the unlabelled texts.

    The winners' shares are evened out if noise can explain their spread, and else sharpened. Both
    corrections fade as there are more labels.
    """
    classes = decisions.shape[1]
    logarithms = np.log1p(np.bincount(decisions.argmax(axis=1), minlength=classes))
    doubt = min(1, (FEW_LABELS * classes / labelled) ** 0.5)
    power = min(1 + SHARPENING * doubt, (logarithms.std() / NOISE) ** 2 / doubt)
    shares = np.exp(power * logarithms)
    return np.asarray(shares / shares.sum())


def matched(decisions: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The decisions with an offset for each class, so that it wins about its share (Sinkhorn)."""
    gaps = decisions.astype(np.float64) - decisions.max(axis=1, keepdims=True)
    odds = np.exp(gaps / TEMPERATURE)
    factors = np.ones(len(shares))
    for _ in range(MATCHING_STEPS):
        factors = shares / (odds.T @ (1 / (odds @ factors)) / len(odds))
    return np.asarray(decisions + TEMPERATURE * np.log(factors))


def surest(decisions: np.ndarray, quotas: np.ndarray) -> np.ndarray:
    """Of each class's winning rows, the quota that lead by the most."""
    second, first = np.partition(decisions, -2, axis=1)[:, -2:].T
    by_lead = np.argsort(second - first, kind="stable")
    winners = decisions.argmax(axis=1)[by_lead]
    return np.concatenate([by_lead[winners == n][: int(quota)] for n, quota in enumerate(quotas)])
