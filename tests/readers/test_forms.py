"""However a corpus is saved, it gives the documents and the model of its clean twin."""

import bz2
import csv
import gzip
import io
import json
import tarfile
import zipfile

import opencc
import pandas
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlwt
from tests.readers.samples import (
    ROWS,
    TEXTS,
    class_folders,
    delimited,
    json_lines,
    objects,
    records,
    save,
    saved,
    workbook,
    zipped,
)

import textknn

CSV = delimited()
SWAPPED = [(label, text) for text, label in ROWS]
CLASSES = sorted({label for _, label in ROWS})
LITTER = [
    ".DS_Store",
    "交通出行/Thumbs.db",
    "__MACOSX/交通出行/._1.txt",
    ".ipynb_checkpoints/1.txt",
    "~$x.xlsx",
    "README.md",
    "交通出行/new.txt._COPYING_",
]


class LegacyName(zipfile.ZipInfo):
    """As Chinese Windows writes a name: in GBK, without the flag for UTF-8."""

    def _encodeFilenameFlags(self):
        return self.filename.encode("gbk"), self.flag_bits


def tarred(files):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return out.getvalue()


def parquet(rows):
    out = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows), out)
    return out.getvalue()


def old_workbook(rows):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for row, cells in enumerate(rows):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    return saved(book)


def of_class(name):
    return [text for text, label in ROWS if label == name]


def lines(template):
    return "".join(
        template.format(text=text, label=label, number=CLASSES.index(label)) + "\n"
        for text, label in ROWS
    )


def changed(template):
    return [(template.format(text[:5], text[5:]), label) for text, label in ROWS]


PAGE = "<html><head><style>p {{}}</style><script>a = 1</script></head><body>\n<p>{}\n<b>{}</b></p>"
HOTLINE = ("留言编号", "留言用户", "留言主题", "留言时间", "留言详情", "一级分类")
SHEET = [("text", "label"), *ROWS]
FORMS = {
    "class folders": class_folders(),
    "class folders in GBK": class_folders(encoding="gbk"),
    "halves": class_folders(ROWS[:20], "train/") | class_folders(ROWS[20:], "test/"),
    "dated folders": class_folders(prefix="2026/03/02/"),
    "no suffix": class_folders(suffix=""),
    "litter": class_folders() | dict.fromkeys(LITTER, b"\0\1litter"),
    "pages": class_folders(changed(PAGE), suffix=".html"),
    "a file for each class": {f"{name}.txt": "\n".join(of_class(name)) for name in CLASSES},
    "tsv": {"a.tsv": delimited(separator="\t")},
    "json lines": {"a.jsonl": json_lines(objects())},
    "json lines as .json": {"a.json": json_lines(objects())},
    "json lines in GBK": {"a.jsonl": json_lines(objects()).encode("gbk")},
    "json lines with a BOM": {"a.jsonl": json_lines(objects()).encode("utf-8-sig")},
    "json list": {"a.json": json.dumps(objects(), indent=2)},
    "json list in an object": {"a.json": json.dumps({"total": 30, "data": objects()})},
    "json by column": {
        "a.json": json.dumps(
            {name: {n: row[name] for n, row in enumerate(objects())} for name in ("text", "label")}
        )
    },
    "nested json": {"a.jsonl": json_lines({"data": {"text": t}, "label": [c]} for t, c in ROWS)},
    "parquet": {"a.parquet": parquet(objects())},
    "partitioned parquet": {
        f"label={name}/part-0.parquet": parquet([{"text": text} for text in of_class(name)])
        for name in CLASSES
    },
    "xlsx": {"a.xlsx": workbook(data=SHEET)},
    "xlsx with a title": {"a.xlsx": workbook(data=[["三月工单"], [], *SHEET])},
    "xlsx with notes": {"a.xlsx": workbook(notes=[["请勿外传"]], data=SHEET)},
    "xlsx in two sheets": {"a.xlsx": workbook(one=SHEET[:9], two=SHEET[:1] + SHEET[9:])},
    "xlsx off the corner": {"a.xlsx": workbook(data=[[], *([None, *row] for row in SHEET)])},
    "xls": {"a.xls": old_workbook(SHEET)},
    "text named xls": {"a.xls": delimited(separator="\t").encode("gbk")},
    "gzip": {"a.csv.gz": gzip.compress(CSV.encode())},
    "bzip2": {"a.jsonl.bz2": bz2.compress(json_lines(objects()).encode())},
    "zip": {"a.zip": zipped(class_folders(prefix="corpus/") | dict.fromkeys(LITTER, b"\0"))},
    "zip of a workbook": {"a.zip": zipped({"export/a.xlsx": workbook(data=SHEET)})},
    "zip from Windows": {"a.zip": zipped(class_folders(encoding="gbk"), LegacyName)},
    "tar": {"a.tar.gz": tarred(class_folders(prefix="./corpus/"))},
    "zip in a tar": {"a.tgz": tarred({"b.zip": zipped({"c.csv": CSV})})},
    "label, tab, text": {"a.txt": lines("{label}\t{text}")},
    "text, tab, label": {"a.txt": lines("{text}\t{label}")},
    "numbered classes": {"train.txt": lines("{text}\t{number}"), "class.txt": "\n".join(CLASSES)},
    "fastText": {"a.txt": lines("__label__{label} {text}")},
    "fastText, label last": {"news.train": lines("{text}\t__label__{label}")},
    "no header": {"a.csv": delimited(SWAPPED, header=None)},
    "unknown header": {"a.csv": delimited(header=("市民反映", "承办"))},
    **{
        f"header {header}": {"a.csv": delimited(header=header)}
        for header in [
            ("Text", " label "),
            ("review", "Label"),
            ("sentence", "category"),
            ("content", "class"),
            ("内容", "类别"),
            ("正文", "标签"),
        ]
    },
    "hotline": {
        "a.xlsx": workbook(
            data=[HOTLINE]
            + [(n, f"A{n}", None, "2026/3/2 14:05:09", t, c) for n, (t, c) in enumerate(ROWS)]
        )
    },
    "cat, label, review": {
        "a.csv": delimited([("热线", *row) for row in SWAPPED], ("cat", "label", "review"))
    },
    **{name: {"a.csv": CSV.encode(name)} for name in ("utf-8-sig", "gbk", "gb18030", "utf-16")},
    "BOM before a label": {"a.tsv": lines("{label}\t{text}").encode("utf-8-sig")},
    "CRLF": {"a.csv": delimited(lineterminator="\r\n")},
    "CR": {"a.csv": delimited(lineterminator="\r")},
    "semicolons": {"a.csv": delimited(separator=";")},
    "declared separator": {"a.csv": "sep=;\n" + delimited(separator=";")},
    "all quoted": {"a.csv": delimited(quoting=csv.QUOTE_ALL)},
    "spaces after commas": {"a.csv": lines('{label}, "{text}"')},
    "title row": {"a.csv": "三月工单,\n导出人：王\n\n" + CSV},
    "empty rows and columns": {"a.csv": CSV.replace("\n", ",\n\n") + ",,\n,,\n"},
    "spaces around labels": {
        "a.csv": delimited(
            (text, label + " \u3000"[: n % 3]) for n, (text, label) in enumerate(ROWS)
        )
    },
    "NULs": {"a.csv": delimited(changed("{}\0{}"))},
    "entities": {"a.csv": delimited(changed("&nbsp{}{}&nbsp;"))},
    "markup in cells": {"a.csv": delimited(changed("<p>{}<b>{}</b></p>"))},
}
# These have more rows than their twin, but the same texts to learn from.
PADDED_FORMS = {
    "repeated texts": {"a.csv": CSV + delimited(ROWS[:9], header=None)},
    "empty texts": {"a.csv": CSV + ",教育入学\n"},
    "an empty file": class_folders() | {"教育入学/empty.txt": ""},
    "a row with no label": {"a.csv": CSV + "请问周末可以办理吗,\n"},
    "a text under two labels": {"a.csv": CSV + "校车太挤,教育入学\n校车太挤,交通出行\n"},
    "totals": {"a.csv": CSV + "合计,30\n"},
    "two exports end to end": {"a.csv": delimited(ROWS[:9]) + "\ufeff" + delimited(ROWS[9:])},
}


