import random
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from tests.fixtures.records import document

from textknn.pipeline.ordering import teaching_order


def order_of(waiting, examples=(), labels=(), held_out=()):
    columns = (pa.chunked_array([list(texts)], pa.string()) for texts in (waiting, examples))
    return list(teaching_order(*columns, labels, np.isin(range(len(waiting)), held_out)))


def test_with_no_labels_small_topics_get_more_than_their_share():
    topics = ["体育"] * 120 + ["财经"] * 40 + ["健康"] * 20 + ["旅游"] * 10
    order = order_of([document(topic, seed) for seed, topic in enumerate(topics)])
    # Of 38 at random, six would be of the two small topics, and 24 of the largest.
    first = Counter(topics[place] for place in order[:38])
    assert first["健康"] + first["旅游"] >= 8 and first["体育"] <= 20


def test_a_topic_with_no_label_comes_before_those_that_are_learnt():
    labels = ["体育", "财经"] * 10
    examples = [document(topic, f"known {seed}") for seed, topic in enumerate(labels)]
    topics = ["体育", "财经"] * 40 + ["健康"] * 10
    waiting = [document(topic, seed) for seed, topic in enumerate(topics)]
    order = order_of(waiting, examples, labels)
    assert [topics[place] for place in order[:3]] == ["健康"] * 3


def test_every_fifth_label_goes_to_a_held_out_text_as_they_come():
    waiting = [document("体育", seed) for seed in range(30)]
    examples = [document("财经", seed) for seed in range(2)]
    order = order_of(waiting, examples, ["财经"] * 2, held_out=[4, 11, 20])
    assert (order[2], order[7], order[12]) == (4, 11, 20)


@pytest.mark.parametrize("seed", range(20))
def test_any_texts_are_each_offered_once(seed):
    chance = random.Random(seed)

    def texts(count):
        pieces = ["。", "a", "😀", "水", "13812345678", "停水了", document("体育", seed)]
        return ["".join(chance.choices(pieces, k=chance.randint(1, 3))) for _ in range(count)]

    waiting, examples = texts(chance.choice([1, 2, 5, 70])), texts(chance.choice([0, 1, 3, 9]))
    names = chance.choice([["甲"], ["甲", "乙"], ["甲\x1f乙"], ["甲", "甲\x1f乙", "丙"]])
    labels = chance.choices(names, k=len(examples))
    assert sorted(order_of(waiting, examples, labels, [0])) == list(range(len(waiting)))
