import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.preprocessing import normalize
from tests.features.sparse import random_dense, to_rows

from textknn.knn import svm


@pytest.mark.parametrize(("epochs", "excess"), [(svm.EPOCHS, 0.08), (50, 0.03)])
def test_descent_nears_the_minimum_that_scipy_finds(monkeypatch, epochs, excess):
    monkeypatch.setattr(svm, "EPOCHS", epochs)
    vectors = normalize(random_dense(3, 120, 15))
    labels = np.minimum(vectors[:, :5].argmax(axis=1), 2).astype(np.int32)
    weights, biases = svm.fit_svm(to_rows(vectors), labels, np.arange(120), 15, 3)

    inside = np.eye(3)[labels].T @ (vectors > 0)
    for label, own in enumerate(inside):
        share, signs = own.sum() / inside.sum(), np.where(labels == label, 1, -1)
        ratios = abs(np.log((own / share + 2) / ((inside.sum(0) - own) / (1 - share) + 2)))
        ratios *= 120 / (vectors**2 @ ratios).sum()
        costs = np.where(signs > 0, 120 / 3 / (signs > 0).sum(), 1)

        def objective(point, signs=signs, costs=costs, ratios=ratios):
            loss = costs @ np.maximum(0, 1 - signs * (vectors @ point[:-1] + point[-1])) ** 2
            return loss + (point[:-1] ** 2 / ratios).sum() / 2 + (point[-1] + 1) ** 2 / 0.2

        ours = objective(np.append(weights[:, label], biases[label]))
        assert ours <= (1 + excess) * minimize(objective, np.zeros(16)).fun
