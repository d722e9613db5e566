import random

import pytest

from textknn.knn.metrics import evaluate
from textknn.promotion.guessing import judge_alone


def outcome(confusion):
    """`confusion` counts texts by two letters: their class and their answer, or - for none."""
    pairs = [pair for pair, count in confusion.items() for _ in range(count)]
    truth = [pair[0] for pair in pairs]
    answers = [None if pair[1] == "-" else pair[1] for pair in pairs]
    return judge_alone(evaluate(truth, answers, [0.5] * len(pairs)), "the first model").outcome


@pytest.mark.parametrize(
    "confusion",
    [
        pytest.param({"aa": 45, "ab": 5, "bb": 40, "ba": 10}, id="a good model"),
        pytest.param({"aa": 13, "ab": 9, "bb": 11, "ba": 7}, id="a little ahead on few texts"),
        pytest.param({"ab": 1, "b-": 1}, id="two texts tell nothing"),
        pytest.param({"aa": 38, "ba": 2}, id="too few outside a dominant class"),
        pytest.param({"aa": 930, "ab": 20, "bb": 12, "ba": 38}, id="it finds the rare class"),
        pytest.param({"aa": 19, "ab": 1}, id="all of one class"),
    ],
)
def test_an_honest_first_model_is_promoted(confusion):
    assert outcome(confusion) == "promoted"


@pytest.mark.parametrize(
    "confusion",
    [
        pytest.param({"a-": 8, "b-": 8, "c-": 8}, id="no answers"),
        pytest.param({"a-": 38, "b-": 2}, id="no answers for a dominant class"),
        pytest.param({"aa": 950, "ba": 50}, id="always the largest class"),
        pytest.param({"aa": 6, "a-": 4, "b-": 12, "c-": 10, "d-": 10}, id="one feature"),
        pytest.param({"aa": 255, "ab": 245, "bb": 255, "ba": 245}, id="ahead by noise"),
    ],
)
def test_a_first_model_that_is_no_better_than_guessing_is_not(confusion):
    assert outcome(confusion) == "guessing"


@pytest.mark.parametrize("weights", [(1, 1), (1, 1, 1, 1, 1), (8, 1, 1)])
def test_answers_at_random_rarely_pass(weights):
    chance, classes = random.Random(0), "abcde"[: len(weights)]
    passed = 0
    for _ in range(200):
        truth, answers = (chance.choices(classes, weights, k=500) for _ in range(2))
        verdict = judge_alone(evaluate(truth, answers, [0.5] * 500), "the first model")
        passed += verdict.outcome == "promoted"
    # Each of the two tests lets 2.5% through at most.
    assert passed <= 10
