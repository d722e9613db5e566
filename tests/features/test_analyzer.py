import re
from collections import Counter
from dataclasses import replace

import jieba
import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textknn.errors import InputError
from textknn.features.analyzer import Analyzer, Counts
from textknn.features.excerpts import Excerpts
from textknn.settings.training import TrainSettings
from textknn.text.hash_table import key_table
from textknn.text.personal import mask_text

PIECES = [*"小区路灯坏了的是，。 \n7a", "中华人民共和国", "研究生", "3.5%", "𠮷"]
texts = st.lists(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), max_size=6)


def counted(analyzer, texts):
    table = pa.table(analyzer.count(pa.array(texts, pa.string())).to_arrow())
    return [dict(zip(*row.values(), strict=True)) for row in table.to_pylist()]


def analyzer_for(method, words=None, **settings):
    return Analyzer.of(TrainSettings(method=method, **settings), words or {})


def runs(mark, text):
    return [f"{mark}:{text[at : at + n]}" for n in (1, 2) for at in range(len(text) - n + 1)]


@given(texts)
def test_words_are_jiebas_without_stop_words_and_single_characters(texts):
    analyzer = replace(analyzer_for("knn"), stop_words=["研究生"], masking=None)
    expected = [Counter(w for w in jieba.cut(t) if len(w) > 1 and w != "研究生") for t in texts]
    assert counted(analyzer, texts) == expected


@given(texts)
def test_learned_adds_runs_of_characters_and_marks_the_edges(texts):
    for text, found in zip(
        texts, counted(replace(analyzer_for("learned"), masking=None), texts), strict=True
    ):
        edge = max(4, len(text) // 6)
        words = [word for word in jieba.cut(text) if word.strip()]
        edges = runs("o", text[:edge]) + runs("e", text[-edge:])
        assert found == Counter(words + runs("c", text) + edges)


@given(texts, texts, st.sampled_from(["learned", "knn"]))
def test_counting_known_terms_agrees_with_counting_all(known_texts, texts, method):
    analyzer = replace(analyzer_for(method), stop_words=["研究生"])
    terms = analyzer.count(pa.array(known_texts, pa.string())).terms
    known = terms.to_arrow().to_pylist()
    table = key_table(terms.keys())
    rows, other_words = analyzer.count_known(pa.array(texts, pa.string()), table, len(known))
    for at, counts in enumerate(counted(analyzer, texts)):
        found = {known[column]: count for column, count in zip(*rows.row(at), strict=True)}
        assert found == {term: count for term, count in counts.items() if term in known}
        words = {term for term in counts if ":" not in term and re.search(r"\w", term)}
        assert other_words[at] == sum(counts[word] for word in words - set(known))


@pytest.mark.parametrize(("most", "lamps"), [(None, 375), (5000, 1000)])
def test_of_a_long_text_learned_reads_only_so_much(most, lamps):
    texts = ["甲" * 400 + "，路灯，" * 1000 + "乙" * 100, "小区"]
    found, short = counted(analyzer_for("learned", max_characters=most), texts)
    # Each of the 11 windows may cut one word in two.
    assert lamps - 11 <= found["路灯"] <= lamps
    assert (found["c:甲"], found["c:乙"], found["o:甲"]) == (400, 100, 60)
    assert "c:路" not in found
    assert short["小区"] == 1
    assert counted(analyzer_for("knn"), texts)[0]["路灯"] == 1000


def places_read(excerpts, *lengths):
    offsets = np.cumsum([0, *lengths])
    places = np.concatenate([np.arange(length, dtype=np.uint32) for length in lengths])
    kept = excerpts.cut(places, offsets)
    return [part.tolist() for part in np.split(kept, offsets[1:-1])]


def test_the_ends_give_way_to_evenly_spread_windows():
    # Half is read, so the ends halve to 4 and 2. That frees two windows, between gaps of 4.
    excerpts = Excerpts(head=8, tail=4, least_head=1, least_tail=1, window=3)
    assert places_read(excerpts, 24, 3) == [[0, 1, 2, 3, 8, 9, 10, 15, 16, 17, 22, 23], [0, 1, 2]]


@given(st.lists(st.integers(1, 60_000), min_size=1, max_size=3))
def test_excerpts_fill_their_length_in_order_and_keep_both_ends(lengths):
    for length, places in zip(lengths, places_read(Excerpts.of(2000), *lengths), strict=True):
        assert len(places) == min(length, 2000)
        assert places == sorted(set(places))
        assert (places[0], places[-1]) == (0, length - 1)


@pytest.mark.parametrize("method", ["learned", "knn"])
@pytest.mark.parametrize("spellings", [("ＧＤＰ", "gdp"), ("臺灣經濟", "台湾经济")])
def test_spellings_give_the_same_features(method, spellings):
    first, second = counted(analyzer_for(method), spellings)
    assert first == second != {}


def test_a_dictionary_word_is_one_term():
    assert counted(analyzer_for("knn", {"常峙节": None}), ["常峙节来了"]) == [{"常峙节": 1}]


def test_stop_words_can_be_extended_or_replaced(tmp_path):
    file = tmp_path / "words.txt"
    file.write_text("期号\r\n出处\r\n", "utf-8-sig")
    text = ["我们，期号，路灯"]
    assert counted(analyzer_for("knn"), text) == [{"期号": 1, "路灯": 1}]
    assert counted(analyzer_for("knn", extra_stop_words=str(file)), text) == [{"路灯": 1}]
    assert counted(analyzer_for("knn", stop_words=str(file)), text) == [{"我们": 1, "路灯": 1}]
    with pytest.raises(InputError, match="nowhere"):
        analyzer_for("knn", stop_words=str(tmp_path / "nowhere"))


def test_counts_read_back_from_plain_strings():
    counts = analyzer_for("learned").count(pa.array(["路灯坏了，路灯", "", "小区"]))
    table = pa.table(counts.to_arrow())
    plain = table.set_column(0, "terms", table["terms"].cast(pa.list_(pa.string())))
    assert pa.table(Counts.from_arrow(plain).to_arrow()).to_pylist() == table.to_pylist()


NUMBERS = ["138 1234 5678", "11010519491231002X", "a" * 40 + "@example.com", "路灯坏了" * 8, "，"]


@given(st.lists(st.lists(st.sampled_from(NUMBERS), max_size=20).map("".join), max_size=3))
def test_a_text_is_masked_before_it_is_cut_to_excerpts(texts):
    analyzer = replace(analyzer_for("learned"), excerpts=Excerpts(50, 20, 10, 10, 7))
    assert counted(analyzer, texts) == counted(analyzer, [mask_text(text) for text in texts])


def test_a_long_number_that_nothing_announces_is_no_term():
    counts = analyzer_for("knn").count(pa.array(["张三88886666，投诉12345"]))
    assert counts.terms.to_arrow().to_pylist() == ["张三", "投诉", "12345"]
    assert counts.rows.columns.tolist() == [0, 1, 2]


def test_the_terms_go_with_the_weighting_and_not_with_the_method():
    assert "c:路" in counted(analyzer_for("knn", weighting="learned"), ["路灯"])[0]
    assert counted(analyzer_for("learned", weighting="tfidf"), ["路灯"]) == [{"路灯": 1}]
