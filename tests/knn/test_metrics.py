import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, f1_score, precision_recall_fscore_support
from sklearn.preprocessing import MultiLabelBinarizer

from textknn.knn.metrics import LevelMetrics, evaluate
from textknn.labels import LabelKind, label_of


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from([*"abcd", None])), min_size=1))
def test_against_scikit_learn(pairs):
    truth, predicted = zip(*pairs, strict=True)
    metrics = evaluate(truth, predicted, [0.5] * len(pairs))
    guesses = [guess or "none" for guess in predicted]
    expected = precision_recall_fscore_support(
        truth, guesses, labels=sorted(set(truth)), average="macro", zero_division=0
    )
    found = metrics.macro_precision, metrics.macro_recall, metrics.macro_f1
    assert found == pytest.approx(expected[:3])
    assert metrics.accuracy == pytest.approx(accuracy_score(truth, guesses))


def test_calibration_error_and_coverage():
    metrics = evaluate("aaaa", ["a", "b", "a", None], [0.95, 0.95, 0.6, None])
    assert metrics.calibration_error == pytest.approx((0.9 + 0.4) / 4)
    assert (0.0, 0.75, 2 / 3) in metrics.coverage
    assert (0.9, 0.5, 0.5) in metrics.coverage


SOME_CLASSES = st.sets(st.sampled_from("abcd"))


@given(st.lists(st.tuples(SOME_CLASSES.filter(bool), SOME_CLASSES), min_size=1))
def test_sets_against_scikit_learn(pairs):
    sides = list(zip(*pairs, strict=True))
    truth, predicted = ([label_of(names) for names in side] for side in sides)
    metrics = evaluate(truth, predicted, [0.5] * len(pairs), LabelKind(several=True))
    true, called = (MultiLabelBinarizer(classes=list("abcd")).fit_transform(s) for s in sides)
    occurring = true.any(axis=0).nonzero()[0]
    assert metrics.accuracy == pytest.approx(accuracy_score(true, called))
    assert metrics.micro_f1 == pytest.approx(f1_score(true, called, average="micro"))
    macro_f1 = f1_score(true, called, labels=occurring, average="macro")
    assert metrics.macro_f1 == pytest.approx(macro_f1)


def test_the_confidence_of_a_set_is_that_of_its_best_class():
    truth, predicted = ["a", "a"], [label_of("ab")] * 2
    metrics = evaluate(truth, predicted, [1.0, 0.0], LabelKind(several=True), best=["a", "b"])
    assert (metrics.accuracy, metrics.calibration_error) == (0, 0)


def test_each_level_counts_the_texts_that_are_labelled_that_deep():
    truth = ["a > x", "a > y", "b > x", "b", "a > x"]
    predicted = ["a > x", "a", "a > x", "b > x", None]
    metrics = evaluate(truth, predicted, [0.9] * 5, LabelKind(levels=True))
    assert metrics.accuracy == 1 / 5
    top, second = metrics.levels
    assert top == LevelMetrics(1, 5, 4 / 5, 3 / 5, 6 / 9, pytest.approx(2 / 3))
    assert second == LevelMetrics(2, 4, 2 / 4, 1 / 4, 2 / 6, pytest.approx(1 / 6))
    # Of the four answers, the exact one and the one that fell back are right.
    assert metrics.coverage[0] == (0, 4 / 5, 2 / 4)
