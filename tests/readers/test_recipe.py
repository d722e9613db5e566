"""A source's form is settled once, and later files are read by it or refused."""

import errno
import io
import json
import re
from typing import NamedTuple

import pyarrow as pa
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
    workbook,
    zipped,
)

from textknn import filesystem
from textknn.errors import InputError
from textknn.readers.columns import Columns
from textknn.readers.reading import released_recipe
from textknn.readers.recipe import Recipe, TableForm, TextForm
from textknn.readers.tables import read_table
from textknn.settings.reading import ReadSettings
from textknn.writers import write_predictions, write_table

HEADER = ("编号", "留言主题", "留言详情", "一级分类")
EXPORT = {"nov.csv": delimited([(n, "反映", *row) for n, row in enumerate(ROWS)], HEADER)}
CLASS_FILES = {"pos.txt": "好吃\n很快\n", "neg.txt": "太慢\n"}
NOTE = "本月导出晚了一天\n请注意\n小王\n"
TICKET = ("90", "路灯\n坏了三天", "城建")


class Result(NamedTuple):
    rows: list
    refused: dict
    recipe: Recipe


def ingest(folder, files, recipe=None, **options):
    """Save the files and read only them, as ingest does. Rows are (id, text, label)."""
    save(folder, files)
    stored = recipe and Recipe.from_json(json.loads(json.dumps(recipe.to_json())))
    batches = reading(folder, only=list(files), by_file=True, recipe=stored, **options)
    rows = [row for batch in batches for row in batch.to_pylist()]
    kept = [row for row in rows if row["source_file"] not in batches.refused]
    return Result([(r["id"], r["text"], r["label"]) for r in kept], batches.refused, batches.recipe)


def later(folder, first, files, **options):
    return ingest(folder, files, ingest(folder, first, **options).recipe, **options)


def own_outputs(result):
    return {name for name, reason in result.refused.items() if "textknn wrote it" in reason}


def test_a_recipe_is_printed_for_people(tmp_path):
    assert str(ingest(tmp_path, EXPORT | CLASS_FILES).recipe).splitlines() == [
        "Text files: a text on each line, labelled by the file's name",
        "Tables with a header, separated by ',': "
        "text = 留言主题 + 留言详情, label = 一级分类, id = 编号, date = (none)",
        "Labels: one label to a text",
    ]


def test_the_stored_form_of_a_recipe_never_changes():
    stored = {
        "format": 1,
        "text_files": [{"place": "text files", "kind": "class files", "classes": ["neg", "pos"]}],
        "tables": [
            {
                "names": ["a", "b"],
                "columns": {
                    "text": ["a"],
                    "label": "b",
                    "id": None,
                    "date": None,
                    "lower_levels": [],
                    "indicators": [],
                },
                "separator": ",",
            }
        ],
        "legacy": True,
        "labels": {"several": False, "levels": False},
        "label_separators": [],
    }
    texts = TextForm("text files", "class files", ("neg", "pos"))
    recipe = Recipe((texts,), (TableForm(("a", "b"), Columns(("a",), "b"), ","),), legacy=True)
    assert (Recipe.from_json(stored), recipe.to_json()) == (recipe, stored)
    with pytest.raises(InputError, match="newer textknn"):
        Recipe.from_json(stored | {"format": 2})


CELLS = ("90", "路灯", "坏了三天", "城建")
FITTING = {
    "another order": {"a.csv": delimited([CELLS[::-1]], HEADER[::-1])},
    "synonyms": {"a.csv": delimited([CELLS], ("工单号", "标题", "内容", "类别"))},
    "another separator": {"a.csv": delimited([CELLS], HEADER, ";")},
    "more columns": {"a.csv": delimited([(*CELLS, "已办")], (*HEADER, "label"))},
    "a workbook": {"a.xlsx": workbook(data=[HEADER, CELLS])},
    "JSON Lines": {"a.jsonl": json_lines([dict(zip(HEADER, CELLS, strict=True))])},
    "a text file": {"a.txt": delimited([CELLS], HEADER)},
    "an archive": {"a.zip": zipped({"a.csv": delimited([CELLS], HEADER)})},
}


