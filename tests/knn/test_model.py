import pyarrow as pa
import pytest
from tests.fixtures.hotline import METHODS, TEST, TEST_TEXTS, TRAIN

import textknn
from textknn.readers.schemas import TEXTS
from textknn.text.hashing import text_hashes


def hash_of(text):
    return int(text_hashes(pa.array([text]))[0])


def overlaid(classifier, corrections=(), removed=()):
    rows = [{"text_hash": hash_of(t), "id": "fix", "text": t, "label": y} for t, y in corrections]
    return textknn.Classifier(classifier.model.overlaid(pa.Table.from_pylist(rows, TEXTS), removed))


@pytest.mark.parametrize("label", ["教育", TEST[1]["label"], TEST[2]["label"]])
def test_a_correction_answers_its_own_text_and_sways_a_near_copy(classifier, label):
    text = TEST[0]["text"]
    corrected = overlaid(classifier, [(text, label)])
    assert (corrected.predict(text).label, corrected.predict(text).confidence) == (label, 1)
    near = corrected.predict("你好，" + text, explain=True)
    assert (near.label, near.neighbours[0]["id"]) == (label, "fix")
    others = [[p.label for p in model.predict(TEST_TEXTS[1:])] for model in (classifier, corrected)]
    assert sum(a != b for a, b in zip(*others, strict=True)) <= 1


def test_an_erased_text_is_no_neighbour(classifier):
    row = TRAIN[0]
    assert classifier.predict(row["text"], explain=True).neighbours[0]["id"] == row["id"]
    after = overlaid(classifier, removed=[hash_of(row["text"])]).predict(row["text"], explain=True)
    assert after.neighbours
    assert row["id"] not in [neighbour["id"] for neighbour in after.neighbours]


FRUIT = [
    (f"{a}和{b}都很新鲜", "水果")
    for a in ("苹果", "香蕉", "葡萄")
    for b in ("西瓜", "桃子", "橘子")
]
CARS = [
    (f"{a}和{b}需要修理", "汽车")
    for a in ("轮胎", "刹车", "引擎")
    for b in ("车灯", "油箱", "车门")
]


@pytest.mark.parametrize("method", ["learned", "knn"])
def test_a_wrong_training_label_is_the_first_suspect(method):
    wrong = "苹果香蕉西瓜都很新鲜"
    model = textknn.train([*FRUIT, *CARS, (wrong, "汽车")], method=method).model
    (suspect,) = model.suspects(5).drop_columns("score").to_pylist()
    assert suspect == {"text_hash": hash_of(wrong), "label": "汽车", "suggested": "水果"}


@pytest.mark.parametrize("method", METHODS)
def test_top_features_are_words_of_their_class(method):
    top = textknn.train(FRUIT + CARS, method=method).model.top_features(2)
    assert "新鲜" in dict(top["水果"])
    assert "修理" in dict(top["汽车"])
