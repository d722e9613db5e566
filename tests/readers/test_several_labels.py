"""Several labels to a text, in each form that people write them."""

import json
import random

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from tests.readers.samples import (
    TEXTS,
    delimited,
    json_lines,
    learnt,
    reading,
    records,
    save,
    workbook,
)

from textknn.cli import textknn
from textknn.errors import InputError
from textknn.labels import SINGLE, LabelKind, classes_of
from textknn.readers.formats import chunk
from textknn.readers.reading import released_recipe
from textknn.readers.recipe import Recipe
from textknn.settings.reading import ReadSettings

SEVERAL = LabelKind(several=True)
CLASSES = ["供水", "噪音", "交通", "灾害/意外"]
CHOICES = [[name] for name in CLASSES] + [["噪音", "供水"], ["交通", "噪音"], CLASSES[::-1]]
ROWS = [(text, CHOICES[number % len(CHOICES)]) for number, text in enumerate(TEXTS)]
SETS = {text: set(classes) for text, classes in ROWS}


def cells(write):
    return {"a.csv": delimited([(text, write(classes)) for text, classes in ROWS])}


def indicators(yes, no, prefix=""):
    rows = [(text, *(yes if name in own else no for name in CLASSES)) for text, own in ROWS]
    return [("text", *(prefix + name for name in CLASSES)), *rows]


def studio(*people):
    return [{"result": [{"value": {"choices": classes}}]} for classes in people]


def parquet():
    out = pa.BufferOutputStream()
    pq.write_table(pa.Table.from_pylist([{"text": t, "labels": c} for t, c in ROWS]), out)
    return out.getvalue().to_pybytes()


