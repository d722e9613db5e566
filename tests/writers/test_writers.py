import csv
import datetime
import errno
import io
import json
import math
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.utils.escape import unescape
from tests.readers.samples import save

from textknn.errors import InputError
from textknn.readers.reading import Reading
from textknn.readers.tables import read_table
from textknn.writers import workbook, write_predictions, write_table

SUFFIXES = [".jsonl", ".json", ".csv", ".tsv", ".xlsx", ".parquet"]
FORMULAS = [
    "=1+1",
    "+1+1",
    "-2+3",
    "@SUM(A1)",
    " =1",
    "＝1+1",
    "＠SUM(A1)",
    "\u3000＋1",
    "{=1+1}",
    "<script>",
    "<r>a</r>",
]


def rows_in(path):
    """Read back with a library other than the one that wrote it."""
    if path.suffix == ".parquet":
        return pq.read_table(path).to_pylist()
    if path.suffix == ".xlsx":
        sheets = [list(sheet.values) for sheet in openpyxl.load_workbook(path)]
        return [dict(zip(rows[0], row, strict=True)) for rows in sheets for row in rows[1:]]
    with path.open(encoding="utf-8-sig", newline="") as file:
        if path.suffix.startswith(".json"):
            return json.load(file) if path.suffix == ".json" else list(map(json.loads, file))
        rows = csv.DictReader(file, delimiter="," if path.suffix == ".csv" else "\t")
        return [{name: cell or None for name, cell in row.items()} for row in rows]


def classify(source, out):
    def answers(rows):
        return pa.table({"label": ["城建"] * rows, "confidence": [0.5] * rows})

    batches = Reading(source, keep_columns=True)
    return write_predictions(out, ((batch, answers(batch.num_rows)) for batch in batches))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_each_input_row_has_an_output_row_with_its_own_columns_in_order(tmp_path, suffix):
    content = (
        "区域,id,text,label,电话\n东,007,路灯&amp;坏了,旧,010\n西,8,,旧,\n北,9,路灯&amp;坏了,,\n"
    )
    out = tmp_path / f"out{suffix}"
    assert classify(save(tmp_path, {"a.csv": content}), out) == 3
    rows = rows_in(out)
    assert " ".join(rows[0]) == "id label confidence reason 区域 text input_label 电话"
    assert [(row["id"], row["label"], row["reason"]) for row in rows] == [
        ("007", "城建", None),
        ("8", None, "empty text"),
        ("9", "城建", None),
    ]
    assert [float(rows[0]["confidence"]), rows[1]["confidence"]] == [0.5, None]
    assert list(rows[0].values())[4:] == ["东", "路灯&amp;坏了", "旧", "010"]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_columns_of_any_arrow_type_go_through(tmp_path, suffix):
    source = {
        "text": pa.array(["路灯"], pa.string_view()),
        "at": pa.array([1], pa.timestamp("ns", "Asia/Shanghai")),
        "took": pa.array([1], pa.duration("ns")),
        "raw": [b"\xff"],
        "ratio": [float("inf")],
        "kind": pa.array(["甲"]).dictionary_encode(),
        "extra": [{"a": [1]}],
    }
    classify(pa.table(source), tmp_path / f"a{suffix}")
    found = read_table(tmp_path / f"a{suffix}").to_pylist()[0]
    assert list(found)[4:] == list(source)
    assert (found["text"], found["kind"], found["extra"]) == ("路灯", "甲", '{"a": [1]}')


def test_classifying_an_output_again_loses_no_column(tmp_path):
    classify([{"text": "路灯", "label": "甲", "input_label": "乙"}], tmp_path / "a.jsonl")
    (row,) = rows_in(tmp_path / "a.jsonl")
    assert (row["label"], row["input_input_label"], row["input_label"]) == ("城建", "甲", "乙")


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_columns_that_appear_or_change_type_later_are_kept(tmp_path, suffix):
    batches = [pa.table({"a": [1], "b": [None]}), pa.table({"a": ["x"], "b": ["y"], "c": [{}]})]
    write_table(tmp_path / f"a{suffix}", batches)
    assert rows_in(tmp_path / f"a{suffix}") == [
        {"a": "1", "b": None, "c": None},
        {"a": "x", "b": "y", "c": "{}"},
    ]


