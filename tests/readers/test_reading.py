"""Every row is accounted for, whatever state its file is in."""

import gzip
import json
import os
import subprocess
import sys

import openpyxl
import pytest
from tests.readers.samples import (
    ROWS,
    TEXTS,
    class_folders,
    delimited,
    json_lines,
    objects,
    reading,
    records,
    save,
    saved,
    workbook,
)

from textknn.errors import InputError
from textknn.readers.formats import chunk, json_records, spans
from textknn.readers.sources import list_files


def account_of(source, **options):
    batches = reading(source, **options)
    for _ in batches:
        pass
    return batches.account


def test_blank_rows_after_a_sheet_are_not_documents(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["text", "label"])
    for number in range(495):
        book.active.append([f"第{number}行\n还有一行", "甲"])
    book.active.cell(496 + 64_707, 1, " ")
    found = records(save(tmp_path, {"a.xlsx": saved(book)}), "text", "row")
    assert found == [(f"第{number}行\n还有一行", number + 2) for number in range(495)]


def test_a_merged_label_covers_its_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in [("类别", "内容"), ("甲", "路灯"), (None, "井盖"), (None, "噪声")]:
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    assert records(save(tmp_path, {"a.xlsx": saved(book)}), "label") == ["甲", "甲", None]


def test_a_sheet_can_be_chosen(tmp_path):
    sheets = {"one": [["text"], ["路灯"]], "two": [["text"], ["井盖"]]}
    source = save(tmp_path, {"a.xlsx": workbook(**sheets)})
    assert records(source, "id") == ["a.xlsx:2", "a.xlsx/two:2"]
    assert records(source, "text", sheet="two") == ["井盖"]
    with pytest.raises(InputError, match="The sheets are: one, two"):
        records(source, "text", sheet="three")


def test_damaged_gbk_is_read_and_counted(tmp_path):
    start = "".join(TEXTS)
    source = save(tmp_path, {"a.txt": start.encode("gbk") + bytes.fromhex("d5c5c920c9ee")})
    assert records(source, "text") == [start + "张\ufffd 深"]
    assert account_of(source).damaged == 1


def test_a_gb18030_character_in_a_gbk_file(tmp_path):
    source = save(tmp_path, {"a.txt": TEXTS[0].encode("gbk") + bytes.fromhex("c1f5fe9f")})
    assert records(source, "text") == records(source, "text", encoding="gbk") == [TEXTS[0] + "刘䶮"]


def test_a_table_that_decodes_badly_throughout_names_the_flag(tmp_path):
    source = save(tmp_path, {"a.csv": delimited().encode() + b"\xe8\xb7\xaf\xe7\x81,a\n"})
    with pytest.raises(InputError, match="--encoding"):
        records(source, "text")
    assert records(source, "text", encoding="utf-8") == [*TEXTS, "路\ufffd"]


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_a_nul_loses_no_row(tmp_path, name):
    rows = [
        (f"第{number}条新\0闻" if number == 50 else f"第{number}条新闻", "甲")
        for number in range(100)
    ]
    source = save(tmp_path, {name: delimited(rows) if "csv" in name else json_lines(objects(rows))})
    assert records(source, "text") == [f"第{number}条新闻" for number in range(100)]


def test_bad_json_lines_are_set_aside_with_their_line(tmp_path):
    lines = ['{"text": "路灯"}', "", '{"text": "井', '{"text": "笑\\ud83d", "label": NaN}']
    lines += ['{"text": "噪声", "label": 1}', '{"text": "堵车", "label": ["甲", "乙"]}']
    source = save(tmp_path, {"a.jsonl": "\n".join(lines)})
    assert records(source, "row", "text", "problem")[:4] == [
        (1, "路灯", None),
        (3, None, "not valid JSON"),
        (4, "笑\ufffd", None),
        (5, "噪声", None),
    ]


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.json"])
def test_chunk_edges_change_nothing(tmp_path, monkeypatch, name):
    content = {"csv": delimited(), "jsonl": json_lines(objects()), "json": json.dumps(objects())}
    source = save(tmp_path, {name: content[name[2:]]})
    whole = records(source, "row", "text", "label")
    monkeypatch.setattr(chunk, "CHUNK_BYTES", 300)
    monkeypatch.setattr(json_records, "CHUNK_BYTES", 300)
    monkeypatch.setattr(spans, "CHUNK_BYTES", 300)
    assert len(list(reading(source))) > 5
    assert records(source, "row", "text", "label") == whole


def test_an_article_that_is_a_table_of_figures_is_one_document(tmp_path):
    figures = "".join(f"第{number}名\t北京\t{number}\n" for number in range(50))
    save(tmp_path, {"财经/1.txt": figures, "财经/2.txt": "股市", "体育/3.txt": "足球"})
    assert records(tmp_path, "label") == ["体育", "财经", "财经"]
    assert records(tmp_path / "财经", "id") == ["1.txt", "2.txt"]


