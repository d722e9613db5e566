"""Lakes and models hold these results, which must never change. The values are bc680cb's."""

import hashlib

import pyarrow as pa

from textknn.text.cleaning import clean
from textknn.text.folding import fold_text
from textknn.text.hashing import exact_hashes, text_hashes
from textknn.text.near_duplicates import signatures
from textknn.text.segmenter import Segmenter

TEXTS = pa.array(["小区门口的路灯坏了三天", "ＧＤＰ 增长 5.2%，Café", "𠮷野家😀臺灣", "好", ""])


def test_text_hashes():
    assert text_hashes(TEXTS).tolist() == [
        3298773212763305712,
        3470919181027702910,
        -8338729822962592182,
        -4489275247449680209,
        0,
    ]
    assert exact_hashes(TEXTS)[1] == 8153247624279481442


def test_signatures():
    digests = [hashlib.sha256(each).hexdigest()[:16] for each in signatures(TEXTS).to_pylist()]
    assert digests == [
        "637137dc66dc6986",
        "78727dee0e2c9ce4",
        "187246713fcf8460",
        "6e4f280b6969fad5",
        "8667e718294e9e0d",
    ]


def test_cleaning():
    line = "小区门口的路灯坏了三天，物业一直没有来修理"
    cleaned = {
        "<p>路灯&amp;amp;井盖</p><p>Cafe\u0301\u200b</p>": "路灯&井盖\nCaf\u00e9",
        " a<b \x1b[31m&lt;3\r\n好 ": "a<b <3\n好",
        f"{line}\n" * 4 + "请处理。": line * 4 + "请处理。",
    }
    assert clean(pa.array(cleaned.keys())).to_pylist() == list(cleaned.values())


def test_folding_and_tokens():
    text = "臺灣ＧＤＰ增長5.2%，常峙节用C++寫了𠮷野家\r\n"
    assert fold_text(text) == "台湾gdp增长5.2%，常峙节用c++写了𠮷野家\r\n"
    tokens = "臺灣/ＧＤＰ/增長/5.2%/，/常峙/节用/C++/寫/了/𠮷/野家/\r\n"
    assert Segmenter(folded=True).cut(text) == tokens.split("/")
