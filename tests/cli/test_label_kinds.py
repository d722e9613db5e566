"""`train`, `classify`, `evaluate` and `compare` on sets and on levels."""

import csv
import json

import pytest
from click.testing import CliRunner
from tests.fixtures.hotline_kinds import LEVELS_TEST, SETS_TEST, SETS_TRAIN, of_levels, of_sets

import textknn
from textknn.cli import models
from textknn.labels import SET_SEPARATOR


def run(command, *arguments):
    done = CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def saved(rows, file):
    file.write_text("\n".join(map(json.dumps, rows)))
    return file


@pytest.fixture
def sets(tmp_path):
    of_sets().save(tmp_path / "model")
    return saved(SETS_TEST, tmp_path / "test.jsonl"), "--model", tmp_path / "model"


def test_train_says_which_kind_it_found(tmp_path):
    source = saved(SETS_TRAIN, tmp_path / "train.jsonl")
    output = run(models.train, source, "--model", tmp_path / "model")
    assert "6 classes" in output
    assert "several labels to a text" in output


def test_a_set_is_a_list_in_json_and_joined_in_a_cell(sets, tmp_path):
    for name in ("out.jsonl", "out.csv"):
        run(models.classify, *sets, "--out", tmp_path / name)
    lines = map(json.loads, (tmp_path / "out.jsonl").read_bytes().splitlines())
    cells = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    for answer, line, cell in zip(of_sets().predict(SETS_TEST), lines, cells, strict=True):
        assert (line["labels"], line["confidences"]) == (answer.labels, answer.confidences)
        assert cell["labels"] == " | ".join(answer.labels)
        assert cell["confidences"] == " | ".join(map(str, answer.confidences))


def test_single_labels_get_no_new_columns_or_fields(classifier, tmp_path):
    classifier.save(tmp_path / "model")
    rows = [{"text": row["text"], "label": row["label"][0]} for row in SETS_TEST]
    common = saved(rows, tmp_path / "test.jsonl"), "--model", tmp_path / "model"
    run(models.classify, *common, "--out", tmp_path / "out.jsonl")
    assert "labels" not in (tmp_path / "out.jsonl").read_text("utf-8")
    fields = json.loads(run(models.evaluate, *common, "--json"))
    assert not {"micro_f1", "levels", "threshold"} & set(fields)


def test_evaluate_scores_sets(sets, tmp_path):
    pairs = zip(SETS_TEST, of_sets().predict(SETS_TEST), strict=True)
    exact = sum(row["label"] == sorted(answer.labels) for row, answer in pairs)
    fields = json.loads(run(models.evaluate, *sets, "--json"))
    assert fields["accuracy"] == exact / len(SETS_TEST)
    assert sum(texts for true, given, texts in fields["confusion"] if true == given) == exact
    assert max(len(true) for true, _, _ in fields["confusion"]) == 2
    output = run(models.evaluate, *sets, "--report", tmp_path / "r.html", "--examples", 5)
    assert f"micro-F1 {fields['micro_f1']:.2%}" in output
    assert SET_SEPARATOR not in output + (tmp_path / "r.html").read_text("utf-8")


def test_the_threshold_gives_the_precision_that_is_reported(sets):
    fields = json.loads(run(models.evaluate, *sets, "--target-precision", 0.8, "--json"))
    threshold = fields["threshold"]
    answers = of_sets().predict(SETS_TEST, min_confidence=threshold["min_confidence"])
    pairs = zip(SETS_TEST, answers, strict=True)
    right = [name in row["label"] for row, answer in pairs for name in answer.labels]
    assert threshold["precision"] == pytest.approx(sum(right) / len(right))
    assert threshold["precision"] >= 0.8
    with pytest.raises(textknn.InputError, match="between 0 and 1"):
        of_sets().evaluate(SETS_TEST, target_precision=95)


def test_evaluate_scores_each_level(tmp_path):
    of_levels().save(tmp_path / "model")
    common = saved(LEVELS_TEST, tmp_path / "test.jsonl"), "--model", tmp_path / "model"
    fields = json.loads(run(models.evaluate, *common, "--json"))
    top, second = fields["levels"]
    assert top["accuracy"] >= second["accuracy"] == fields["accuracy"] > 0.7
    assert "Level" in run(models.evaluate, *common)


def test_compare_scores_every_method_and_baseline_on_sets(tmp_path):
    results = json.loads(run(models.compare, saved(SETS_TRAIN, tmp_path / "all.jsonl"), "--json"))
    assert len(results) == 7
    assert all(result["micro_f1"] > 0.4 for result in results)
