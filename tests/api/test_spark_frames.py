"""`classify` and `train` on Spark DataFrames."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from tests.fixtures.hotline import TEST, TEST_TEXTS, TRAIN
from tests.serving.servers import classified

import textknn

pytestmark = pytest.mark.spark

ANSWER_COLUMNS = ["label", "confidence", "reason"]


@pytest.fixture(scope="module")
def spark():
    from textknn.engine.spark_session import session

    return session().result()


def test_answers_are_those_of_classify_and_no_job_runs_before_they_are_used(
    spark, classifier, tmp_path
):
    texts = [*TEST_TEXTS, None, "", "！！！", f"<p>{TEST_TEXTS[0]}</p>", "�" * 6 + "路灯"]
    frame = spark.createDataFrame(list(enumerate(texts)), "number int, text string")
    settings = {"explain": True, "min_confidence": 0.6}
    jobs = spark.sparkContext.statusTracker().getJobIdsForGroup
    before = set(jobs())
    answered = classifier.classify(frame, **settings)
    assert set(jobs()) <= before

    rows = [row.asDict(recursive=True) for row in answered.collect()]
    assert [row.pop("number") for row in rows] == list(range(len(texts)))
    expected = classified(classifier, texts, tmp_path, **settings)
    for row, written in zip(rows, expected, strict=True):
        assert row == {name: written[name] for name in row} | {
            name: written[name] or [] for name in ("classes", "neighbours")
        }


def test_the_users_columns_stay_whatever_their_names_and_types(spark, classifier):
    from pyspark.sql import functions

    frame = spark.createDataFrame([(TEST_TEXTS[0], "旧")], ["诉求.内容`", "Label"]).select(
        "*",
        functions.expr("make_ym_interval(1, 2)").alias("term"),
        functions.lit(1).alias("twice"),
        functions.lit(2).alias("twice"),
    )
    answered = classifier.classify(frame, text_column="诉求.内容`")
    own = ["诉求.内容`", "input_Label", "term", "twice", "twice"]
    assert answered.columns == own + ANSWER_COLUMNS
    assert answered.dtypes[2] == frame.dtypes[2]
    label = classifier.predict(TEST_TEXTS[0]).label
    assert tuple(answered.drop("term").first())[:5] == (TEST_TEXTS[0], "旧", 1, 2, label)


def test_a_model_trained_on_a_frame_is_the_same_and_remembers_its_columns(spark):
    def nested(row):
        return {"head": row["text"][:6], "data": {"body": row["text"][6:]}, "类别": row["label"]}

    schema = "head string, data struct<body: string>, `类别` string"
    train, test = ([nested(row) for row in rows] for rows in (TRAIN, TEST))
    columns = {"text_column": ["head", "data.body"], "label_column": "类别"}
    model = textknn.train(spark.createDataFrame(train, schema), **columns)
    answered = model.classify(spark.createDataFrame(test, schema)).select("label", "confidence")
    expected = textknn.train(train, **columns).predict(test)
    assert list(map(tuple, answered.collect())) == [(a.label, a.confidence) for a in expected]


def test_bad_input_is_refused_at_once(spark, classifier):
    frame = spark.createDataFrame([], "a string, b string, n int")
    assert classifier.classify(frame.drop("a")).columns == ["b", "n", *ANSWER_COLUMNS]
    for settings, says in [
        ({}, "text-column"),
        ({"text_column": "c"}, "no such column"),
        ({"text_column": "a", "explian": True}, "no such setting"),
    ]:
        with pytest.raises(textknn.InputError, match=says):
            classifier.classify(frame, **settings)
    with pytest.raises(textknn.InputError, match="needs a file to write"):
        classifier.classify(TEST_TEXTS)
    with pytest.raises(textknn.InputError, match="streaming"):
        textknn.train(spark.readStream.format("rate").load())


PROGRAM = """
import json
from pyspark.sql import SparkSession
from tests.fixtures.hotline import TEST_TEXTS, TRAIN
import textknn
from textknn.engine import open_engine

builder = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
with builder.getOrCreate() as earlier, open_engine("spark") as engine:
    assert engine.spark is earlier

with builder.config("spark.sql.shuffle.partitions", "1").getOrCreate() as spark:
    before = spark.conf.getAll
    model = textknn.train(spark.createDataFrame(TRAIN), engine="spark")
    answered = model.classify(spark.createDataFrame([(text,) for text in TEST_TEXTS], ["text"]))
    print(json.dumps([row.label for row in answered.collect()]))
    assert answered.sparkSession is spark and spark.conf.getAll == before
"""


@pytest.mark.slow
def test_a_programs_own_sessions_are_used_and_left_as_they_were(classifier):
    from textknn.engine.java import java_home

    variables = {
        "JAVA_HOME": str(java_home()),
        "PYSPARK_PYTHON": sys.executable,
        "SPARK_LOCAL_IP": "127.0.0.1",
    }
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM],
        cwd=Path(__file__).parents[2],
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    expected = [answer.label for answer in classifier.predict(TEST_TEXTS)]
    assert json.loads(done.stdout) == expected
