"""Files as other systems export them, and the flags for those that can't be guessed."""

import base64
import json
import logging
import quopri

import openpyxl
import pytest
from tests.readers.samples import (
    ROWS,
    TEXTS,
    class_folders,
    delimited,
    json_lines,
    reading,
    records,
    save,
    saved,
    workbook,
)

from textknn import filesystem
from textknn.errors import InputError
from textknn.readers.formats.sparse_sheets import LONGEST_GAP
from textknn.readers.sources import list_files
from textknn.settings.reading import ReadSettings

CLASSES = sorted({label for _, label in ROWS})
SHEET = [("内容", "类别"), *ROWS]


def lines(template, header=""):
    rows = (template.format(n=n, text=text, label=label) for n, (text, label) in enumerate(ROWS, 1))
    return "\n".join(filter(None, [header, *rows])) + "\n"


def of_class(name):
    return [[text] for text, label in ROWS if label == name]


def studio(label, **more):
    return {"result": [{"value": {"choices": [label]}, "type": "choices"}], **more}


PAGE = lines("<tr><td>{text}<td>&nbsp;{label}", "<table><tr><th>内容<th>类别") + "</table>"
MIME = 'MIME-Version: 1.0\nContent-Type: multipart/related; boundary="b"\n\n--b\n'
PART = "Content-Type: text/html\nContent-Transfer-Encoding: {}\n\n{}\n--b--\n"
CLASS_FILES = {f"{name}.txt": "\n".join(text for (text,) in of_class(name)) for name in CLASSES}
EXPORTS = {
    "tabs after cells": {"a.csv": lines("{n}\t,{text}\t,{label}\t", "编号\t,内容\t,类别\t")},
    "tabs before cells": {"a.csv": lines("\t{n},\t{text},\t{label}", "\t编号,\t内容,\t类别")},
    "tabs in quotes": {"a.csv": lines('"{text}\t","{label}\t"')},
    "tabs after quotes": {"a.csv": lines('"{text}"\t,"{label}"\t', '"内容"\t,"类别"\t')},
    "tabs after cells, no header": {"a.csv": lines("{text}\t,{label}\t")},
    "cells as formulas": {"a.csv": lines('="{text}",="{label}"', '="内容",="类别"')},
    "quoted formulas": {"a.csv": lines('{text},"=""{label}"""', "内容,类别")},
    "numbered header and index": {"a.csv": lines("{n},{text},{label}", ",0,1")},
    "numbered header": {"a.tsv": lines("{label}\t{text}", "0\t1")},
    "numbered header in a sheet": {"a.xlsx": workbook(data=[(0, 1), *ROWS])},
    "two headers": {"a.csv": "text,label\n" + delimited(header=("内容", "类别"))},
    "two headers, Chinese first": {"a.csv": "内容,类别\n" + delimited(header=("body", "dept"))},
    "two headers in a sheet": {"a.xlsx": workbook(data=[("text", "label"), *SHEET])},
    "row names": {"a.tsv": lines('"{n}"\t"{text}"\t"{label}"', '"内容"\t"类别"')},
    "web page as xls": {"a.xls": f"<html><body>{PAGE}".encode("gbk")},
    "web page inside a layout": {"a.xls": f"\ufeff\n<table><tr><td>工单<tr><td>{PAGE}</table>"},
    "saved page as xls": {
        "a.xls": MIME + PART.format("quoted-printable", quopri.encodestring(PAGE.encode()).decode())
    },
    "saved page in base64": {
        "a.xls": MIME + PART.format("base64", base64.encodebytes(PAGE.encode("gbk")).decode())
    },
    **{f"workbook as {name}": {name: workbook(data=SHEET)} for name in ("a.et", "a.dat", "a")},
    "a sheet with another column": {
        "a.xlsx": workbook(one=SHEET[:20], two=[(*row, "备注") for row in SHEET[:1] + SHEET[20:]])
    },
    "a workbook for each class": {
        f"{name}.xlsx": workbook(data=of_class(name)) for name in CLASSES
    },
    **{
        f"word list {name}": CLASS_FILES | {name: "的\n了\n"}
        for name in ("stop_words.txt", "cn_stopwords.txt", "停用词.txt", "哈工大停用词表.txt")
    },
    "Label Studio": {
        "a.json": json.dumps(
            [
                {
                    "id": n,
                    "annotations": [studio("错", was_cancelled=True), studio(label), studio(label)],
                    "predictions": [studio("猜")],
                    "data": {"text": text},
                }
                for n, (text, label) in enumerate(ROWS)
            ]
        )
    },
    "doccano": {
        "a.jsonl": json_lines(
            {"text": t, "annotations": [{"label": c, "user": 1}]} for t, c in ROWS
        )
    },
    "fastText's prefix": {"a.csv": lines("{text},__label__{label}", "text,label")},
    "fastText's prefix, no header": {"a.csv": lines("__label__{label},{text}")},
}


