"""A model remembers which columns it was trained on, and reads later sources by them."""

import csv
import json

import pyarrow as pa
import pytest
from tests.fixtures.hotline import TEST, TRAIN
from tests.fixtures.released import RELEASED

import textknn

COLUMNS = ["诉求", "补充"]


def split(rows):
    """Rows whose text is spread over two columns that no guess would join."""
    return [
        {"id": row["id"], "诉求": row["text"][:12], "补充": row["text"][12:], "label": row["label"]}
        for row in rows
    ]


def exported(file, rows):
    with file.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return file


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("columns")
    source = exported(folder / "train.csv", split(TRAIN))
    textknn.train(source, model=folder / "model", text_column=COLUMNS)
    return folder


@pytest.fixture(scope="module")
def model(folder):
    return textknn.load(folder / "model")


@pytest.fixture(scope="module")
def expected(model):
    return [model.predict(f"{row['诉求']}\n{row['补充']}") for row in split(TEST)]


def test_predict_joins_the_training_columns_in_their_own_order(model, expected):
    table = pa.Table.from_pylist(split(TEST)).select(["补充", "id", "诉求"])
    assert model.predict(table) == model.predict(split(TEST)) == expected


def test_classify_and_evaluate_read_them_too(model, expected, tmp_path):
    source = exported(tmp_path / "test.csv", split(TEST))
    model.classify(source, tmp_path / "out.jsonl")
    rows = map(json.loads, (tmp_path / "out.jsonl").read_text("utf-8").splitlines())
    assert [row["confidence"] for row in rows] == [answer.confidence for answer in expected]
    assert model.evaluate(source) == model.evaluate(source, text_column=COLUMNS)


def test_evaluate_knows_the_training_file_without_its_flags(model, folder, caplog):
    model.evaluate(folder / "train.csv")
    assert f"trained on {len(TRAIN)} of these texts" in caplog.text


def test_a_flag_or_a_source_of_another_form_is_read_as_it_is(model):
    rows = split(TEST)
    alone = [model.predict(row["补充"]) for row in rows]
    assert model.predict(rows, text_column="补充") == alone
    assert model.predict([{"text": row["补充"]} for row in rows]) == alone
    assert model.predict([row["补充"] for row in rows]) == alone


def test_a_released_model_still_reads_the_body_without_the_title():
    model = textknn.load(RELEASED / "models/learned")
    rows = [{"留言主题": "学校作业太多", "留言详情": row["text"]} for row in TEST]
    assert model.predict(rows) == [model.predict(row["text"]) for row in TEST]


def test_labels_match_whether_or_not_they_were_saved_as_floats(tmp_path):
    numbers = {label: n for n, label in enumerate(sorted({row["label"] for row in TRAIN}))}

    def numbered(name, rows, form):
        rows = [row | {"label": form.format(numbers[row["label"]])} for row in rows]
        return exported(tmp_path / name, rows)

    model = textknn.train(numbered("train.csv", TRAIN, "{}.0"))
    as_floats = model.evaluate(numbered("floats.csv", TEST, "{}.0"))
    assert model.evaluate(numbered("whole.csv", TEST, "{}")).accuracy == as_floats.accuracy > 0.6