def test_a_text_file_has_a_text_on_each_line_and_blanks_keep_their_place(tmp_path):
    source = save(tmp_path, {"新闻.txt": "路灯坏了\n\n井盖丢了\n\n"})
    assert records(source, "text", "label") == [("路灯坏了", None), ("井盖丢了", None)]
    assert records(source, "text", keep_columns=True) == ["路灯坏了", None, "井盖丢了"]
    assert records(source, "text", text_files="documents") == ["路灯坏了\n\n井盖丢了"]
    column = save(tmp_path, {"a.csv": 'text\n\n"路灯\n坏了"\n\n井盖,丢了\n'})
    assert records(column, "text", keep_columns=True) == [None, "路灯\n坏了", None, "井盖,丢了"]


def test_file_names_are_labels_only_if_they_look_like_classes(tmp_path):
    classes = save(tmp_path / "a", {"pos.txt": "好吃\n很快\n", "neg.txt": "太慢\n"})
    assert records(classes, "text", "label") == [("太慢", "neg"), ("好吃", "pos"), ("很快", "pos")]
    articles = save(tmp_path / "b", {"001.txt": "标题\n正文\n", "002.txt": "短讯\n"})
    assert records(articles, "id", "label") == [("001.txt", None), ("002.txt", None)]


def test_a_class_may_be_called_train(tmp_path):
    source = save(tmp_path, {"bus/1.txt": "公交", "train/2.txt": "火车", "未分类/3.txt": "轮船"})
    assert records(source, "label") == ["bus", "train", None]


def test_gbk_folder_names_on_disk(tmp_path):
    save(
        tmp_path, {os.fsdecode(name.encode("gbk")): text for name, text in class_folders().items()}
    )
    assert sorted(records(tmp_path, "text", "label")) == sorted(ROWS)


def test_a_class_list_that_counts_from_one_is_refused(tmp_path):
    source = save(
        tmp_path, {"train.txt": "路灯坏了\t1\n老师补课\t2\n", "class.txt": "城建\n教育\n"}
    )
    with pytest.raises(InputError, match="no class 2"):
        records(source, "label")
    save(tmp_path, {"class.txt": "1 城建\n2 教育\n"})
    assert records(source / "train.txt", "label") == ["城建", "教育"]


def test_each_item_set_aside_has_its_file_row_and_reason(tmp_path):
    files = {"甲/1.txt": " \u3000\n", "甲/2.pdf": "%PDF", "a.csv": delimited() + ",甲\n"}
    account = account_of(save(tmp_path, files))
    assert (account.read, account.set_aside) == (33, 3)
    assert account.items == [
        ("a.csv", 32, "empty text"),
        ("甲/1.txt", 1, "empty text"),
        ("甲/2.pdf", 1, ".pdf files are not read"),
    ]


def test_a_mostly_unusable_source_fails(tmp_path):
    source = save(tmp_path, {"a.csv": delimited() + ",甲\n" * 31})
    with pytest.raises(InputError, match=r"31 of 61 were set aside.*empty text"):
        records(source, "text")
    assert len(records(source, "text", keep_columns=True)) == 61


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b"", "no documents"),
        ("a.csv", b"text,label\n", "no documents"),
        ("a.json", json.dumps(objects())[:-1], "cut short"),
        ("a.json", "[" * 100_000, "not valid JSON"),
        ("a.xlsx", workbook(data=ROWS)[:-200], "damaged"),
        ("a.xls", b"\xd0\xcf\x11\xe0" + bytes(600), "damaged"),
        ("a.xls", b"<html><table></table>", "not a real workbook"),
        ("a.parquet", b"PAR1", "damaged"),
        ("a.zip", b"PK\3\4", "damaged"),
        ("a.tar", b"x" * 600, "damaged"),
        ("a.csv.gz", gzip.compress(delimited().encode())[:-20], "cut short"),
        ("a.csv.bz2", b"text", "damaged"),
        ("a.docx", b"PK\3\4", ".docx files are not read"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_broken_file_names_itself_and_the_cause(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        records(save(tmp_path, {name: content}), "text")


def test_reading_some_files_gives_their_records_of_a_whole_read(tmp_path):
    save(
        tmp_path, {"2026-03-02/pos.txt": "好吃\n很快", "2026-03-02/neg.txt": "太慢", "a.part": "?"}
    )
    names = [file.name for file in list_files(tmp_path)]
    assert names == ["2026-03-02/neg.txt", "2026-03-02/pos.txt"]
    whole = records(tmp_path, "id", "label", "date")
    assert records(tmp_path, "id", "label", "date", only=names[1:]) == whole[1:]
    assert list(reading(tmp_path, only=[])) == []


def test_a_local_read_imports_nothing_heavy(tmp_path):
    script = (
        "import sys; from textknn.readers.reading import Reading; list(Reading(sys.argv[1]));"
        "print({'fsspec', 'python_calamine', 'selectolax', 'pyarrow.parquet'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, save(tmp_path, {"a.csv": delimited()})]
    assert subprocess.check_output(command, text=True) == "set()\n"