@pytest.mark.parametrize("form", FITTING)
def test_the_same_table_saved_otherwise_fits(tmp_path, form):
    first = ingest(tmp_path, EXPORT)
    assert ingest(tmp_path, FITTING[form], first.recipe) == ([TICKET], {}, first.recipe)


def test_an_unlabelled_export_fits_and_takes_no_other_column_for_its_label(tmp_path):
    first = {"a.csv": delimited([(*row, "电话") for row in ROWS], ("text", "label", "category"))}
    result = later(tmp_path, first, {"b.csv": "text,category\n路灯坏了,电话\n"})
    assert result.rows == [("b.csv:2", "路灯坏了", None)]


@pytest.mark.parametrize(("name", "label"), [("类别", "城建"), ("渠道", None), ("类型", None)])
def test_a_label_column_that_comes_later_is_used_if_plainly_named(tmp_path, name, label):
    result = later(tmp_path, {"a.csv": "内容\n井盖\n"}, {"b.csv": f"内容,{name}\n路灯,城建\n"})
    assert result.rows == [("b.csv:2", "路灯", label)]


MISFITS = {
    "other names": (EXPORT, "a.csv", delimited([CELLS], ("编号", "甲", "市民反映", "类别"))),
    "no body": (EXPORT, "a.csv", "编号,留言主题,一级分类\n1,路灯,城建\n"),
    "another level": (EXPORT, "a.csv", delimited([CELLS], (*HEADER[:3], "二级分类"))),
    "a note beside tables": (EXPORT, "memo.txt", NOTE),
    "a page beside tables": (EXPORT, "a.html", "<p>通知</p>"),
    "a note in an archive": (EXPORT, "a.zip", zipped({"a.csv": EXPORT["nov.csv"], "b.txt": NOTE})),
    "a note beside one column": ({"a.csv": "\n".join(TEXTS)}, "memo.txt", NOTE),
    "a numbered note beside classes": (CLASS_FILES, "notes2026.txt", NOTE),
    "a note beside classes": (CLASS_FILES, "notes.txt", NOTE),
    "a Chinese note beside classes": (CLASS_FILES, "交接.txt", NOTE),
    "a table beside documents": (class_folders(), "a.csv", delimited()),
    "unnamed columns swapped": (
        {"a.tsv": delimited(ROWS, None, "\t")},
        "b.tsv",
        delimited([row[::-1] for row in ROWS], None, "\t"),
    ),
}


@pytest.mark.parametrize("case", MISFITS)
def test_a_file_of_another_form_is_refused_and_changes_nothing(tmp_path, case):
    files, name, content = MISFITS[case]
    first = ingest(tmp_path, files)
    second = ingest(tmp_path, files | {name: content}, first.recipe)
    assert list(second.refused) == [name]
    assert (second.rows, second.recipe) == (first.rows, first.recipe)


def test_a_new_class_of_the_same_kind_fits(tmp_path):
    lines = later(tmp_path / "a", CLASS_FILES, {"neutral.txt": "还行\n一般\n"})
    assert lines.rows == [
        ("neutral.txt:1", "还行", "neutral"),
        ("neutral.txt:2", "一般", "neutral"),
    ]
    documents = later(tmp_path / "b", class_folders(), {"城建/路灯.txt": "路灯坏了。\n\n请修。"})
    assert [(id, label) for id, _, label in documents.rows] == [("城建/路灯.txt", "城建")]


def test_tables_named_as_classes_take_only_more_classes(tmp_path):
    first = {"供水.csv": "内容\n停水了\n", "交通.csv": "内容\n堵车了\n"}
    result = later(tmp_path, first, {"噪音.csv": "内容\n太吵了\n", "new01.csv": "内容\n路灯\n"})
    assert result.rows == [("噪音.csv:2", "太吵了", "噪音")]
    assert "its name is not that of a class" in result.refused["new01.csv"]