@pytest.mark.parametrize("form", FORMS)
def test_the_same_documents(form, tmp_path):
    source = save(tmp_path, FORMS[form])
    assert sorted(records(source, "text", "label", strict=True)) == sorted(ROWS)


def answers(source, **settings):
    questions = [text[2:16] for text in TEXTS] + ["请问周末可以办理吗", "校车太挤"]
    return textknn.train(source, **settings).predict(questions)


@pytest.fixture(scope="module")
def clean_answers(tmp_path_factory):
    return answers(save(tmp_path_factory.mktemp("clean"), {"a.csv": CSV}))


@pytest.mark.parametrize("form", FORMS | PADDED_FORMS)
def test_the_same_model(form, tmp_path, clean_answers):
    assert answers(save(tmp_path, (FORMS | PADDED_FORMS)[form])) == clean_answers


def test_dropped_lines_give_the_model_of_texts_without_them(tmp_path, clean_answers):
    headed = [(f"【分 类 名】{label}\r\n{text}", label) for text, label in ROWS]
    source = save(tmp_path, class_folders(headed, encoding="gbk"))
    assert answers(source, drop_lines=["^【分 类 名】"]) == clean_answers


def test_big5_gives_the_model_of_its_twin_in_utf8(tmp_path):
    traditional = opencc.OpenCC("s2tw").convert(CSV)
    big5 = save(tmp_path, {"a.csv": traditional.encode("big5")})
    twin = save(tmp_path, {"b.csv": traditional})
    assert records(big5, "text", "label") == records(twin, "text", "label")
    assert answers(big5) == answers(twin)


@pytest.mark.parametrize(
    "source",
    [
        ROWS,
        iter(ROWS),
        objects(),
        pa.Table.from_pylist(objects()),
        {"内容": TEXTS, "类别": [label for _, label in ROWS]},
        pa.table({"text": pa.array(TEXTS, pa.large_string())}).append_column(
            "label", pa.array([label for _, label in ROWS]).dictionary_encode()
        ),
    ],
)
def test_python_objects(source):
    assert records(source, "text", "label", labelled=True) == ROWS


def test_a_pandas_frame_with_gaps_and_mixed_types():
    frame = pandas.DataFrame({"text": ["路灯坏了", 12345, None], "label": [1, None, 2]})
    assert records(frame, "text", "label") == [("路灯坏了", "1"), ("12345", None), (None, "2")]
    assert records(frame["text"], "text") == ["路灯坏了", "12345", None]
