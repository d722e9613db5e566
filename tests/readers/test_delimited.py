import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.readers.samples import (
    ROWS,
    delimited,
    records,
    save,
)

from textknn.readers.formats import delimited as delimited_files


@pytest.mark.parametrize("separator", [",", "\t"])
def test_a_stray_quote_swallows_no_rows(tmp_path, separator):
    texts = ['"没有结尾的引号', "普通的一行", '"双减"政策落地', '屏幕有15"大', "最后一行"]
    content = "".join(f"甲{separator}{text}\n" for text in texts)
    source = save(tmp_path, {"a.csv": f"label{separator}text\n{content}"})
    assert records(source, "text", "row") == list(zip(texts, range(2, 7), strict=True))


def test_quotes_that_pair_up_across_tsv_rows_are_text(tmp_path):
    source = save(tmp_path, {"a.tsv": 'label\ttext\n甲\t"开头\n乙\t中间\n丙\t结尾"\n'})
    assert records(source, "text") == ['"开头', "中间", '结尾"']


def test_quotes_escaped_as_spark_writes_them(tmp_path):
    source = save(tmp_path, {"a.csv": 'text,label\n"他说\\"好\\"就走了,没回头",甲\n'})
    assert records(source, "text", "label") == [('他说"好"就走了,没回头', "甲")]


def test_an_unquoted_comma_is_text_only_in_the_last_column(tmp_path):
    last = save(tmp_path, {"a.csv": "label,text\n甲,路灯坏了\n甲,很黑,很怕\n"})
    assert records(last, "text") == ["路灯坏了", "很黑,很怕"]
    first = save(tmp_path, {"b.csv": "text,label\n路灯坏了,甲\n很黑,很怕,甲\n"})
    assert records(first, "problem") == [None, "3 cells in a table of 2 columns"]


WORDS = st.text('路灯a ,;|\t\n"\\', max_size=8).map(lambda inner: f"甲{inner}乙")


@given(st.lists(WORDS, min_size=1, max_size=6), st.sampled_from(",;\t"))
def test_what_the_csv_module_writes_is_read_back(tmp_path_factory, texts, separator):
    rows = [(str(number), text, "类") for number, text in enumerate(texts)]
    content = delimited(rows, ("id", "text", "label"), separator)
    source = save(tmp_path_factory.mktemp("csv"), {"a.csv": content})
    assert records(source, "id", "text", "label") == rows


ODD_LINES = [
    '1,"路灯,坏了",甲',
    '2,"他说""好""",甲',
    "3,井盖,乙",
    '4,"两\n行",乙',
    '5,"双减"政策,甲',
]
ODD_LINES += ["", ",,", "id,text,label", "6,噪声", "7,很,吵,乙", '8,"没有结尾,甲', "9,\0停水, 乙\r"]


@given(st.lists(st.sampled_from(ODD_LINES[:3]) | st.sampled_from(ODD_LINES), max_size=12))
def test_the_fast_csv_parser_agrees_with_the_careful_one(tmp_path_factory, lines):
    content = "\n".join(
        ["id,text,label", *(f"{n},{t},{c}" for n, (t, c) in enumerate(ROWS)), *lines]
    )
    source = save(tmp_path_factory.mktemp("csv"), {"a.csv": content})
    columns = "row", "id", "text", "label", "problem"
    careful = records(source, *columns)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited_files, "FIRST_BLOCK_BYTES", 2400)
        patch.setattr(delimited_files, "CHUNK_BYTES", 60)
        assert records(source, *columns) == careful
