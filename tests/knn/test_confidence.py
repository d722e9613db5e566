"""Confidence is honest where validation texts are least like the texts to come."""

import random

import numpy as np
import pytest
from tests.fixtures.hotline import TEST, TEST_TEXTS, TRAIN
from tests.fixtures.topics import topic_rows

import textknn
from textknn.knn.junk import JunkFilter, Substance

CHANCE = random.Random(0)
JUNK = {
    "a few characters": ["测试", "你好", "测试一下", "不知道", "好的", "的了是"],
    "English": ["test", "Please call me back tomorrow", "APP does not work 12345"],
    "random characters": [
        "".join(CHANCE.choices("".join(TEST_TEXTS), k=size)) for size in range(10, 100, 5)
    ],
}
HARD = {"own_words": 2, "other_words": 4}


def confidences(classifier, texts):
    return np.array([answer.confidence or 0 for answer in classifier.predict(texts)])


@pytest.mark.parametrize("kind", JUNK)
def test_junk_gets_little_confidence(kind, classifier):
    assert confidences(classifier, JUNK[kind]).mean() < 0.5
    assert confidences(classifier, TEST_TEXTS).mean() > 0.7


def test_junk_that_has_a_class_of_its_own_is_recognised():
    rows = [*TRAIN, {"text": "测试", "label": "无效"}, {"text": "测试。", "label": "无效"}]
    answer = textknn.train(rows).predict("测试")
    assert (answer.label, answer.confidence > 0.5) == ("无效", True)


def test_a_factor_falls_with_what_a_text_lacks():
    junk = JunkFilter(least_phrases=10, least_phrase_share=0.4, copy_power=8)
    texts = Substance(np.array([20, 2, 20, 2]), np.array([0.5, 0.5, 0.2, 0.5]))
    factors = junk.factors(texts, best_similarity=np.array([0, 0, 0, 1]))
    assert factors.tolist() == [1, 0.2, 0.25, 1]


def test_a_class_that_was_never_seen_gets_less_confidence():
    known = [row for row in topic_rows([400] * 5) if row[1] != "类4"]
    texts, labels = map(np.array, zip(*topic_rows([200] * 5, seed=1), strict=True))
    sure = confidences(textknn.train(known), texts.tolist())
    least = np.quantile(sure[labels != "类4"], 0.1)
    assert (sure[labels == "类4"] < least).mean() > 0.75
    assert (sure[labels == "类4"] >= 0.8).mean() < 0.3


def test_near_copies_in_training_do_not_inflate_it():
    rows = topic_rows([200] * 4, **HARD)
    copies = [(f"{text}{number}", label) for text, label in rows for number in range(10)]
    scores = textknn.train(copies).evaluate(topic_rows([500] * 4, seed=1, **HARD))
    assert scores.accuracy < 0.8
    assert scores.calibration_error < 0.07


@pytest.mark.parametrize("method", ["ig", "centroids"])
def test_terms_that_fit_random_labels_by_chance_give_no_confidence(method):
    rows = topic_rows([300] * 2, own_words=0, other_words=8)
    classifier = textknn.train(rows, method=method, max_features=100)
    assert classifier.model.tuning.validation_accuracy < 0.56
    texts = [text for text, _ in topic_rows([200] * 2, own_words=0, other_words=8, seed=1)]
    assert confidences(classifier, texts).mean() < 0.56


def test_the_middle_of_a_long_text_outweighs_its_ends(classifier):
    def page(label, characters):
        text = "".join(row["text"] for row in TEST if row["label"] == label)
        return (text * characters)[:characters]

    for inner, outer in zip(classifier.classes, np.roll(classifier.classes, 1), strict=True):
        text = page(outer, 1700) + page(inner, 50_000) + page(outer, 1700)
        assert classifier.predict(text).label == inner
