"""Learning from unlabelled texts."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.fixtures.topics import topic_rows

import textknn
from textknn.knn.self_training import class_shares, matched, surest

EVEN, UNEVEN = [300] * 4, [900, 250, 40, 20]


def with_few_labels(rows, count=8):
    seen = Counter()
    for number, (text, label) in enumerate(rows):
        seen[label] += 1
        yield {"id": str(number), "text": text, "label": label if seen[label] <= count else None}


@pytest.fixture(scope="module")
def rows():
    return list(with_few_labels(topic_rows(EVEN)))


@pytest.fixture(scope="module")
def taught(rows):
    return textknn.train(rows)


@pytest.mark.parametrize("sizes", [EVEN, UNEVEN])
def test_unlabelled_texts_raise_accuracy(sizes):
    rows = list(with_few_labels(topic_rows(sizes, own_words=6)))
    test = topic_rows(sizes, own_words=6, seed=1)
    alone = textknn.train(rows, self_training=False).evaluate(test).accuracy
    assert textknn.train(rows).evaluate(test).accuracy > alone + 0.1


def test_only_labelled_texts_are_neighbours(rows, taught):
    given_labels = {row["id"]: row["label"] for row in rows if row["label"]}
    answers = taught.predict([row["text"] for row in rows[-200:]], explain=True)
    neighbours = {(each["id"], each["label"]) for one in answers for each in one.neighbours}
    assert set() < neighbours <= set(given_labels.items())
    assert max(answer.confidence or 0 for answer in answers) < 1
    assert (len(taught.model.text_hashes), len(taught.model.guessed_hashes)) == (32, 1168)


def test_the_order_of_the_rows_and_saving_change_nothing(rows, taught, tmp_path):
    textknn.train(rows[::-1], model=tmp_path, partitions=3)
    texts = [text for text, _ in topic_rows([20] * 4, seed=1)]
    assert textknn.load(tmp_path).predict(texts) == taught.predict(texts)


@pytest.mark.spark
def test_both_engines_agree(rows, taught):
    texts = [text for text, _ in topic_rows([20] * 4, seed=1)]
    assert textknn.train(rows, engine="spark").predict(texts) == taught.predict(texts)


@pytest.mark.parametrize(("labels", "texts"), [(8, 20), (501, 1100)])
def test_with_few_unlabelled_texts_or_many_labels_it_is_as_if_there_were_none(labels, texts):
    rows = list(with_few_labels(topic_rows([texts] * 2), labels))
    labelled = [row for row in rows if row["label"]]
    assert textknn.train(rows).predict(rows[-50:]) == textknn.train(labelled).predict(rows[-50:])


def test_unlabelled_texts_that_do_harm_are_left_out():
    labelled = topic_rows([40] * 4, own_words=6)
    all_of_one_class = [(text, None) for text, _ in topic_rows([1000, 0, 0, 0], 6, seed=2)]
    texts = [text for text, _ in topic_rows([20] * 4, own_words=6, seed=1)]
    classifier = textknn.train(labelled + all_of_one_class)
    assert not len(classifier.model.guessed_hashes)
    assert classifier.predict(texts) == textknn.train(labelled).predict(texts)


def test_labels_that_stop_early_do_not_count_against_the_classes_under_them():
    def in_levels(rows, whole, short):
        for number, (text, label) in enumerate(rows):
            top = "甲" if label in ("类0", "类1") else "乙"
            yield {
                "text": text,
                "top": top if number < whole + short else "",
                "sub": label if number < whole else "",
            }

    rows = in_levels(topic_rows(EVEN, own_words=6), whole=120, short=80)
    classifier = textknn.train(list(rows), label_column=("top", "sub"))
    test = in_levels(topic_rows([100] * 4, own_words=6, seed=1), whole=400, short=0)
    assert len(classifier.model.guessed_hashes) == 1000
    assert classifier.evaluate(list(test)).accuracy > 0.8


def test_shares_that_noise_explains_are_evened_and_others_kept_apart():
    def estimate(*winners):
        return class_shares(np.eye(2).repeat(winners, axis=0), labelled=20)

    assert estimate(550, 450) == pytest.approx([0.5, 0.5], abs=0.01)
    # Odds of 9 to 1, to the power 1.5, are 27 to 1.
    assert estimate(899, 99) == pytest.approx([27 / 28, 1 / 28])


@given(st.integers(0, 1000), st.floats(0.2, 0.8))
def test_matched_decisions_give_each_class_about_its_share(seed, share):
    decisions = np.random.default_rng(seed).normal([0.2, 0], 0.2, (2000, 2))
    winners = matched(decisions, np.array([share, 1 - share])).argmax(axis=1)
    assert (winners == 0).mean() == pytest.approx(share, abs=0.06)


def test_each_class_takes_its_clearest_winners():
    decisions = np.array([[1, 0.9], [0, 1], [1, 0], [1, 0.5], [0.8, 1]])
    assert surest(decisions, np.array([2.5, 1])).tolist() == [2, 3, 1]
