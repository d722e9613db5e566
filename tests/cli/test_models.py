import json
import subprocess
import sys

import pytest
from sklearn.metrics import accuracy_score
from tests.fixtures.hotline import METHODS, TEST, TRAIN

# A refused import of pandas is listed too, so one of its modules stands for it.
HEAVY = {
    "airflow",
    "fsspec",
    "jieba",
    "pandas.core",
    "psycopg2",
    "pyspark",
    "scipy.linalg",
    "sklearn",
}


def run(*arguments, options=()):
    command = [sys.executable, *options, "-c", "from textknn.cli import main; main()"]
    return subprocess.run([*command, *map(str, arguments)], capture_output=True, text=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for name, rows in (("train", TRAIN), ("test", TEST)):
        (folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert run("train", folder / "train.jsonl", "--model", folder / "model").returncode == 0
    return folder


def test_classify_and_evaluate_agree_with_the_api(folder, classifier):
    common = folder / "test.jsonl", "--model", folder / "model"
    run("classify", *common, "--out", folder / "out.jsonl")
    rows = [json.loads(line) for line in (folder / "out.jsonl").read_text("utf-8").splitlines()]
    answers = classifier.predict([row["text"] for row in TEST])
    assert [(row["id"], row["label"], row["confidence"]) for row in rows] == [
        (row["id"], answer.label, answer.confidence)
        for row, answer in zip(TEST, answers, strict=True)
    ]
    printed = json.loads(run("evaluate", *common, "--json", "--report", folder / "r.html").stdout)
    expected = accuracy_score([row["label"] for row in TEST], [row["label"] for row in rows])
    assert printed["accuracy"] == pytest.approx(expected)
    assert not any(row["text"] in (folder / "r.html").read_text("utf-8") for row in TEST)


def test_compare_lists_every_method_and_both_baselines(folder):
    results = json.loads(run("compare", folder / "train.jsonl", "--json").stdout)
    assert [result["method"] for result in results] == [*METHODS, "naive Bayes", "linear SVM"]
    assert all(result["accuracy"] > 0.5 for result in results)


def test_bad_input_exits_with_status_2_and_no_traceback(folder):
    result = run("classify", folder / "test.jsonl", "--model", folder / "none", "--out", "out.csv")
    assert result.returncode == 2
    assert result.stderr.startswith("Error: There is no model")


def test_help_train_and_classify_import_nothing_heavy(folder):
    def imported(*arguments):
        lines = run(*arguments, options=["-X", "importtime"]).stderr.splitlines()
        return {line.rpartition("|")[2].strip() for line in lines}

    arguments = (
        "classify",
        folder / "test.jsonl",
        "--model",
        folder / "model",
        "--out",
        folder / "o.csv",
    )
    run(*arguments)  # Compiling, if it is still to do, imports SciPy.
    assert not imported(*arguments) & HEAVY
    assert not imported("train", folder / "train.jsonl", "--model", folder / "model") & HEAVY
    assert not imported("--help") & {*HEAVY, "numba", "numpy"}


def test_evaluate_warns_on_the_training_file_and_only_there(folder):
    def warnings(name):
        return run("evaluate", folder / name, "--model", folder / "model", "--json").stderr

    assert f"trained on {len(TRAIN)} of these texts" in warnings("train.jsonl")
    assert "trained on" not in warnings("test.jsonl")
