import copy
import io
import itertools
import json
import pickle
import re
import subprocess
import sys
import tracemalloc

import jieba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textknn.text.codes import decode_strings
from textknn.text.dictionary import format_dictionary
from textknn.text.segmenter import Segmenter
from textknn.threads import in_threads

HAN = "常峙节来了研究生命起源南京市长江大桥结婚的和尚未杭网易鿕丂"
PIECES = [
    *HAN,
    *"aBZ019+#&._%- \t\r\n，。é𠮷鿖\0５",
    "\r\n",
    "3.5%",
    "C++",
    "T恤",
    "γ射线",
    "研究生",
]
texts = st.lists(st.sampled_from(PIECES), max_size=40).map("".join) | st.text(max_size=20)
user_words = st.text(HAN[:12] + "aB1+", min_size=2, max_size=4)


@pytest.fixture(scope="module")
def plain():
    tokenizer = jieba.Tokenizer()
    tokenizer.initialize()
    return tokenizer


@pytest.fixture(autouse=True)
def _own_removals(monkeypatch):
    """jieba keeps removed words in a global, for all its tokenizers."""
    monkeypatch.setattr(jieba.finalseg, "Force_Split_Words", set())


def with_words(plain, words):
    """jieba, once it has loaded the file that textknn writes of these words."""
    jieba.finalseg.Force_Split_Words.clear()
    tokenizer = copy.copy(plain)
    tokenizer.FREQ = dict(plain.FREQ)
    tokenizer.load_userdict(io.StringIO(format_dictionary(words)))
    return tokenizer


def cuts_between_letters(tokens):
    pairs = itertools.pairwise(tokens)
    return [pair for pair in pairs if re.fullmatch("[A-Za-z]{2}", pair[0][-1] + pair[1][0])]


@settings(max_examples=500)
@given(texts)
def test_tokens_are_jiebas(plain, text):
    assert Segmenter().cut(text) == plain.lcut(text)


@settings(max_examples=25)
@given(st.dictionaries(user_words, st.none() | st.integers(1, 10**6), min_size=1), st.data())
def test_tokens_are_jiebas_with_a_user_dictionary(plain, words, data):
    pieces = data.draw(st.lists(st.sampled_from([*words, *PIECES]), min_size=60, max_size=100))
    text = "".join(pieces)
    theirs = with_words(plain, words)
    assert Segmenter(words, strict_entries=False).cut(text) == theirs.lcut(text)
    apart = re.sub("(?<=[A-Za-z])(?=[A-Za-z])", "的", text)
    assert Segmenter(words).cut(apart) == theirs.lcut(apart)


@settings(max_examples=15)
@given(st.randoms(use_true_random=True))
def test_removals_split_what_they_split_in_jieba(plain, random):
    text = "".join(random.choices([*HAN, *"这才该水可伴最具时许", *PIECES], k=1500))
    tokens = sorted(set(with_words(plain, {}).lcut(text)))
    # Tokens of the dictionary and of the HMM, their prefixes, and strings that cross tokens.
    strings = [*tokens, *(token[:2] for token in tokens), *re.findall("...", text)[:50]]
    strings = [string for string in strings if re.fullmatch("[一-鿕]+", string)]
    words = {string: random.choice([0, 0, 0, 40]) for string in random.sample(strings, 80)}
    assert Segmenter(words).cut(text) == with_words(plain, words).lcut(text)


@settings(max_examples=25)
@given(
    st.dictionaries(
        st.text("aeip的1", min_size=1, max_size=3), st.none() | st.sampled_from([0, 1, 10**9])
    ),
    st.text("aeip的了1 ", min_size=100, max_size=200),
)
def test_no_entry_cuts_inside_a_run_of_letters(words, text):
    assert cuts_between_letters(Segmenter(words).cut(text)) == []


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("请发email到后台", "请发 email 到 后台"),
        ("我很happy", "我 很 happy"),
        ("用app和ai", "用 app 和 ai"),
        ("app2ai", "app 2 ai"),
        ("appai", "appai"),
        ("买vip卡", "买 vip 卡"),
        ("买ip卡", "买 ip卡"),
    ],
)
def test_a_latin_entry_matches_only_whole_runs_of_letters(text, tokens):
    assert Segmenter({"ai": None, "app": None, "ip卡": 9000}).cut(text) == tokens.split()