def test_a_csv_opens_in_excel_as_chinese_and_runs_nothing(tmp_path):
    write_table(tmp_path / "a.csv", [pa.table({"=text": [*FORMULAS, "-1"]})])
    assert (tmp_path / "a.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    cells = [row["'=text"] for row in rows_in(tmp_path / "a.csv")]
    assert cells == [*(f"'{text}" for text in FORMULAS[:8]), *FORMULAS[8:], "-1"]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_formulas_come_back_as_the_text_they_were(tmp_path, suffix):
    table = pa.table({"text": FORMULAS, "label": FORMULAS[::-1]})
    write_table(tmp_path / f"a{suffix}", [table])
    assert read_table(tmp_path / f"a{suffix}") == table


def test_workbook_cells_keep_their_types_and_none_is_a_formula(tmp_path):
    row = {"a": "=1+1", "b": 1.5, "c": 10**17 + 1, "d": datetime.datetime(2026, 3, 2, 9), "e": True}
    write_table(tmp_path / "a.xlsx", [pa.Table.from_pylist([row])])
    assert rows_in(tmp_path / "a.xlsx") == [row | {"c": "100000000000000001"}]
    assert openpyxl.load_workbook(tmp_path / "a.xlsx").active["A2"].data_type == "s"


def test_what_excel_has_no_number_or_date_for_is_text(tmp_path):
    days = [datetime.date(2026, 3, 2), datetime.date(1900, 2, 1), None]
    noon = datetime.datetime(2026, 3, 2, 12, tzinfo=datetime.UTC)
    columns = {"n": [math.inf, math.nan, -0.25], "day": days, "zoned": [noon, None, None]}
    write_table(tmp_path / "a.xlsx", [pa.table(columns)])
    assert rows_in(tmp_path / "a.xlsx") == [
        {"n": "inf", "day": datetime.datetime(2026, 3, 2), "zoned": "2026-03-02 12:00:00+00:00"},
        {"n": None, "day": "1900-02-01", "zoned": None},
        {"n": -0.25, "day": None, "zoned": None},
    ]


def test_a_workbook_of_many_columns_or_no_rows_has_a_bold_header_that_stays(tmp_path):
    table = pa.table({f"列{number}": [number] for number in range(703)})
    write_table(tmp_path / "wide.xlsx", [table[:0], table])
    assert rows_in(tmp_path / "wide.xlsx") == table.to_pylist()
    write_table(tmp_path / "empty.xlsx", [table[:0]])
    sheet = openpyxl.load_workbook(tmp_path / "empty.xlsx").active
    assert (sheet.dimensions, sheet.freeze_panes, sheet["AAA1"].font.b) == ("A1:AAA1", "A2", True)


XML_PIECES = [*"&<>\"' \t\r\n\0\x1f\uffff路😀_", "&amp;", "]]>", "_x0041_", "_x005F", "</t>"]


@given(st.lists(st.lists(st.sampled_from(XML_PIECES), min_size=1).map("".join), min_size=1))
def test_any_text_comes_back_from_a_workbook(texts):
    """openpyxl has a strict XML parser, and leaves Excel's codes for characters to its caller."""
    file = io.BytesIO()
    workbook.write_workbook(file, [pa.table({"text": texts})])
    _header, *rows = openpyxl.load_workbook(file).active.values
    assert [unescape(text) for (text,) in rows] == texts


def test_what_excel_cannot_hold_goes_on_in_more_cells_and_sheets(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "SHEET_ROWS", 3)
    texts = ["长" * 70_000, "😀" * 20_000, "短", "也短", "最后"]
    write_table(tmp_path / "a.xlsx", [pa.table({"text": texts, "n": range(5)})])
    rows = rows_in(tmp_path / "a.xlsx")
    assert list(rows[0]) == ["text", "text (2)", "text (3)", "n"]
    pieces = [[cell or "" for cell in list(row.values())[:3]] for row in rows]
    assert ["".join(parts) for parts in pieces] == texts
    assert max(len(part.encode("utf-16-le")) for parts in pieces for part in parts) <= 2 * 32_767
    assert [row["n"] for row in rows] == list(range(5))


def test_explanations_read_well_in_a_cell(tmp_path):
    row = {
        "classes": [{"label": "体育", "confidence": 0.912}, {"label": "财经", "confidence": 0.06}],
        "neighbours": [
            {"id": "17", "label": "体育", "similarity": 0.43, "words": ["进球", "联赛"]}
        ],
    }
    write_table(tmp_path / "a.csv", [pa.Table.from_pylist([row])])
    assert rows_in(tmp_path / "a.csv") == [
        {"classes": "体育 0.91; 财经 0.06", "neighbours": "17 (体育 0.43: 进球 联赛)"}
    ]


ROW = st.fixed_dictionaries(
    {
        'te"xt': st.none() | st.text() | st.text('"\\\n\t\0\x1f路'),
        "count": st.none() | st.integers(-(2**63), 2**63 - 1),
        "share": st.none() | st.floats(allow_nan=False, allow_infinity=False),
        "words": st.none() | st.lists(st.text(), max_size=2),
    }
)


@given(st.lists(ROW, min_size=1, max_size=5), st.sampled_from([".jsonl", ".json"]))
def test_json_is_read_back_by_the_standard_library(tmp_path_factory, rows, suffix):
    path, table = tmp_path_factory.mktemp("json") / f"a{suffix}", pa.Table.from_pylist(rows)
    write_table(path, [table.slice(0, 1), table.slice(1)])
    assert rows_in(path) == rows


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_failed_run_leaves_the_old_output(tmp_path, suffix):
    def failing():
        yield pa.table({"a": [1]})
        raise InputError("bad row")

    path = save(tmp_path, {f"a{suffix}": "old"})
    with pytest.raises(InputError):
        write_table(path, failing())
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_workbook_on_a_full_disk_gives_the_error_of_the_system():
    with Path("/dev/full").open("wb", buffering=0) as full, pytest.raises(OSError) as raised:
        workbook.write_workbook(full, [pa.table({"text": ["路灯"]})])
    assert raised.value.errno == errno.ENOSPC


def test_an_unknown_extension_lists_the_known_ones(tmp_path):
    with pytest.raises(InputError, match=r"\.csv.*\.xlsx"):
        write_table(tmp_path / "a.doc", [])
