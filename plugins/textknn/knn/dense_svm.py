"""One-against-the-rest linear SVMs on an encoder's vectors, with the squared hinge loss.

A score that is already past its target of 1 or -1 costs nothing. So the loss is that of a ridge
regression whose target there is the score itself. Each step solves that regression for the scores
so far, with Nesterov's momentum. The matrix to invert is the same for every step and class.
"""

import numpy as np

RIDGE_PER_DIMENSION = 1.3
STEPS = 30
MOMENTUM_DELAY = 3  # The momentum of step i is i / (i + MOMENTUM_DELAY).


def fit_dense_svm(
    vectors: np.ndarray, own: np.ndarray, left_open: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Coefficients (dimension by class) and biases. The classes are weighted to count equally.

    `own` says which classes each text has, and `left_open` those of which nothing is known.
    """
    weights = (own / np.maximum(own.sum(axis=0), 1)).max(axis=1)
    weights = (weights / weights.mean()).astype(np.float32)
    signs = np.where(own, np.float32(1), np.float32(-1))
    mean_vector, dimensions = weights @ vectors / len(weights), vectors.shape[1]
    centred = vectors - mean_vector
    weighted = centred.T * weights
    ridge = RIDGE_PER_DIMENSION * dimensions * np.eye(dimensions)
    inverse = np.linalg.inv(weighted @ centred + ridge).astype(np.float32)
    scores = earlier = np.zeros_like(signs)
    for step in range(STEPS):
        ahead = scores + step / (step + MOMENTUM_DELAY) * (scores - earlier)
        targets = np.where((ahead * signs > 1) | left_open, ahead, signs)
        mean_target = weights @ targets / len(weights)
        coefficients = inverse @ (weighted @ (targets - mean_target))
        scores, earlier = centred @ coefficients + mean_target, scores
    return coefficients, mean_target - mean_vector @ coefficients
