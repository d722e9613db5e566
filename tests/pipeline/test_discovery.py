import random
from importlib.resources import files

import pyarrow as pa
import pytest
from tests.newwords.samples import cut_texts, discovered, large_corpus, loaded, row_of, sentences

import textknn
from textknn.engine import open_engine
from textknn.newwords.sample import sampled_share
from textknn.pipeline.discovery import changed_share
from textknn.text.segmenter import Segmenter

PLANTED = ["常峙节", "绝绝子", "乔大户", "预制菜"]
RANKINGS = [{}, {"top": 60}, {"sample_characters": 120_000}, {"ranking": "thresholds"}]


@pytest.fixture(scope="module")
def texts():
    return large_corpus(PLANTED)


@pytest.fixture(scope="module")
def found(texts):
    return discovered(texts)


def test_the_learned_ranking_finds_planted_words_and_little_else(found):
    assert set(PLANTED) <= set(found.dictionary)
    assert len(found.words) < 2 * len(PLANTED)
    scores = found.words["score"].to_pylist()
    assert scores == sorted(scores, reverse=True)


def test_it_learns_from_one_long_text(texts):
    assert set(PLANTED) <= set(discovered(["".join(texts)]).dictionary)


def test_counts_are_of_the_whole_corpus_when_the_ranking_saw_a_sample(texts):
    sampled = discovered(texts, sample_characters=120_000)
    assert row_of(sampled, "常峙节")["count"] == 40
    assert "常峙节" in sampled.dictionary


def test_two_percent_more_rows_change_little_of_the_dictionary(texts, found):
    earlier = discovered(texts[: round(len(texts) / 1.02)]).dictionary
    assert len(earlier.keys() ^ found.dictionary.keys()) <= 0.03 * len(earlier)


def test_top_goes_past_the_cut_off(texts):
    assert discovered(texts, top=60).words.num_rows == 60


def test_contexts_are_passages_of_the_texts_they_name(texts, found):
    with open_engine() as engine:
        table = loaded(engine, texts).collect().to_pydict()
    by_hash = dict(zip(table["text_hash"], table["text"], strict=True))
    for row in found.words.to_pylist():
        assert len(row["contexts"]) == 3
        for context in row["contexts"]:
            assert row["word"] in context["text"] in by_hash[context["text_hash"]]


def test_frequencies_cut_words_out_and_leave_their_neighbours(found):
    segmenter = Segmenter(found.dictionary)
    for word in PLANTED:
        assert word in segmenter.cut(f"他们说{word}来了")
    assert segmenter.cut("非常峙节目") == ["非常", "峙", "节目"]
    assert segmenter.cut("拒绝绝子女") == ["拒绝", "绝", "子女"]


def test_asking_changes_nothing_and_always_gets_an_answer(texts, found):
    asked = discovered(texts, ask=["峙节", "从未出现", "常峙节", "中国"])
    assert asked.words == found.words
    assert "dropped by the rule 'fragment'" in asked.why("峙节")
    assert "'rare'" in asked.why("从未出现")
    assert "'known'" in asked.why("中国")
    assert "new word number" in asked.why("常峙节")


@pytest.mark.parametrize("settings", RANKINGS)
def test_row_order_and_partitions_change_nothing(texts, settings):
    shuffled = random.Random(1).sample(texts, len(texts))
    assert discovered(shuffled, partitions=7, **settings) == discovered(texts, **settings)


@pytest.mark.spark
@pytest.mark.parametrize(("partitions", "settings"), [(1, {}), *((7, each) for each in RANKINGS)])
def test_spark_gives_the_local_result(texts, partitions, settings):
    on_spark = discovered(texts, engine="spark", partitions=partitions, **settings)
    assert on_spark == discovered(texts, **settings)


@pytest.mark.spark
def test_workers_use_the_dictionary_of_each_job():
    schema = pa.schema([("cut", pa.string())])
    with open_engine("spark", 4) as engine:
        texts = loaded(engine, ["常峙节来了"] * 8)
        for words, expected in (({"常峙节": None}, "常峙节/来/了"), ({}, "常峙/节来/了")):
            cuts = texts.map(cut_texts, schema, Segmenter(words)).collect()
            assert cuts["cut"].to_pylist() == [expected] * 8


def test_a_small_corpus_gives_its_frequent_new_words_and_no_phrase_or_fragment():
    demo = textknn.discover(str(files("textknn") / "demo" / "hotline.csv"))
    frequent = {"充电桩", "快递柜", "共享单车", "广场舞", "预制菜", "延时服务", "医保码"}
    # The only other word (model-labelled) among the demo's candidates. It has three uses.
    rare = {"早高峰"}
    assert frequent <= set(demo.words["word"].to_pylist()) <= frequent | rare
    # Phrases that are as frequent were candidates too, and it was the cut-off that dropped them.
    assert {row_of(demo, phrase)["rule"] for phrase in ("也不", "还没", "坏了")} == {"cut-off"}
    segmenter = Segmenter(demo.dictionary)
    for word in frequent:
        assert word in segmenter.cut(f"反映{word}的问题")


def test_traditional_text_keeps_its_spelling():
    assert list(discovered(sentences("韓道國", 20) + sentences("經濟", 20)).dictionary) == [
        "韓道國"
    ]


@pytest.mark.corpora
def test_the_names_of_a_novel(corpora):
    words = textknn.discover(corpora / "raw" / "novels" / "金瓶梅.txt").dictionary
    assert {"韩道国", "常峙节", "乔大户"} <= set(words)
    assert "门庆" not in words
    assert not [phrase for phrase in ("之声", "有何") if words.get(phrase)]


def test_changed_share_counts_the_tokens_that_are_cut_differently():
    with open_engine() as engine:
        texts = loaded(engine, ["常峙节来了", "今天下雨"])
        # 常峙 and 节来 change. 了, 今天 and 下雨 do not.
        assert changed_share(texts, {}, {"常峙节": None}) == pytest.approx(2 / 5)
        assert changed_share(texts, {"无关词": 3}, {}) == 0


@pytest.mark.parametrize(
    ("characters", "share"), [(0, 1), (1000, 1), (1001, 0.7071), (1400, 0.7071), (1500, 0.5)]
)
def test_the_sampled_share_stays_the_same_between_its_steps(characters, share):
    assert sampled_share(characters, 1000) == pytest.approx(share, abs=1e-4)
