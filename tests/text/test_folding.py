import pickle

import numpy as np
import pytest

from textknn.text.folding import Folding, current_folding, fold, fold_text
from textknn.text.segmenter import Segmenter


@pytest.mark.parametrize(
    ("text", "folded"),
    [
        ("ＧＤＰ", "gdp"),
        ("臺灣經濟", "台湾经济"),
        ("５Ｇ Ω É", "5g ω é"),
        ("，。！　\t𠮷😀", "，。！　\t𠮷😀"),
    ],
)
def test_spellings_fold_and_punctuation_stays(text, folded):
    assert fold_text(text) == folded


def test_folding_twice_changes_nothing():
    once = fold(np.arange(0x20000, dtype=np.uint32))
    assert (fold(once) == once).all()


def test_the_current_table_is_rebuilt_from_its_arrays():
    current = current_folding()
    rebuilt = Folding(current.sources, current.targets)
    assert rebuilt.digest == current.digest
    assert rebuilt.fold_text("臺灣ＧＤＰ") == "台湾gdp"
    assert Folding(current.sources[1:], current.targets[1:]).digest != current.digest


def test_a_segmenter_folds_by_the_table_it_is_given_also_after_pickling():
    given = Folding(np.array([ord("峙")]), np.array([ord("寺")]))
    segmenter = pickle.loads(pickle.dumps(Segmenter({"常寺节": None}, folded=given)))
    assert segmenter.cut("常峙节来了") == ["常峙节", "来", "了"]
    assert "常峙节" not in Segmenter({"常寺节": None}, folded=True).cut("常峙节来了")


@pytest.mark.parametrize(("sources", "targets"), [([1, 2], [3]), ([0x10000], [1]), ([1], [-1])])
def test_a_malformed_table_is_refused(sources, targets):
    with pytest.raises(ValueError, match="folding table"):
        Folding(np.array(sources), np.array(targets))
