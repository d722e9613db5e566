"""Personal numbers are never learnt, and a model that did learn them shows none."""

import re
from dataclasses import replace

import pyarrow as pa
import pytest
from tests.fixtures.hotline import METHODS, TEST, TEST_TEXTS, TRAIN
from tests.fixtures.released import RELEASED

import textknn
from textknn.features.analyzer import Analyzer
from textknn.readers.schemas import TEXTS
from textknn.text.hashing import text_hashes

CALLER = "联系人139-7531-8642，身份证330106199001017531，邮箱wangwu@example.com"
OTHER_CALLER = "联系人１５８　２４６８　９７５３，身份证11010519491231002X，邮箱zl@example.org"
PIECES = re.compile("7531|8642|330106|wangwu|example")
LABEL = TRAIN[0]["label"]


def planted(caller):
    """The training rows, with a caller in every text of one class."""
    return [row | {"text": row["text"] + caller * (row["label"] == LABEL)} for row in TRAIN]


def shown_words(model, text):
    return [word for n in model.predict(text, explain=True).neighbours for word in n["words"]]


@pytest.mark.parametrize("method", METHODS)
def test_no_piece_of_a_number_reaches_a_model_or_steers_it(method, tmp_path):
    dictionary = ["13975318642", "充电桩"]
    model = textknn.train(planted(CALLER), model=tmp_path, method=method, dictionary=dictionary)
    assert "13975318642" not in (tmp_path / "model.json").read_text("utf-8")
    terms = set(model.model.vocabulary.terms.to_arrow().to_pylist())
    assert not any(map(PIECES.search, terms))
    assert not terms & {"c:75", "c:53", "c:86", "c:64", "c:wu"}
    mine, theirs = (
        model.predict([text + caller for text in TEST_TEXTS], explain=True)
        for caller in (CALLER, OTHER_CALLER)
    )
    assert mine == theirs


def test_a_service_number_is_learnt():
    model = textknn.train(planted("已拨打95598"), method="knn")
    assert (model.predict("95598").label, shown_words(model, "95598")[0]) == (LABEL, "95598")


def test_a_correction_is_masked_too():
    text = TEST_TEXTS[0] + CALLER
    row = {"text_hash": text_hashes(pa.array([text]))[0], "id": "fix", "text": text, "label": "新"}
    trained = textknn.train(planted(CALLER), method="knn").model
    model = trained.overlaid(pa.Table.from_pylist([row], TEXTS), [])
    nearest = textknn.Classifier(model).predict(TEST_TEXTS[0] + OTHER_CALLER, explain=True)
    assert (nearest.neighbours[0]["id"], nearest.neighbours[0]["similarity"]) == ("fix", 1)


def test_an_id_that_is_a_phone_number_stays():
    rows = [row | {"id": f"139753{number:05}"} for number, row in enumerate(TRAIN)]
    answer = textknn.train(rows).predict(rows[0]["text"], explain=True)
    assert answer.neighbours[0]["id"] == "13975300000"


def test_a_reports_examples_are_masked(classifier, tmp_path):
    wrong = [row | {"text": CALLER + row["text"], "label": LABEL} for row in TEST]
    classifier.evaluate(wrong, report=tmp_path / "report.html", examples=5)
    html = (tmp_path / "report.html").read_text("utf-8")
    assert html.count("联系人[PHONE]，身份证[ID]，邮箱[EMAIL]") == 5
    assert not re.search("7531-8642|330106199001017531|wangwu", html)


@pytest.mark.parametrize("method", ["learned", "knn"])
def test_a_model_that_learnt_numbers_answers_by_them_and_shows_no_piece(method, monkeypatch):
    masking = Analyzer.of
    monkeypatch.setattr(Analyzer, "of", lambda *given: replace(masking(*given), masking=None))
    model = textknn.train(planted(CALLER), method=method)
    for number in ("139-7531-8642", "330106199001017531", "wangwu@example.com"):
        assert model.predict(number).label == LABEL
        assert shown_words(model, number) == []
    words = shown_words(model, CALLER)
    assert "联系人" in words
    assert not any(map(PIECES.search, words))
    top = [word for word, _ in model.model.top_features(100)[LABEL]]
    assert "联系人" in top
    assert not any(map(PIECES.search, top))


@pytest.mark.parametrize("method", METHODS)
def test_a_released_model_does_not_show_the_number_that_it_holds(method):
    model = textknn.load(RELEASED / "models" / method)
    assert "13800138000" in model.model.vocabulary.terms.to_arrow().to_pylist()
    assert model.predict("13800138000").label
    assert shown_words(model, "13800138000") == []
    assert "13800138000" not in str(model.model.top_features(10_000))