@pytest.mark.parametrize("need", ["strict", "labelled"])
@pytest.mark.parametrize("export", EXPORTS)
def test_the_same_documents(tmp_path, export, need):
    source = save(tmp_path, EXPORTS[export])
    assert sorted(records(source, "text", "label", **{need: True})) == sorted(ROWS)


@pytest.mark.parametrize("row", ['="007",路灯,="2026-03-02"', "007\t,路灯\t,2026-03-02\t"])
def test_guarded_ids_and_dates_keep_their_values(tmp_path, row):
    ((id, date),) = records(save(tmp_path, {"a.csv": f"编号,内容,日期\n{row}\n"}), "id", "date")
    assert (id, str(date)) == ("007", "2026-03-02")


def test_cells_of_a_web_page_span_rows_and_keep_their_lines(tmp_path):
    page = (
        "<table><tr><td colspan=2>三月工单<tr><td>类别<td>内容"
        "<tr><td rowspan=2>城建<td>路灯<br>坏了<tr><td>井盖<tr><td>交通<td>堵车"
    )
    found = records(save(tmp_path, {"a.xls": page}), "label", "text")
    assert found == [("城建", "路灯\n坏了"), ("城建", "井盖"), ("交通", "堵车")]


@pytest.mark.parametrize(("separator", "given"), [("_!_", "_!_"), ("，，", "，，"), ("\t", "\\t")])
@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
def test_any_string_can_be_the_separator(tmp_path, separator, given, name):
    source = save(tmp_path, {name: lines(separator.join(["{n}", "{label}", '"{text}"', "甲,乙"]))})
    flags = {"separator": given, "text_column": "3", "label_column": "2"}
    assert records(source, "text", "label", labelled=True, **flags) == ROWS


@pytest.mark.parametrize(
    ("files", "flag", "value"),
    [
        ({"a.txt": lines("{label}_!_{text}")}, "text_column", "2"),
        (class_folders(), "id_column", "id"),
        ({"a.csv": delimited()}, "separator", "_!_"),
        ({"a.xlsx": workbook(data=SHEET)}, "separator", ","),
        ({"a.csv": delimited()}, "sheet", "一月"),
        ({"a.csv": delimited()}, "label_column", "sheet"),
    ],
)
def test_a_flag_that_cannot_apply_is_an_error(tmp_path, files, flag, value):
    with pytest.raises(InputError, match=f"--{flag.replace('_', '-')} can't apply"):
        records(save(tmp_path, files), "text", **{flag: value})


def test_a_sheet_for_each_class(tmp_path):
    source = save(tmp_path, {"a.xlsx": workbook(**{c: [["内容"], *of_class(c)] for c in CLASSES})})
    with pytest.raises(InputError, match="'sheet'"):
        records(source, "label", labelled=True)
    assert sorted(records(source, "text", "label", label_column="sheet")) == sorted(ROWS)


def test_an_unlabelled_table_beside_a_labelled_one_is_not_a_class(tmp_path):
    source = save(tmp_path, {"extra.csv": "text\n路灯坏了\n", "tickets.csv": delimited()})
    assert records(source, "label", labelled=True)[0] is None


@pytest.mark.parametrize("names", [("一月.csv", "二月.csv"), ("甲/one.csv", "乙/two.csv")])
def test_exports_by_month_or_in_class_folders_are_not_classes(tmp_path, names):
    source = save(tmp_path, dict.fromkeys(names, "text\n路灯坏了\n"))
    assert records(source, "label", strict=True) == [None, None]


def test_a_skipped_sheet_is_named_and_its_header_is_not(tmp_path, caplog):
    summary = [("街道", "件数", "类别"), ("柳溪", 3, "甲"), ("青禾", 4, "乙")]
    with caplog.at_level(logging.INFO, "textknn"):
        found = records(save(tmp_path, {"a.xlsx": workbook(统计=summary, 工单=SHEET)}), "text")
    assert found == TEXTS
    assert "Sheet 统计" in caplog.text and "街道" not in caplog.text


@pytest.mark.parametrize(("stray", "texts"), [(" ", ["路灯"]), ("井盖", ["路灯", "井盖"])])
def test_the_empty_rows_above_a_stray_cell_are_never_loaded(tmp_path, stray, texts):
    book = openpyxl.Workbook()
    book.active["Z1"], book.active["Z2"], book.active["Z1048576"] = "text", "路灯", stray
    found = records(save(tmp_path, {"a.xlsx": saved(book)}), "text", "row")
    assert found == list(zip(texts, [2, 2 + LONGEST_GAP], strict=False))


