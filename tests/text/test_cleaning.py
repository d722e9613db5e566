import textwrap

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.readers.samples import TEXTS

from textknn.text.cleaning import clean
from textknn.text.hashing import text_hashes
from textknn.text.markup import page_text


def cleaned(text, *drop_lines):
    return clean(pa.array([text], pa.string()), drop_lines)[0].as_py()


@pytest.mark.parametrize(
    ("saved", "written"),
    [
        ("新\0闻", "新闻"),
        ("一\r\n二\r三\n", "一\n二\n三"),
        ("\ufeff体\u200b育", "体育"),
        ("\x1b[31m红\x1b[0m", "红"),
        ("甲&nbsp乙&nbsp;丙&nbspA", "甲 乙 丙 A"),
        ("&ldquo;甲&#20057;&#x4e19;&rdquo;&amp;amp;", "“甲乙丙”&"),
        ("一<br>二<br/>三", "一\n二\n三"),
        ("&lt;p&gt;两次转义&lt;/p&gt;", "两次转义"),
        ("<div>正文<script>a < b</script></div>", "正文"),
        ("cafe\u0301", "café"),
        (None, ""),
    ],
)
def test_what_saving_added_is_removed(saved, written):
    assert cleaned(saved) == written


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        "p<0.05且a<b，<<红楼梦>>",
        "AT&T的R&D;见a.cn/?a=1&copy=2&lt=3",
        "\u3000\u3000ＧＤＰ  增长\t了\n\n很多",
        "白日依山尽\n黄河入海流\n欲穷千里目\n更上一层楼\n",
        "\n".join(TEXTS),
        "今日要闻如下。\n" + "国务院常务会议部署推进新型城镇化建设，地方跟进\n" * 6,
    ],
)
def test_what_the_author_wrote_is_kept(text):
    assert cleaned(text) == text.rstrip("\n")


@pytest.mark.parametrize("width", [20, 25, 38, 60])
@pytest.mark.parametrize("line_end", ["\n", " \r\n"])
def test_wrapped_lines_are_joined_and_paragraphs_kept(width, line_end):
    paragraphs = ["\u3000\u3000" + "".join(TEXTS[start : start + 10]) for start in (0, 10, 20)]
    lines = [line for text in paragraphs for line in textwrap.wrap(text, width)]
    found = cleaned(line_end.join(["标题", *lines])).split("\n")
    assert [line.rstrip(" ") for line in found] == ["标题", *paragraphs]


def test_lines_are_dropped_by_pattern():
    assert (
        cleaned("【分 类 名】体育\r\n正文\r\n责任编辑：王", "^【分 类 名】", "编辑：.$") == "正文"
    )


def test_a_page_gives_what_a_browser_shows():
    page = """<html><head><title>标题</title><style>p {}</style></head><body><!-- 注释 -->
        <p>第一
           段<a href="x">链接</a>&nbsp;two
           words</p><table><tr><td>甲</td><td>乙</td></tr></table></body></html>"""
    assert page_text(page) == "标题\n第一段链接 two words\n甲 乙"


PIECES = ["&", "amp;", "lt;", "gt;", "#10;", "nbsp", "<", "p>", "</p>", "\0", "\r", "\n", " ", "e"]
PIECES += [
    "\u0301",
    "\ufeff",
    "\u3000",
    "。",
    "路灯坏了，" * 4 + "很黑\n",
    "井盖丢了，" * 6 + "很险\n",
]


@given(
    st.lists(st.lists(st.sampled_from(PIECES), max_size=30).map("".join) | st.text(), max_size=8)
)
def test_cleaning_is_idempotent_and_blind_to_other_rows(texts):
    once = clean(pa.array(["另一行", *texts], pa.string()).slice(1))
    once.validate(full=True)
    assert once.to_pylist() == [cleaned(text) for text in texts]
    assert clean(once) == once


def test_hashes_ignore_spacing_width_and_case_only():
    same = text_hashes(pa.array(["GDP增长,快", "ｇｄｐ 增长，\n快", "\u3000gdp增长,快"]))
    assert len(set(same)) == 1
    different = ["甲乙", "乙甲", "甲乙。", "甲", "甲甲", "😀", "😁", "é", "è", ""]
    assert len(set(text_hashes(pa.array(different)))) == len(different)


@given(st.text("路灯ab1，😀é", max_size=40))
def test_stored_hashes_follow_their_formula(text):
    state, mask = 0, 2**64 - 1
    for character in text.replace("，", ","):
        wide = ord(character) > 0xFFFF
        for value in [0x10000 + byte for byte in character.encode()] if wide else [ord(character)]:
            state = ((state << 29 & mask | state >> 35) ^ value) * 0x9E3779B97F4A7C15 & mask
    state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 & mask
    assert int(text_hashes(pa.array([text]))[0]) & mask == state ^ state >> 31
