import random
import re
from collections import Counter

import jieba
import pytest
from tests.newwords.samples import discovered, jieba_words, sentences

from textknn.text.segmenter import Segmenter

WRONG = {"该水": "separate words", "这才": "function word", "两人": "number"}
RARE_NAMES = ["邬芷蘅", "高继中", "小邹", "鄢珺", "那务镇", "致和路"]
TEXTS = [
    *sentences("", 300),
    *(text for join in WRONG for text in sentences(f"，{join}", 4)),
    # The characters of a wrong join are words elsewhere too.
    *(text for character in "".join(WRONG) for text in sentences(f"，{character}，", 20)),
    *(text for name in RARE_NAMES for text in sentences(f"，{name}，", 1)),
    *sentences("，这才能，", 30),
    *sentences("常峙节", 20),
]


@pytest.fixture(scope="module")
def found():
    return discovered(TEXTS)


def test_wrong_joins_are_removed_each_with_its_reason(found):
    rules = {row["word"]: row["rule"] for row in found.removals.to_pylist()}
    assert WRONG.items() <= rules.items()
    segmenter = Segmenter(found.dictionary)
    for join, rule in WRONG.items():
        assert jieba.lcut(f"{join}喜欢") == [join, "喜欢"]
        assert segmenter.cut(f"{join}喜欢") == [*join, "喜欢"]
        assert found.why(join).startswith(f"{join}: removed by the rule '{rule}'")


def test_a_removal_is_counted_and_shown_only_where_jieba_joins_it(found):
    tokens = Counter(token for text in TEXTS for token in jieba.lcut(text))
    known = jieba_words()
    for row in found.removals.to_pylist():
        assert row["word"] not in known
        assert row["count"] == tokens[row["word"]]
        assert len(row["contexts"]) == min(row["count"], 3)
        assert all(row["word"] in jieba.lcut(context["text"]) for context in row["contexts"])


@pytest.mark.parametrize("name", RARE_NAMES)
def test_a_name_that_is_used_once_stays_whole(found, name):
    assert jieba.lcut(name) == [name]
    assert Segmenter(found.dictionary).cut(name) == [name]


def test_no_piece_of_a_number_that_is_spelled_out_is_a_removal():
    chance, digits = random.Random(0), "零幺一二三四五六七八九"
    texts = [f"我的电话是{''.join(chance.choices(digits, k=11))}，请回电" for _ in range(500)]
    removals = discovered(TEXTS + texts).removals["word"].to_pylist()
    assert "这才" in removals
    assert not [join for join in removals if re.search(f"[{digits}]{{3}}|^[{digits}]+$", join)]


def test_the_dictionary_has_the_words_and_then_the_removals(found):
    words, removals = (table["word"].to_pylist() for table in (found.words, found.removals))
    assert "常峙节" in words
    assert list(found.dictionary) == words + removals
    assert [word for word, frequency in found.dictionary.items() if frequency == 0] == removals
    assert set(removals).isdisjoint(found.dropped["word"].to_pylist())
    assert not [join for join in removals for word in words if join in word or word in join]


def test_a_removal_is_explained_in_any_spelling(found):
    assert found.why("這才") == found.why("这才")


@pytest.mark.parametrize("own", ["这才", "這才"])
def test_a_users_word_overrules_its_removal_in_every_spelling(own):
    found = discovered([*TEXTS, *sentences("，這才", 4)])
    assert found.dictionary["这才"] == found.dictionary["這才"] == 0
    segmenter = Segmenter(found.overruled_by({own: None}), folded=True)
    assert segmenter.cut("这才，這才") == ["这才", "，", "這才"]


@pytest.mark.parametrize("own", ["常峙节", "常峙節"])
def test_a_users_removal_overrules_a_new_word_in_every_spelling(own):
    found = discovered([*TEXTS, *sentences("常峙節", 20)])
    assert found.dictionary["常峙节"] and found.dictionary["常峙節"]
    assert "常峙节" not in Segmenter(found.overruled_by({own: 0}), folded=True).cut("常峙节")


def test_a_line_break_in_one_word_does_not_shift_the_answers():
    asked = ["a\nb", "c", "d"]
    found = discovered(TEXTS, ask=asked)
    for word in asked:
        assert found.why(word).startswith(f"{word}: dropped by the rule 'not a candidate'")


@pytest.mark.parametrize(
    "settings", [{"remove_words": False}, {"top": 10}, {"ranking": "thresholds"}]
)
def test_some_settings_remove_nothing(settings):
    assert 0 not in discovered(TEXTS, **settings).dictionary.values()


def test_removing_has_no_say_in_the_new_words(found):
    assert discovered(TEXTS, remove_words=False).words == found.words


def test_past_the_limit_the_most_frequent_joins_are_kept(found, monkeypatch):
    monkeypatch.setattr("textknn.newwords.removals.MOST_REMOVALS", 2)
    counts = discovered(TEXTS).removals["count"].to_pylist()
    assert counts == sorted(found.removals["count"].to_pylist(), reverse=True)[:2]