def test_a_sheet_that_is_nearly_all_empty_columns_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "text", " "
    with pytest.raises(InputError, match=r"XFD1048576.*Delete the stray"):
        records(save(tmp_path, {"a.xlsx": saved(book)}), "text")


def test_an_object_is_never_a_class():
    rows = [{"text": text, "marks": [{"by": "王"}]} for text in TEXTS]
    with pytest.raises(InputError, match="no label column"):
        records(rows, "label", labelled=True)
    with pytest.raises(InputError, match="JSON object"):
        records(rows, "label", labelled=True, label_column="marks")


def test_a_label_takes_the_spelling_of_the_known_class(tmp_path):
    rows = [("路灯", "1"), ("井盖", "2.0"), ("噪声", "03"), ("堵车", "甲")]
    found = records(rows, "label", labelled=True, classes=["1.0", "2", "3", "__label__甲"])
    assert found == ["1.0", "2", "03", "__label__甲"]
    source = save(tmp_path, {"a.csv": "text,label\n路灯,1.0\n", "b.csv": "text,label\n井盖,1\n"})
    assert records(source, "label", labelled=True) == ["1.0", "1.0"]


@pytest.mark.parametrize("text", [*TEXTS[:8], "小区门口", "工单 12：小区门口的路灯"])
@pytest.mark.parametrize("at", [0, 3, 4, 6])
@pytest.mark.parametrize("bad", [b"\xff", b"\x80", b"\xe8"])
def test_utf8_with_a_bad_byte_is_never_garbled(tmp_path, text, at, bad):
    content = text.encode()[:at] + bad + text.encode()[at:] + "，请尽快处理。".encode()
    save(tmp_path, {"甲/1.txt": content, "乙/2.txt": "井盖"})
    found, problem = records(tmp_path, "text", "problem")[1]
    assert "--encoding" in problem if problem else text[3:] in found
    assert text[3:] in records(tmp_path, "text", encoding="utf-8")[1]


@pytest.mark.parametrize(
    ("patterns", "names"),
    [
        ({"include": "*.csv"}, ["a.CSV", "old/b.csv"]),
        ({"exclude": "note*"}, ["a.CSV", "old/b.csv"]),
        ({"exclude": "old/"}, ["a.CSV", "notes.txt"]),
        ({"include": ["old", "*.txt"], "exclude": "old/*.txt"}, ["notes.txt", "old/b.csv"]),
    ],
)
def test_patterns_choose_files(tmp_path, patterns, names):
    save(tmp_path, dict.fromkeys(["a.CSV", "notes.txt", "old/b.csv", "old/notes.txt"], "路灯"))
    assert [file.name for file in list_files(tmp_path, ReadSettings(**patterns))] == names
    assert records(tmp_path, "file", **patterns) == names


def test_a_failed_listing_is_not_an_empty_folder(tmp_path, monkeypatch):
    def list_entries(folder, real=filesystem.list_entries):
        if str(folder).endswith(CLASSES[1]):
            raise OSError(5, "Input/output error")
        return real(folder)

    save(tmp_path, class_folders())
    monkeypatch.setattr(filesystem, "list_entries", list_entries)
    with pytest.raises(OSError, match="Input/output error"):
        list_files(tmp_path)


def test_one_pattern_of_lines_to_drop_may_be_a_string():
    (batch,) = reading(["【分类】城建\n路灯坏了"], drop_lines="^【分类】")
    assert batch["text"].to_pylist() == ["路灯坏了"]


def test_a_table_in_utf8_with_a_bad_byte_names_the_remedy(tmp_path):
    source = save(tmp_path, {"a.csv": delimited().encode().replace(b"\n", b"\n\xff", 1)})
    with pytest.raises(InputError, match="--encoding utf-8"):
        records(source, "text")
    assert records(source, "text", encoding="utf-8")[1:] == TEXTS[1:]


@pytest.mark.parametrize(
    "value",
    [
        {"columns": ["text", "label"], "data": [{"text": "路灯坏了三天", "label": "市政"}]},
        {"columns": [{"title": "正文"}], "data": [{"text": "路灯坏了三天", "label": "市政"}]},
        {"text": "路灯坏了三天", "label": "市政", "comments": [{"text": "顶一下"}]},
    ],
)
def test_json_gives_its_records_and_not_what_stands_beside_them(value, tmp_path):
    (tmp_path / "a.json").write_text(json.dumps(value))
    (batch,) = reading(tmp_path / "a.json")
    assert batch.select(["text", "label"]).to_pylist() == [
        {"text": "路灯坏了三天", "label": "市政"}
    ]
