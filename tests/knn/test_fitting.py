import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textknn.knn.confidence import PRIOR, Calibration
from textknn.knn.fitting import Outcome, tune, validation_folds


def outcome(right):
    return Outcome(np.arange(1000) < right, dict.fromkeys(PRIOR, np.ones(1000)))


@pytest.mark.parametrize(("rival", "k"), [(700, 10), (802, 10), (820, 3)])
def test_the_default_stays_unless_it_is_clearly_beaten(rival, k):
    assert tune([{10: outcome(800), 3: outcome(rival)}]).k == k


@given(st.integers(2, 100_000))
def test_folds_do_not_overlap_and_leave_most_texts_to_train_on(size):
    folds = validation_folds(size)
    held = np.concatenate(folds)
    assert len(set(held)) == len(held) >= min(size, 1500)
    assert all(0 < len(fold) <= -(-size // 5) for fold in folds)


def test_calibration_recovers_the_chances_that_made_the_data():
    random = np.random.default_rng(0)
    features = random.random((50_000, len(PRIOR)))
    chances = 1 / (1 + np.exp(-features @ np.linspace(-2, 3, len(PRIOR))))
    evidence = dict(zip(PRIOR, features.T, strict=True))
    calibration = Calibration.fit(evidence, random.random(50_000) < chances)
    assert abs(calibration.confidence(evidence) - chances).mean() < 0.01
