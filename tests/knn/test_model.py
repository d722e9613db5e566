import numpy as np
import pyarrow as pa
import pytest
from sklearn.preprocessing import normalize
from tests.features.sparse import to_dense
from tests.fixtures.hotline import METHODS, TEST, TEST_TEXTS, TRAIN
from tests.fixtures.released import RELEASED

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


def erased(classifier, text, folder):
    """The model without a text, saved and loaded again, as erasure leaves it."""
    texts = pa.table({"text_hash": [hash_of(text)], "text": [text]})
    textknn.Classifier(classifier.model.without([hash_of(text)], [], [], texts)).save(folder)
    return textknn.load(folder)


def vectors(classifier):
    index = classifier.model.voter.index
    return to_dense(index.vectors(np.arange(index.size)), index.width)


@pytest.mark.parametrize("rank", [0, 4], ids=["the typical text", "another"])
@pytest.mark.parametrize("how", ["erased", "corrected"])
def test_a_text_takes_only_its_own_share_out_of_its_centre(rank, how, tmp_path):
    single = textknn.train(FRUIT + CARS, method="centroids", group_size=1)
    grouped = textknn.train(FRUIT + CARS, method="centroids", group_size=9)
    leaving = grouped.model.voter.groups.hashes[rank]
    (text,) = [text for text, _ in FRUIT if hash_of(text) == leaving]
    if how == "erased":
        after = erased(grouped, text, tmp_path)
    else:
        after = overlaid(grouped, [(text, "汽车")])

    texts = single.model.voter.index
    others = vectors(single)[(texts.labels == 0) & (texts.hashes != leaving)]
    assert vectors(after)[0] == pytest.approx(normalize([others.sum(axis=0)])[0], abs=1e-5)
    answer = after.predict("西瓜，桃子，橘子，苹果，香蕉，葡萄", explain=True)
    assert answer.label == "水果"
    assert answer.neighbours[0]["text_hash"] in {hash_of(text) for text, _ in FRUIT} - {leaving}


def test_a_released_models_centre_outlives_its_typical_text(tmp_path):
    before = textknn.load(RELEASED / "models/centroids")
    hashes = before.model.voter.index.hashes.tolist()
    row = next(row for row in TRAIN if hash_of(row["text"]) in hashes)
    centre = hashes.index(hash_of(row["text"]))
    after = erased(before, row["text"], tmp_path)
    assert 0.5 < vectors(after)[centre] @ vectors(before)[centre] < 0.999
    neighbours = after.predict(row["text"], explain=True).neighbours
    assert all(neighbour["id"] not in ("", row["id"]) for neighbour in neighbours)


def test_without_a_text_a_term_and_a_word_the_model_has_none_of_them(tmp_path):
    text = "欧阳霁川说苹果很新鲜"
    before = textknn.train([*FRUIT, *CARS, (text, "水果")], method="knn", dictionary=["欧阳霁川"])
    assert before.predict("欧阳霁川").label == "水果"
    after = textknn.Classifier(before.model.without([hash_of(text)], ["欧阳霁川"], ["欧阳霁川"]))
    after.save(tmp_path)
    after = textknn.load(tmp_path)
    assert "欧阳霁川" not in (tmp_path / "model.json").read_text("utf-8")
    assert "欧阳霁川".encode("utf-32-le") not in (tmp_path / "arrays.npz").read_bytes()
    assert hash_of(text) not in [
        n["text_hash"] for n in after.predict(text, explain=True).neighbours
    ]