def test_one_row_with_no_header_is_read_as_the_rows_before_it(tmp_path):
    result = later(
        tmp_path, {"train.txt": delimited(ROWS, None, "\t")}, {"more.txt": "路灯坏了\t城建"}
    )
    assert result.rows == [("more.txt:1", "路灯坏了", "城建")]


UNREADABLE = {
    "a.xlsx": (workbook(data=ROWS)[:-200], "damaged"),
    "a.zip": (zipped({"a.csv": delimited(), "b.parquet": "PAR1"}), "b.parquet: .*damaged"),
    "dates.csv": ("text,date\n路灯,01/02/2026\n", "--date-order"),
    "ids.csv": (delimited((f"路灯{n}", n) for n in range(1001)), "1,000 different labels"),
    "two.csv": (delimited(zip(TEXTS, TEXTS, strict=True), ("内容", "正文")), "--text-column"),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_an_unreadable_file_stops_no_other_and_adds_no_form(tmp_path, name):
    content, cause = UNREADABLE[name]
    result = ingest(tmp_path / "a", EXPORT | {name: content})
    assert list(result.refused) == [name]
    assert re.search(cause, result.refused[name])
    alone = ingest(tmp_path / "b", EXPORT)
    assert (result.rows, result.recipe) == (alone.rows, alone.recipe)


@pytest.mark.parametrize("name", ["a.csv", "a.zip", "a.csv.gz", "a.parquet", "a.xlsx"])
def test_a_failing_disk_is_not_the_fault_of_a_file(tmp_path, monkeypatch, name):
    class Failing(io.BytesIO):
        def read(self, *_):
            raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr(filesystem, "open_file", lambda *_: Failing(bytes(100)))
    with pytest.raises(OSError, match="Input/output error"):
        ingest(tmp_path, {name: bytes(100)})


def test_a_pdf_or_an_empty_file_is_not_refused_and_settles_nothing(tmp_path):
    files = {"a.pdf": "%PDF", "b.txt": "", "c.csv": "", "d.xlsx": ""}
    for recipe in Recipe(), ingest(tmp_path, EXPORT).recipe:
        result = ingest(tmp_path, files, recipe)
        assert ("a.pdf", None, None) in result.rows
        assert ({text for _, text, _ in result.rows}, *result[1:]) == ({None}, {}, recipe)


def write_answers(source, out):
    def answers(rows):
        return pa.table({"label": ["城建"] * rows, "confidence": [0.5] * rows})

    write_predictions(out, ((b, answers(b.num_rows)) for b in reading(source, keep_columns=True)))
    return out.read_bytes()


@pytest.mark.parametrize("suffix", [".jsonl", ".json", ".csv", ".tsv", ".xlsx", ".parquet"])
@pytest.mark.parametrize("files", [EXPORT, class_folders()], ids=["table", "documents"])
def test_answers_are_known_as_our_own_output(tmp_path, suffix, files):
    content = write_answers(save(tmp_path / "in", files), tmp_path / f"out{suffix}")
    table = read_table(tmp_path / f"out{suffix}")
    resaved = workbook(data=[table.column_names, *(list(r.values()) for r in table.to_pylist())])
    result = later(tmp_path / "in", files, {f"a{suffix}": content, "b.xlsx": resaved})
    assert own_outputs(result) == {f"a{suffix}", "b.xlsx"}


def test_the_review_queue_is_known_as_our_own_output(tmp_path):
    from textknn.cli.sheets import SHEET

    row = {"id": "1", "text": "路灯", "label": "城建", "correct_label": "交通"}
    write_table(tmp_path / "queue.csv", [pa.Table.from_pylist([row], SHEET)])
    result = ingest(tmp_path, {"queue.csv": (tmp_path / "queue.csv").read_bytes()})
    assert (own_outputs(result), result.recipe) == ({"queue.csv"}, Recipe())


def test_learning_from_our_own_output_warns(tmp_path, caplog):
    write_answers(ROWS, tmp_path / "out.csv")
    records(tmp_path / "out.csv", "text", keep_columns=True)
    records(tmp_path / "out.csv", "text", labelled=True, label_column="input_label")
    assert "own output" not in caplog.text
    records(tmp_path / "out.csv", "text", labelled=True)
    assert "out.csv looks like textknn's own output" in caplog.text


def test_accepting_a_table_lets_later_ones_of_its_form_in(tmp_path):
    odd = {"a.csv": "反映@@归口\n路灯坏了@@城建\n"}
    own = ReadSettings(text_column="反映", label_column="归口", separator="@@")
    accepted = ingest(tmp_path, odd, ingest(tmp_path, EXPORT).recipe, accepted={"a.csv": own})
    assert accepted.rows == [("a.csv:2", "路灯坏了", "城建")]
    result = ingest(tmp_path, {"b.csv": "归口@@反映\n交通@@堵车\n"}, accepted.recipe)
    assert result.rows == [("b.csv:2", "堵车", "交通")]


def test_accepting_our_own_output_or_a_note_changes_no_form(tmp_path):
    recipe = ingest(tmp_path, EXPORT).recipe
    files = {"out.csv": write_answers(ROWS, tmp_path / "out.csv"), "memo.txt": NOTE}
    result = ingest(tmp_path, files, recipe, accepted=dict.fromkeys(files, ReadSettings()))
    assert (len(result.rows), result.refused, result.recipe) == (3 + len(ROWS), {}, recipe)


@pytest.mark.parametrize("header", ["id,label", "编号,一级分类", "工单号,类别"])
@pytest.mark.parametrize("settings", [{}, {"text_column": "留言详情", "id_column": "编号"}])
def test_late_labels_have_no_text_and_no_problem(tmp_path, header, settings):
    recipe = ingest(tmp_path, EXPORT, **settings).recipe
    save(tmp_path, {"late.csv": f"{header}\n7,城建\n,交通\n"})
    options = {"only": ["late.csv"], "by_file": True, "recipe": recipe, **settings}
    assert records(tmp_path, "id", "label", "text", "text_hash", "problem", **options) == [
        ("7", "城建", None, None, None),
        ("late.csv:3", "交通", None, None, "a label with no id"),
    ]


def test_a_corpus_of_the_first_release_keeps_its_columns_and_its_layout(tmp_path):
    save(tmp_path, EXPORT | CLASS_FILES | {"notes2026.txt": NOTE})
    for names in ["nov.csv", "pos.txt", "neg.txt"], ["gone.csv"], []:
        recipe = released_recipe(str(tmp_path), ReadSettings(), names)
        result = ingest(tmp_path, FITTING["another order"] | CLASS_FILES, recipe)
        assert result.rows[:2] == [("90", "坏了三天", "城建"), ("neg.txt:1", "太慢", "neg")]


def model_recipe(source, **settings):
    batches = reading(source, labelled=True, **settings)
    list(batches)
    return {"recipe": batches.recipe, "lenient": True}


def test_a_model_reads_the_columns_that_it_was_trained_on():
    row = {"地点": "望江路", "反映": "路灯坏了三天还没有人来修", "label": "城建"}
    model = model_recipe([row], text_column=["地点", "反映"])
    assert records([row], "text", **model) == ["望江路\n路灯坏了三天还没有人来修"]
    assert records([row], "text", text_column="地点", **model) == ["望江路"]
    assert (
        records(["井盖"], "text", **model)
        == records([{"内容": "井盖"}], "text", **model)
        == ["井盖"]
    )
    with pytest.raises(InputError, match=r"trained on 地点.*--text-column"):
        records([{"反映": "井盖"}], "text", **model)


def test_a_model_of_titles_and_texts_takes_plain_texts(tmp_path):
    model = model_recipe([{"title": "路灯", "text": "坏了", "label": "城建"}])
    assert records(["井盖"], "text", **model) == ["井盖"]
    assert records(save(tmp_path, {"a.txt": "井盖,丢了\n"}), "text", **model) == ["井盖,丢了"]
