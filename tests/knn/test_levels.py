"""Models whose classes are in levels."""

import random

import numpy as np
import pyarrow as pa
import pytest
from tests.fixtures.hotline import TEST_TEXTS
from tests.fixtures.hotline_kinds import SETS_TEXTS, of_levels, of_sets_in_levels
from tests.knn.test_model import overlaid

import textknn
from textknn.knn.choosing import choose
from textknn.knn.levels import Tree
from textknn.knn.set_verdicts import SetVerdicts
from textknn.knn.verdicts import Verdicts
from textknn.labels import ancestors_of

PATHS = ["a > x > 1", "a > x > 2", "a > y", "b"]
ANSWERED = np.ones(1, bool)


@pytest.mark.parametrize(
    ("least", "label", "confidence"),
    [(0, "a > x > 1", 0.6), (0.7, "a > x", 0.8), (0.85, "a", 0.9), (0.95, None, 0.6)],
)
def test_the_answer_is_the_deepest_level_that_is_sure_enough(least, label, confidence):
    verdicts = Verdicts(np.array([0]), np.array([0.6]), np.array([[6.0, 2, 1, 1]]), np.ones(1))
    choice = choose(verdicts, ANSWERED, least, PATHS, Tree.of(PATHS))
    assert (choice.label.to_pylist(), choice.confidence.tolist()) == ([label], [confidence])


@pytest.mark.parametrize(
    ("chances", "least", "expected"),
    [
        ([0.6, 0.5, 0, 0.7], 0, {"b": 0.7, "a > x > 1": 0.6, "a > x > 2": 0.5}),
        ([0.6, 0.5, 0, 0.7], 0.7, {"a > x": 0.8, "b": 0.7}),
        ([0.6, 0.5, 0, 0.7], 0.9, {}),
        ([0.6, 0, 0.95, 0], 0.9, {"a > y": 0.95}),
    ],
)
def test_each_label_of_a_set_falls_back_and_is_said_once(chances, least, expected):
    choice = choose(SetVerdicts(np.array([chances]), 0.5), ANSWERED, least, PATHS, Tree.of(PATHS))
    (labels,), (confidences,) = (column.to_pylist() for column in choice.lists)
    assert (labels, confidences) == (list(expected), list(expected.values()))


def test_falling_back_adds_answers_and_changes_none(classifier):
    flat = classifier.predict(TEST_TEXTS)
    least = float(np.median([answer.confidence for answer in flat]))
    deep = of_levels().predict(TEST_TEXTS)
    sure = of_levels().predict(TEST_TEXTS, min_confidence=least)
    for before, after in zip(deep, sure, strict=True):
        if before.confidence >= least:
            assert after == before
        elif after.label:
            assert after.label == ancestors_of(before.label)[0]
            assert after.confidence >= least
    assert {len(ancestors_of(answer.label)) for answer in sure if answer.label} == {1, 2}


@pytest.mark.parametrize("trained", [of_levels, of_sets_in_levels])
def test_every_answer_is_among_the_candidates_and_survives_saving(trained, tmp_path):
    trained().save(tmp_path)
    candidates = trained().model.candidates(pa.array(SETS_TEXTS))
    for least in (0, 0.7, 0.9):
        answers = trained().predict(SETS_TEXTS, min_confidence=least)
        assert textknn.load(tmp_path).predict(SETS_TEXTS, min_confidence=least) == answers
        for answer, possible in zip(answers, candidates, strict=True):
            assert [possible[name] for name in answer.labels] == answer.confidences


def test_a_correction_may_stop_at_any_level():
    answer = overlaid(of_levels(), [(TEST_TEXTS[0], "甲")]).predict(TEST_TEXTS[0], min_confidence=1)
    assert (answer.label, answer.confidence) == ("甲", 1)


def generated(count, seed):
    """A text's word shows its parent nine times in ten, and nothing shows its child."""
    chance = random.Random(seed)
    rows = []
    for _ in range(count):
        parent, child = chance.choice("abc"), chance.choice(["其他", "维修"])
        word = parent if chance.random() < 0.85 else chance.choice("abc")
        fillers = " ".join(f"filler{chance.randrange(200)}" for _ in range(4))
        rows.append({"text": f"topic{word} {fillers}", "top": parent, "sub": child})
    return rows


def test_a_parents_confidence_is_calibrated():
    columns = ("top", "sub")
    classifier = textknn.train(generated(2000, seed=0), label_column=columns)
    assert len(classifier.classes) == 6
    rows = generated(1000, seed=1)
    answers = classifier.predict(rows, min_confidence=0.7)
    pairs = zip(answers, rows, strict=True)
    given = [
        (answer.label == row["top"], answer.confidence) for answer, row in pairs if answer.label
    ]
    assert len(given) > 800
    right, confidence = np.mean(given, axis=0)
    assert confidence == pytest.approx(right, abs=0.05)
    top, second = classifier.evaluate(rows).levels
    assert top.accuracy > 0.8 > 0.55 > second.accuracy


def test_labels_that_stop_early_do_not_count_against_the_classes_under_them():
    chance, rows = random.Random(0), []
    for number in range(800):
        top, sub = chance.choice("ab"), chance.choice("xy")
        text = f"topic{top}{sub} " + " ".join(f"filler{chance.randrange(200)}" for _ in range(4))
        rows.append({"text": text, "top": top, "sub": sub if number >= 200 else ""})
    classifier = textknn.train(rows[:700], label_column=("top", "sub"))
    assert classifier.evaluate(rows[700:], min_confidence=0.85).accuracy > 0.8


def test_a_text_may_be_labelled_to_any_depth():
    rows = [
        {"text": f"{word} filler{number}", "top": top, "sub": sub}
        for word, top, sub in [("leak", "水", "漏"), ("bill", "水", ""), ("loud", "噪音", "")]
        for number in range(10)
    ]
    classifier = textknn.train(rows, label_column=("top", "sub"))
    answers = classifier.predict(["leak", "bill", "loud"])
    assert [answer.label for answer in answers] == ["水 > 漏", "水", "噪音"]
