import json

import pytest
from tests.fixtures.hotline import TEST
from tests.fixtures.hotline_kinds import SETS_TEST, SETS_TRAIN, of_sets

import textknn


@pytest.mark.spark
def test_files_with_different_columns_are_answered_as_on_the_local_engine(classifier, tmp_path):
    source = tmp_path / "source"
    source.mkdir()
    texts = [row["text"] for row in TEST[:3]]
    (source / "a.csv").write_text(f'id,text,区\n1,"{texts[0]}",东城\n', "utf-8")
    (source / "b.csv").write_text(f'id,text,来电.渠道\n2,"{texts[1]}",网站\n', "utf-8")
    (source / "c.jsonl").write_text(json.dumps({"id": "3", "text": texts[2], "区": 7}))
    for engine in "local", "spark":
        assert classifier.classify(source, tmp_path / f"{engine}.jsonl", engine=engine) == 3
    assert (tmp_path / "spark.jsonl").read_bytes() == (tmp_path / "local.jsonl").read_bytes()


@pytest.mark.spark
def test_sets_are_learnt_and_answered_as_on_the_local_engine():
    on_spark = textknn.train(SETS_TRAIN, engine="spark")
    expected = of_sets().predict(SETS_TEST, explain=True)
    assert on_spark.predict(SETS_TEST, engine="spark", explain=True) == expected