@pytest.mark.corpora
@pytest.mark.parametrize("split", ["train", "test"])
@pytest.mark.parametrize(
    "words", [{}, {"牙防组": None, "台军": 3, "的是": 90000, "中国": 5, "3G": None}]
)
def test_tokens_are_jiebas_on_all_of_sogou(corpora, plain, split, words):
    ours, theirs = Segmenter(words), with_words(plain, words)
    with (corpora / "sogou" / f"{split}.jsonl").open(encoding="utf-8") as lines:
        for line in lines:
            text = json.loads(line)["text"]
            assert ours.cut(text) == theirs.lcut(text)


def test_a_frequency_of_zero_removes_a_word_as_in_jieba(plain):
    words, text = {"杭研": 0, "大厦": 0}, "他来到了网易杭研大厦"
    assert Segmenter(words).cut(text) == with_words(plain, words).lcut(text) != plain.lcut(text)


@pytest.mark.parametrize("word", ["T恤", "臺灣", "這才"])
def test_a_folded_segmenter_removes_a_word_in_any_spelling(word):
    assert Segmenter(folded=True).cut(word) == [word]
    assert Segmenter({word: 0}, folded=True).cut(word) == list(word)


def test_a_base_dictionary_replaces_jiebas(tmp_path):
    base = {"南京": 50, "市长": 40, "江大桥": 30, "的": 900}
    file = tmp_path / "base.txt"
    file.write_text("".join(f"{word} {count}\n" for word, count in base.items()), "utf-8")
    tokenizer = jieba.Tokenizer(str(file))
    tokenizer.tmp_dir = str(tmp_path)
    text = "南京市长江大桥的研究生命"
    assert Segmenter(base=base).cut(text) == tokenizer.lcut(text)
    assert "江大桥" in tokenizer.lcut(text)


def test_a_word_never_spans_two_texts():
    ends = Segmenter().ends(*decode_strings(["中", "", "国\r", "\n"]))
    assert ends.tolist() == [True] * 4


def test_one_dictionary_leaves_no_trace_on_the_next():
    assert Segmenter({"常峙节": None}).cut("常峙节来了") == ["常峙节", "来", "了"]
    assert Segmenter().cut("常峙节来了") == ["常峙", "节来", "了"]


@pytest.mark.parametrize("folded", [False, True])
@pytest.mark.parametrize(
    "word", ["*ST舜船", "迈克尔·乔丹", "Edu Trust认证", "刘䶮", "𠮷野家", "ＩＰ电话"]
)
def test_words_with_spaces_and_symbols_match(word, folded):
    assert Segmenter({word: None}, folded=folded).cut(f"关于{word}的消息") == [
        "关于",
        word,
        "的",
        "消息",
    ]


def test_a_word_with_a_space_does_not_break_a_longer_latin_word():
    segmenter = Segmenter({"New York": None})
    assert segmenter.cut("New Yorker在New York") == ["New", " ", "Yorker", "在", "New York"]


def test_a_folded_segmenter_cuts_every_spelling_alike():
    segmenter = Segmenter({"韓道國": None}, folded=True)
    assert segmenter.cut("臺灣經濟與韓道國") == ["臺灣", "經濟", "與", "韓道國"]
    assert segmenter.cut("台湾经济与韩道国") == ["台湾", "经济", "与", "韩道国"]


def test_another_spelling_of_a_known_word_does_not_lower_its_frequency(plain):
    codes, offsets = decode_strings(["经济"])
    found = Segmenter({"經濟": 2}, folded=True).frequencies(codes, offsets[:1], offsets[1:])
    assert found.tolist() == [plain.FREQ["经济"]]


def test_it_pickles_as_its_words_and_works_from_many_threads():
    segmenter = Segmenter({"常峙节": 4})
    segmenter.cut("常峙节")
    pickled = pickle.dumps(segmenter)
    assert len(pickled) < 2000
    cuts = in_threads(lambda _: pickle.loads(pickled).cut("常峙节来了"), range(20))
    assert list(cuts) == [["常峙节", "来", "了"]] * 20


def test_a_long_text_without_punctuation_needs_little_memory():
    codes, offsets = decode_strings(["研究生命起源" * 300_000])
    segmenter = Segmenter()
    segmenter.cut("研究")
    tracemalloc.start()
    ends = segmenter.ends(codes, offsets)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.array_equal(ends, np.arange(len(codes)) % 2 == 1)
    assert peak < 20 * len(codes)


def test_segmenting_does_not_import_jieba():
    code = "import sys, textknn; textknn.segment('你好'); print('jieba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
