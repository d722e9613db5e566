"""A model cuts texts by the rules that it was trained with."""

import json
import shutil

from tests.fixtures.hotline import TRAIN
from tests.fixtures.released import RELEASED

import textknn
from textknn.knn.saved import load_model, save_model

WORDS = {"ai": None, "T恤": 0}


def tokens(folder):
    return load_model(folder).analyzer.segmenter.cut("email，T恤")


def test_a_new_model_keeps_letters_whole_and_removes_any_spelling(tmp_path):
    textknn.train(TRAIN[::4], model=tmp_path, dictionary=WORDS, method="knn")
    assert tokens(tmp_path) == ["email", "，", "T", "恤"]


def test_a_released_model_cuts_as_it_did_even_once_it_is_saved_again(tmp_path):
    old, again = tmp_path / "old", tmp_path / "again"
    shutil.copytree(RELEASED / "models" / "dictionary", old)
    description = json.loads((old / "model.json").read_text("utf-8"))
    description["analyzer"]["words"] = WORDS
    (old / "model.json").write_text(json.dumps(description), "utf-8")
    save_model(load_model(old), again)
    assert tokens(old) == tokens(again) == ["em", "ai", "l", "，", "T恤"]
