import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from textknn.knn.target_precision import CERTAINTY, find_threshold
from textknn.labels import SINGLE, LabelKind, label_of

LEVELS = LabelKind(levels=True)


def threshold(texts, target, kind=SINGLE):
    """`texts` are triples: how many texts have this true label and these candidates."""
    each = [(label, candidates) for count, label, candidates in texts for _ in range(count)]
    return find_threshold(*zip(*each, strict=True), kind, target)


def test_the_least_confidence_that_shows_the_target_is_chosen():
    sure = [(198, "a", {"a": 0.99}), (2, "b", {"a": 0.99})]
    likely = [(95, "a", {"a": 0.8}), (5, "b", {"a": 0.8})]
    unsure = [(40, "a", {"a": 0.5}), (40, "b", {"a": 0.5}), (20, "b", {})]
    found = threshold(sure + likely + unsure, 0.95)
    assert (found.outcome, found.min_confidence, found.answered_share) == ("reached", 0.8, 0.75)
    assert found.precision == 293 / 300
    assert str(found).startswith("95% is reached: from a confidence of 0.8, 75.0% of held-out")


@pytest.mark.parametrize(("texts", "outcome"), [(44, "too_few"), (45, "reached")])
def test_a_few_right_answers_do_not_show_a_target(texts, outcome):
    # 0.95 ** 44 is above a tenth, and 0.95 ** 45 is below.
    found = threshold([(texts, "a", {"a": 0.9})], 0.95)
    assert (found.outcome, found.answered_share) == (outcome, 1)


def test_a_target_out_of_reach_gives_the_best_that_can_be_shown():
    lucky = [(1, "a", {"a": 0.99})]
    sure = [(79, "a", {"a": 0.9}), (20, "b", {"a": 0.9})]
    found = threshold([*lucky, *sure, (100, "b", {"a": 0.4})], 0.95)
    assert (found.outcome, found.min_confidence, found.precision) == ("out_of_reach", 0.9, 0.8)
    assert "NOT reached" in str(found)
    assert threshold([(9, "a", {})], 0.5).outcome == "out_of_reach"


def test_each_class_of_a_set_counts():
    both = [(100, label_of("ab"), {"a": 0.99, "b": 0.9})]
    one_too_many = [(100, "a", {"a": 0.99, "b": 0.6})]
    found = threshold(both + one_too_many, 0.9, LabelKind(several=True))
    assert (found.min_confidence, found.answered_share, found.precision) == (0.9, 1, 1)


def test_an_answer_that_falls_back_counts_as_its_shorter_path():
    sure = [(200, "a > x", {"a": 0.99, "a > x": 0.98})]
    right_above = [(50, "a > y", {"a": 0.97, "a > x": 0.6})]
    wrong_above = [(50, "b > z", {"a": 0.96, "a > x": 0.6})]
    found = threshold(sure + right_above + wrong_above, 0.95, LEVELS)
    assert (found.min_confidence, found.answered_share, found.precision) == (0.97, 250 / 300, 1)


CONFIDENCES = st.sampled_from([0.2, 0.4, 0.6, 0.8, 0.9])
PATHS = st.sampled_from(["a > x", "a > y", "b > x"])


@given(
    st.lists(st.tuples(st.integers(1, 40), PATHS, PATHS, CONFIDENCES, CONFIDENCES), min_size=1),
    st.sampled_from([0.3, 0.6, 0.9]),
)
def test_it_is_the_threshold_that_trying_each_one_finds(cases, target):
    texts = [
        (count, label, {answer: min(pair), answer[0]: max(pair)})
        for count, label, answer, *pair in cases
    ]

    def counts(least):
        given = right = 0
        for count, label, candidates in texts:
            if sure := [path for path, confidence in candidates.items() if confidence >= least]:
                given += count
                right += count * label.startswith(max(sure, key=len))
        return right, given

    steps = sorted({value for _, _, candidates in texts for value in candidates.values()})
    tests = {least: binomtest(*counts(least), target, "greater") for least in steps}
    passing = [least for least, test in tests.items() if test.pvalue < 1 - CERTAINTY - 1e-9]
    borderline = any(test.pvalue == pytest.approx(1 - CERTAINTY) for test in tests.values())
    found = threshold(texts, target, LEVELS)
    right, answered = counts(found.min_confidence)
    assert found.precision == pytest.approx(right / answered)
    assert found.answered_share == pytest.approx(answered / sum(case[0] for case in cases))
    if not borderline:
        assert (found.outcome == "reached") == bool(passing)
        assert passing[:1] in ([], [found.min_confidence])
