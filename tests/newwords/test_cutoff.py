import random
from collections import Counter
from itertools import accumulate, combinations

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.newwords.samples import discovered, row_of, sentences

from textknn.newwords.cutoff import LEAST_USES, Bars, Odds, are_removed
from textknn.newwords.grams import from_words, to_words
from textknn.newwords.marking import marked
from textknn.newwords.usage import Floors, find_usage
from textknn.newwords.word_classes import WordClass, of_pieces
from textknn.text.segmenter import Segmenter

BACKGROUND = sentences("", 400)


def new_words(texts):
    return set(discovered(BACKGROUND + texts).words["word"].to_pylist())


@pytest.mark.parametrize("name", ["沈不凡", "林春雨", "白云溪", "玄清道人"])
def test_a_name_that_holds_a_known_word_is_found(name):
    assert new_words(sentences(name, 40)) == {name}


def test_a_name_that_is_also_used_in_short_is_found_in_both_forms():
    texts = sentences("周芮昕", 40) + sentences("芮昕", 25)
    assert new_words(texts) == {"周芮昕", "芮昕"}


@pytest.mark.parametrize("term", ["玛巴洛沙韦片", "粤港澳大湾区", "翠湖御苑鸿运天地小区"])
def test_a_long_term_is_found_whole(term):
    found = discovered(BACKGROUND + sentences(term, 30))
    assert found.words["word"].to_pylist() == [term]
    assert row_of(found, term)["count"] == 30
    assert term in Segmenter(found.dictionary).cut(f"我们讨论{term}问题")


def test_a_string_past_the_longest_length_is_no_candidate():
    term = "翠湖御苑鸿运天地小区站"
    assert row_of(discovered(sentences(term, 30), ask=[term]), term)["rule"] == "not a candidate"


@pytest.mark.parametrize("phrase", ["之声", "有何", "已经回家"])
def test_a_frequent_phrase_misses_the_cut_off(phrase):
    half = len(phrase) // 2
    apart = sentences(phrase[:half], 600) + sentences(phrase[half:], 300)
    assert phrase not in new_words(sentences(phrase, 30) + apart)


@given(st.integers(0, 10**9))
def test_no_count_below_the_floor_could_clear_the_bar(characters):
    bars = Bars.of(characters)
    assert bars.floors.uses == LEAST_USES or bars.floors.uses - 1 < bars.addition


def test_at_no_size_of_corpus_do_many_removals_go_at_once():
    chance = np.random.default_rng(0)
    joins = chance.zipf(2.5, 20_000)
    odds = Odds(word=np.full(len(joins), -5), wrong_join=chance.normal(3, 2, len(joins)))
    features = {"uses": joins, "joins": joins, "whole_share": 1, "least_share": 0, "frequency": 0}
    features["spelled_as_name"] = False
    sizes = 10_000 * 1.02 ** np.arange(385)  # Up to the default sample.
    removed = np.array([are_removed(features, odds, Bars.of(size)).sum() for size in sizes])
    assert removed[-1] < removed[0] / 2
    assert (removed[1:] > 0.97 * removed[:-1]).all()


def test_pieces_have_the_classes_of_jiebas_tags():
    # jieba's dictionary has 非常 d, 喜欢 v, 北京 ns, 服务 vn, 的 uj and 上 f.
    grams = from_words(["非常喜欢", "北京服务", "的上"])
    lengths = np.array([2, 2, 1])
    classes = of_pieces(grams, {"head_length": lengths, "tail_length": lengths})
    assert list(classes["head_class"]) == [WordClass.ADVERB, WordClass.PROPER, WordClass.PARTICLE]
    assert list(classes["tail_class"]) == [WordClass.VERB, WordClass.ACTIVITY, WordClass.POSITION]


@pytest.mark.parametrize("seed", range(5))
def test_uses_are_counted_exactly_at_every_length(seed):
    chance = random.Random(seed)
    words = ["甲乙", "丙丁戊", "己庚辛壬"]
    lines = [chance.choices(words, k=chance.randint(1, 9)) for _ in range(150)]
    uses, neighbours = Counter(), {}
    for line in lines:
        text = "".join(line)
        for start, stop in combinations(accumulate(map(len, line), initial=0), 2):
            uses[text[start:stop]] += 1
            left, right = neighbours.setdefault(text[start:stop], ([], []))
            left.append(text[start - 1 : start] or len(left))
            right.append(text[stop : stop + 1] or len(right))

    table = pa.table({"sentence": list(map("".join, lines)), "text_hash": range(len(lines))})
    sample = marked([table], Segmenter(base=dict.fromkeys(words, 100), folded=True))
    grams, features = find_usage(sample, Floors(uses=3, joins=1))
    counted = dict(zip(to_words(grams), features["uses"], strict=True))

    assert counted.items() <= uses.items()
    # A long span is left out if one neighbour has nearly all of a side.
    for span, count in uses.items():
        is_free = all(max(Counter(side).values()) < 0.9 * count for side in neighbours[span])
        if count >= 3 and (len(span) <= 5 or (len(span) <= 10 and is_free)):
            assert span in counted
    assert max(map(len, counted)) == 10
