import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.readers.samples import (
    delimited,
    records,
    save,
)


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


def test_a_cell_keeps_its_spaces_unless_every_separator_has_one(tmp_path):
    plain = save(tmp_path, {"a.csv": "text,note\n路灯, 急\n"})
    assert records(plain, "own:note", keep_columns=True) == [" 急"]
    spaced = save(tmp_path, {"b.csv": 'text, note\n路灯, "急,很急"\n'})
    assert records(spaced, "own:note", keep_columns=True) == ["急,很急"]
