"""Classes in levels, from columns and from nested folders."""

import pytest
from click.testing import CliRunner
from tests.readers.samples import TEXTS, delimited, learnt, records, save

from textknn.cli import textknn
from textknn.errors import InputError
from textknn.labels import SINGLE, LabelKind
from textknn.readers.recipe import Recipe

LEVELS = LabelKind(levels=True)
LEVEL_HEADER = ("内容", "一级", "二级", "三级")
LEVEL_COLUMNS = LEVEL_HEADER[1:]


def test_columns_give_a_path_of_any_depth_and_a_gap_is_the_rows_problem(tmp_path):
    rows = [
        ("水管爆了", "供水", "漏水", "其他"),
        ("水很黄", "供水", "其他", ""),
        ("太吵了", "噪音", "NULL", ""),
        ("还没分", "", "", ""),
        ("老人补贴", "年龄 > 60", "> 80", ">90"),
        ("缺一级", "供水", "", "其他"),
    ]
    source = save(tmp_path, {"a.csv": delimited(rows, LEVEL_HEADER)})
    assert records(source, "label", "problem", label_column=LEVEL_COLUMNS) == [
        ("供水 > 漏水 > 其他", None),
        ("供水 > 其他", None),
        ("噪音", None),
        (None, None),
        ("年龄 ＞ 60 > ＞ 80 > >90", None),
        (None, "a level of its label is blank, but a lower one is filled"),
    ]
    assert learnt(source, label_column=LEVEL_COLUMNS)[1] == LEVELS
    flags = [word for name in LEVEL_COLUMNS for word in ("--label-column", name)]
    printed = CliRunner().invoke(textknn, ["inspect", str(source), *flags]).output
    assert "label = 一级 > 二级 > 三级" in printed
    assert "Labels: one label to a text, in levels" in printed
    with pytest.raises(InputError, match="names '四级', but there is no such column"):
        learnt(source, label_column=["一级", "四级"])


def test_one_column_gives_no_levels_whatever_its_names():
    assert learnt([("路灯", "年龄 > 60")]) == ({"路灯": {"年龄 > 60"}}, SINGLE)


def test_several_labels_in_levels_pair_up():
    cells = [("供水", "漏水|水压"), ("供水|噪音", "漏水|施工"), ("供水|噪音", "漏水")]
    rows = [{"text": t, "a": a, "b": b} for t, (a, b) in zip(TEXTS, cells, strict=False)]
    classes, kind = learnt(rows, label_column=["a", "b"], label_separator="|")
    assert list(classes.values()) == [
        {"供水 > 漏水", "供水 > 水压"},
        {"供水 > 漏水", "噪音 > 施工"},
    ]
    assert kind == LabelKind(several=True, levels=True)


def test_nested_folders_are_levels_only_when_asked(tmp_path):
    names = ["train/供水/其他/1.txt", "train/供水/2.txt", "train/噪音/其他/3.txt", "未分类/4.txt"]
    source = save(tmp_path / "texts", dict(zip(names, TEXTS, strict=False)))
    assert sorted(filter(None, records(source, "label"))) == ["供水", "其他", "其他"]
    classes, kind = learnt(source, label_column="folders")
    paths = [{"供水 > 其他"}, {"供水"}, {"噪音 > 其他"}, None]
    assert ([classes[text] for text in TEXTS[:4]], kind) == (paths, LEVELS)
    as_a_model = learnt(source, lenient=True, recipe=Recipe(labels=LEVELS))
    assert as_a_model == (classes, LEVELS)
    tables = save(
        tmp_path / "tables", {"供水/水质/发黄.csv": "内容\n水黄\n", "噪音/其他.csv": "内容\n吵\n"}
    )
    classes, _ = learnt(tables, label_column=["folders", "file"])
    assert classes == {"水黄": {"供水 > 水质 > 发黄"}, "吵": {"噪音 > 其他"}}
