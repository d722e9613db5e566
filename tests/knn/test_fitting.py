import numpy as np
import pytest
from tests.fixtures.hotline import TRAIN

import textknn
from textknn.knn.confidence import PRIOR, Calibration
from textknn.knn.tuning import best_k


@pytest.mark.parametrize(("rival", "k"), [(700, 10), (802, 10), (820, 3)])
def test_the_default_stays_unless_it_is_clearly_beaten(rival, k):
    assert best_k({10: np.arange(1000) < 800, 3: np.arange(1000) < rival}) == k


def test_k_stays_as_texts_arrive():
    assert {textknn.train(TRAIN[:size]).model.tuning.k for size in range(60, len(TRAIN), 40)} == {
        10
    }


def test_calibration_recovers_the_chances_that_made_the_data():
    random = np.random.default_rng(0)
    features = random.random((50_000, len(PRIOR)))
    chances = 1 / (1 + np.exp(-features @ np.linspace(-2, 3, len(PRIOR))))
    evidence = dict(zip(PRIOR, features.T, strict=True))
    calibration = Calibration.fit(evidence, random.random(50_000) < chances)
    assert abs(calibration.confidence(evidence) - chances).mean() < 0.01