SEPARATORS = ["|", "#", ",", "，", "; ", "、", " ", "/", " | ", "||", "\n"]
FORMS = {
    **{f"joined by {mark!r}": cells(mark.join) for mark in SEPARATORS},
    "a comma after each": cells(lambda own: "".join(f"{name}," for name in own)),
    "hashtags": cells(lambda own: "".join(f"#{name}#" for name in own)),
    "two kinds of comma": cells(lambda own: ",，"[len(own) > 2].join(own)),
    "Python's list": cells(str),
    "Python's tuple": cells(lambda own: str(tuple(own))),
    "NumPy's array": cells(lambda own: str(np.array(own))),
    "JSON's list": cells(json.dumps),
    "Postgres's array": cells(lambda own: "{" + ",".join(own) + "}"),
    "Spark's array": cells(lambda own: "[" + ", ".join(own) + "]"),
    "choices": cells(lambda own: json.dumps({"choices": own}) if len(own) > 1 else own[0]),
    "fastText's labels in a cell": cells(lambda own: " ".join(f"__label__{c}" for c in own)),
    "fastText": {
        "a.txt": "".join(f"__label__{' __label__'.join(own)} {text}\n" for text, own in ROWS)
    },
    "JSON Lines": {"a.jsonl": json_lines({"text": t, "label": c} for t, c in ROWS)},
    "lists beside strings": {
        "a.jsonl": json_lines({"text": t, "tags": c if len(c) > 1 else c[0]} for t, c in ROWS)
    },
    "Parquet": {"a.parquet": parquet()},
    "doccano": {
        "a.jsonl": json_lines(
            {"text": t, "annotations": [{"label": name, "user": 1} for name in c]} for t, c in ROWS
        )
    },
    "Label Studio": {
        "a.json": json.dumps([{"data": {"text": t}, "annotations": studio(c, c)} for t, c in ROWS])
    },
    "Label Studio's short form": {
        "a.json": json.dumps([{"text": t, "topic": {"choices": c}} for t, c in ROWS])
    },
    "0/1 columns": {"a.csv": delimited(indicators(1, 0), None)},
    "1 or blank": {"a.xlsx": workbook(data=indicators(1, None))},
    "pandas' dummies": {"a.csv": delimited(indicators(True, False, "label_"), None)},
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_sets(tmp_path, form):
    assert learnt(save(tmp_path, FORMS[form])) == (SETS, SEVERAL)


@pytest.mark.parametrize("kind", [list, tuple, set, np.array])
def test_python_objects_give_the_same_sets(kind):
    rows = [(text, kind(classes)) for text, classes in ROWS]
    assert learnt(rows) == (SETS, SEVERAL)
    assert learnt(pd.DataFrame(rows, columns=["text", "label"])) == (SETS, SEVERAL)


def test_names_that_hold_the_separator_are_found_whole_among_joined_labels():
    names = ["甲", "乙", "丙", "甲/乙", "乙/丙", "灾害/意外", "财经/交易", "灾害/意外/财经/交易"]
    classes, _ = learnt(list(zip(TEXTS, names, strict=False)))
    assert classes[TEXTS[7]] == {"灾害/意外", "财经/交易"}


@pytest.mark.parametrize("kind", [int, float, bool])
@pytest.mark.parametrize("write", [np.array, str, lambda row: str(row.tolist())])
def test_rows_of_zeros_and_ones_name_their_classes_by_place(kind, write):
    matrix = np.array([[1, 0, 1], [0, 1, 0], [0, 0, 0]], kind)
    rows = zip(["路灯", "井盖", "噪声"], map(write, matrix), strict=True)
    assert learnt(rows) == ({"路灯": {"0", "2"}, "井盖": {"1"}, "噪声": None}, SEVERAL)


@pytest.mark.parametrize(
    "names",
    [
        ["灾害/意外", "财经/交易", "供水"],
        ["农、林、牧、渔业", "林", "制造业"],
        ["C", "C#", "C++"],
        ["card payment", "pending card payment", "payment failed", "card"],
        ["供水|漏水", "供水|其他", "噪音|施工", "噪音|其他", "其他|其他"],
        ["供水", "噪音", "其他", "供水|其他", "噪音|其他", "噪音|施工"],
        ["供水", "噪音", "其他", "供水/其他", "噪音/其他", "噪音/施工", "供水/漏水"],
        ["价格,收费", "供水", "噪音", "交通"],
        ["Arts, Crafts", "Toys", "[投诉]", "{其他}"],
    ],
)
def test_a_name_that_holds_a_separator_stays_one_class(names):
    rows = list(zip(TEXTS, names, strict=False))
    assert learnt(rows) == ({text: {name} for text, name in rows}, SINGLE)
    assert learnt([(text, [name]) for text, name in rows])[1] == SINGLE


@pytest.mark.parametrize(
    ("names", "separator"),
    [
        (["咨询", "建议", "咨询/建议"], "/"),
        (["甲|乙", "乙|丙", "甲|丙"], "|"),
        (["供水", "噪音", "交通", "物业#环境"], "#"),
        (["供水", "噪音", "交通", "供水,环境"], ","),
    ],
)
def test_doubt_is_named_and_the_flag_settles_it(names, separator):
    rows = list(zip(TEXTS, names, strict=False))
    with pytest.raises(InputError, match=f"could be one class.*--label-separator '\\{separator}'"):
        learnt(rows)
    assert learnt(rows, label_separator="none") == ({t: {name} for t, name in rows}, SINGLE)
    divided = {text: set(name.split(separator)) for text, name in rows}
    assert learnt(rows, label_separator=separator) == (divided, SEVERAL)


def test_among_many_rows_a_cell_whose_parts_never_come_alone_is_one_class():
    names = ["供水", "噪音", "交通", "物业#环境"]
    rows = [(f"第{number}条", name) for number, name in enumerate(names * 50)]
    assert learnt(rows) == ({text: {name} for text, name in rows}, SINGLE)


@pytest.mark.parametrize("seed", range(5))
def test_neither_the_order_of_rows_nor_their_chunks_change_the_sets(tmp_path, monkeypatch, seed):
    chance = random.Random(seed)
    rows = sorted(ROWS, key=lambda row: len(row[1]), reverse=seed == 1)
    if seed > 1:
        chance.shuffle(rows)
    monkeypatch.setattr(chunk, "CHUNK_ROWS", chance.randint(1, 5))
    joined = [(text, "#".join(chance.sample(own, len(own)))) for text, own in rows]
    source = save(tmp_path, {"a.csv": delimited(joined[:20]), "b.csv": delimited(joined[20:])})
    assert learnt(source) == (SETS, SEVERAL)
    assert records(source, "text", labelled=True) == [text for text, _ in rows]


@pytest.mark.parametrize("same_id", [True, False])
def test_a_row_for_each_label_is_a_set(same_id, caplog):
    rows = [
        {"id": f"{number}" if same_id else f"{number} {name}", "text": text, "label": name}
        for number, (text, own) in enumerate(ROWS)
        for name in own
    ]
    assert learnt(rows, label_separator="|") == (SETS, SEVERAL)
    assert learnt([*rows, {"id": "x", "text": "路灯", "label": ["供水", "噪音"]}])[1] == SEVERAL
    assert "--label-separator" not in caplog.text
    assert learnt(rows)[1] == SINGLE
    assert "say so with --label-separator" in caplog.text


def test_a_later_file_replaces_a_records_set(tmp_path):
    files = {
        "a.csv": "id,text,label\n1,路灯,甲\n1,路灯,乙\n2,井盖,甲\n3,噪声,甲\n",
        "b.csv": "id,text,label\n1,路灯,丙\n",
        "c.csv": "id,label\n2,乙\n2,丙\n",
    }
    classes, _ = learnt(save(tmp_path, files), label_separator="|")
    assert classes == {"路灯": {"丙"}, "井盖": {"乙", "丙"}, "噪声": {"甲"}}


def test_annotators_who_disagree_make_no_set():
    rows = [{"text": text, "annotations": studio(["甲"])} for text in TEXTS[:3]]
    rows.append({"text": "路灯", "annotations": studio(["甲"], ["乙"])})
    rows.append({"text": "井盖", "annotations": [{"label": n, "user": n} for n in (1, 2)]})
    assert records(rows, "problem")[3:] == ["its annotators chose different labels"] * 2
    assert learnt(rows)[1] == SINGLE


@pytest.mark.parametrize("spans", [[[0, 2]], [[0, 2, "地点"], [3, 4, "事件"]]])
def test_spans_are_not_classes(spans):
    with pytest.raises(InputError, match="JSON object"):
        learnt([(text, spans) for text in TEXTS], label_column="label")


@pytest.mark.parametrize("named", [(), CLASSES])
def test_a_stray_cell_among_zeros_and_ones_costs_only_its_row(tmp_path, named):
    source = save(tmp_path, {"a.csv": delimited([*indicators(1, 0), ("路灯", "?", 0, 1, 0)], None)})
    assert learnt(source, label_column=named) == (SETS, SEVERAL)
    assert "neither 0 nor 1" in records(source, "problem", labelled=True)[-1]


def test_flags_are_not_classes():
    rows = [{"text": t, "是否紧急": n % 2, "是否回访": n % 3 % 2} for n, t in enumerate(TEXTS)]
    assert set(records(rows, "label", strict=True)) == {None}
    rows = [{"text": t, "紧急": n % 5 == 0, "回访": n % 3 == 0} for n, t in enumerate(TEXTS)]
    assert set(records(rows, "label", strict=True)) == {None}
    rows = [{"text": t, "topic": "甲", "a": 1, "b": 1, "c": n % 2} for n, t in enumerate(TEXTS)]
    with pytest.raises(InputError, match="the label could be topic or a"):
        records(rows, "label", labelled=True)
    rows = [{"text": t, "label": n % 2, "urgent": 1, "done": 0} for n, t in enumerate(TEXTS)]
    assert set(records(rows, "label", labelled=True)) == {"0", "1"}
    assert set(records(rows, "label", label_column=["urgent", "done"])) == {"urgent"}


@pytest.mark.parametrize(
    "others",
    [
        lambda n: {"active": n > 0, "deleted": n == 0},
        lambda n: {"已回访": n % 2, "已办结": 1 - n % 2},
        lambda n: {"category": None, "urgent": n % 2, "visited": 1 - n % 2, "closed": n % 3 % 2},
    ],
    ids=["one is nearly always on", "named as a state", "the label column is still empty"],
)
def test_an_unlabelled_exports_flags_do_not_label_it(others):
    rows = [{"text": text, **others(number)} for number, text in enumerate(TEXTS)]
    assert set(records(rows, "label", strict=True)) == {None}


def test_the_limit_counts_classes_and_not_their_combinations():
    pairs = [f"{first}|{second}" for first in range(50) for second in range(first)]
    rows = [(f"第{number}条", label) for number, label in enumerate([*pairs, *map(str, range(50))])]
    assert len(set().union(*learnt(rows)[0].values())) == 50
    with pytest.raises(InputError, match="more than 1,000"):
        learnt([(f"第{number}条", ["甲", str(number)]) for number in range(1001)])


def test_a_model_reads_labels_as_its_own_kind():
    rows = [("路灯", "甲@乙"), ("井盖", "丙"), ("噪声", "['甲', '丙']")]
    sets = Recipe(labels=SEVERAL, label_separators=("@",))
    found = records(rows, "label", labelled=True, lenient=True, recipe=sets)
    assert [classes_of(label) for label in found] == [["乙", "甲"], ["丙"], ["丙", "甲"]]
    assert records(rows, "problem", labelled=True, lenient=True) == [None, None, "several labels"]


def test_a_corpus_of_the_first_release_keeps_its_combinations_as_classes(tmp_path):
    rows = [("路灯", "甲"), ("井盖", "甲#乙"), ("噪声", "['甲', '乙']"), ("堵车", "乙#甲")]
    source = save(tmp_path, {"a.csv": delimited(rows)})
    recipe = released_recipe(str(source), ReadSettings(), ["a.csv"])
    classes = ["甲", "乙", "甲#乙", "['甲', '乙']"]
    read = reading(source, by_file=True, recipe=recipe, classes=classes)
    assert [label for batch in read for label in batch["label"].to_pylist()] == [
        *dict(rows).values()
    ]
    assert read.recipe.labels == SINGLE


def test_inspect_says_the_kind_and_counts_each_class(tmp_path):
    source = str(save(tmp_path, cells("#".join)))
    printed = CliRunner().invoke(textknn, ["inspect", source]).output
    assert "Labels: several labels to a text, divided by '#'" in printed
    result = json.loads(CliRunner().invoke(textknn, ["inspect", source, "--json"]).stdout)
    assert result["labels"] == {"several": True, "levels": False}
    assert result["classes"] == {name: sum(name in own for _, own in ROWS) for name in CLASSES}
