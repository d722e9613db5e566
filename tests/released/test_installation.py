"""A lake and a database that bc680cb wrote open whole, and the work goes on from them."""

import csv
import json
import os

import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from tests.fixtures.postgres import execute
from tests.fixtures.released import INSTALLATION, recorded_rows

from textknn.cli import textknn

pytestmark = pytest.mark.postgres

VIEWS = sorted(file.stem for file in (INSTALLATION / "views").iterdir())
ERASED_NAME = "欧阳霁川"
ERASED_TEXT = "我是业主欧阳霁川，楼上漏水泡了我家天花板，物业说不归他们管。"
NEW_TICKETS = [
    ("N1", "车库积水", "地下车库一下雨就积水，物业只放了几个沙袋。", "物业小区"),
    ("N2", "末班车太早", "夜班公交的末班车太早，下班后赶不上。", "交通出行"),
    ("N3", "健身房关门", "健身房突然关门，会员卡里的钱商家不退。", "消费维权"),
    ("N4", "作业太多", "小学老师布置的作业太多，孩子写到半夜。", "教育入学"),
    ("N5", "门禁坏了", "小区单元门的门禁坏了两周，物业一直不修。", ""),
]


def command(*arguments):
    result = CliRunner().invoke(textknn, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def rounded(rows):
    """Rows in one order, without the last digits of floats, which depend on the order of a sum."""
    lines = (json.dumps(row, ensure_ascii=False, sort_keys=True) for row in rows)
    parsed = (
        json.loads(line, parse_float=lambda digits: round(float(digits), 9)) for line in lines
    )
    return sorted(parsed, key=repr)


def assert_rows_as_recorded(corpus, file, source):
    """A view has the recorded rows, in the columns that it had then."""
    recorded = recorded_rows(INSTALLATION / file)
    # The day of a record that is visible on every day is now one that Python's dates have.
    recorded = [
        row | {"day": "0001-01-01"} if row.get("day") == "-infinity" else row for row in recorded
    ]
    columns = ", ".join(f'"{column}"' for column in recorded[0])
    query = f"SELECT to_json(v) FROM (SELECT {columns} FROM textknn.{source}) v"
    found = [row for (row,) in execute(corpus.url, "SET TIME ZONE 'UTC'", query)]
    assert rounded(found) == rounded(recorded), source


def assert_views_as_recorded(corpus):
    for view in VIEWS:
        assert_rows_as_recorded(corpus, f"views/{view}.jsonl", view)


def assert_answers_as_recorded(corpus, file):
    recorded = recorded_rows(INSTALLATION / "relabelled" / file)
    found = corpus.sql(
        "SELECT id, label, confidence, model_version FROM results "
        "WHERE labelled_by = 'model' ORDER BY id"
    )
    assert found == [pytest.approx(tuple(row.values()), abs=1.5e-4) for row in recorded]


def export(corpus, name, tickets):
    """A further file in the form of the corpus's earlier ones."""
    with (corpus.source / name).open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["留言编号", "留言时间", "留言主题", "留言详情", "一级分类"])
        writer.writerows([record, "2026-03-05", *cells] for record, *cells in tickets)


def lake_texts(corpus):
    files = corpus.lake.glob(f"*/{corpus.name}-*/texts/*/*.parquet")
    return {text for file in files for text in pq.read_table(file)["text"].to_pylist()}


def live_records(corpus):
    return sorted(corpus.sql("SELECT corpus_id, id, text_hash, label FROM live_records"))


def test_every_view_has_the_rows_that_it_had(released):
    states = json.loads(command("status", "--json"))
    assert {state["name"]: state["champion"] for state in states} == {"hotline": 3, "feedback": 4}
    assert len(VIEWS) == 9
    assert_views_as_recorded(released.hotline)


def test_word_decisions_and_set_aside_rows_are_still_listed(released):
    decisions = command("words", "decisions", "--corpus", "hotline").splitlines()
    assert sorted(line.split("\t")[:3] for line in decisions) == [
        ["二次供水", "added", "editor"],
        ["充电桩", "accepted", "editor"],
        ["快递柜", "rejected", "editor"],
    ]
    problems = command("corpus", "problems", "hotline")
    assert "third.csv\t17\tempty text" in problems
    assert "second.csv\t29\t" in problems


def test_the_champion_and_the_one_before_answer_as_they_did(released):
    released.hotline.classify(relabel=True)
    assert_answers_as_recorded(released.hotline, "by_champion.jsonl")
    command("rollback", "--corpus", "hotline")
    assert released.hotline.champion() == 2
    released.hotline.classify(relabel=True)
    assert_answers_as_recorded(released.hotline, "after_rollback.jsonl")


def test_an_ingest_finds_nothing_new_and_deletes_nothing(released):
    stored = [file for file in released.hotline.lake.rglob("*") if file.is_file()]
    for corpus in released:
        assert corpus.ingest(day=5)["read"] == 0
    assert_views_as_recorded(released.hotline)
    assert [file for file in stored if not file.exists()] == []


def test_files_that_are_read_again_give_the_same_records(released):
    command("status")
    before = live_records(released.hotline)
    for corpus in released:
        for file in corpus.source.iterdir():
            os.utime(file)
        corpus.ingest(day=5)
    assert live_records(released.hotline) == before


def test_a_new_file_is_read_by_the_columns_that_the_corpus_was_read_by(released):
    before = lake_texts(released.hotline)
    export(released.hotline, "fourth.csv", NEW_TICKETS)
    released.hotline.ingest(day=5)
    assert lake_texts(released.hotline) - before == {body for _, _, body, _ in NEW_TICKETS}


def test_the_erased_text_stays_out_when_it_comes_again(released):
    hotline = released.hotline
    assert ERASED_TEXT in (hotline.source / "first.csv").read_text("utf-8")
    os.utime(hotline.source / "first.csv")
    export(hotline, "fourth.csv", [*NEW_TICKETS, ("E0002", "又漏水", ERASED_TEXT, "物业小区")])
    hotline.ingest(day=5)
    assert {"N1", "E0001", "E0002"} & hotline.results().keys() == {"N1"}
    assert [text for text in lake_texts(hotline) if ERASED_NAME in text] == []


def test_a_retraining_keeps_the_corrections_and_word_decisions(released):
    hotline = released.hotline
    export(hotline, "fourth.csv", NEW_TICKETS)
    hotline.ingest(day=5)
    version = hotline.retrain(day=5)
    assert hotline.champion() == version == 5
    assert hotline.members(version, "training")["T0002"] == "消费维权"
    dictionary = hotline.dictionary()
    assert dictionary["二次供水"] == 30
    assert "充电桩" in dictionary
    assert not dictionary.get("快递柜")
    hotline.classify()
    assert hotline.results()["N5"] == ("物业小区", "model")
    command("rollback", "--corpus", "hotline")
    assert hotline.champion() == 3


def test_a_corpus_of_class_files_takes_a_further_line_and_retrains(released):
    feedback = released.feedback
    with (feedback.source / "pos.txt").open("a", encoding="utf-8") as file:
        file.write("处理得很快，非常满意。\n")
    feedback.ingest(day=5)
    labels = [label for label, _ in feedback.results().values()]
    assert (labels.count("pos"), labels.count("neg")) == (13, 12)
    version = feedback.retrain(day=5)
    assert feedback.champion() == version


def test_a_file_that_it_ingested_can_be_withdrawn_and_put_back(released):
    corpus = released.feedback
    before = live_records(corpus)
    command("files", "withdraw", "--corpus", corpus.name, "neg.txt")
    corpus.ingest(day=6)
    labels = f"SELECT DISTINCT label FROM results WHERE corpus = '{corpus.name}'"
    assert corpus.sql(labels) == [("pos",)]
    command("files", "accept", "--corpus", corpus.name, "neg.txt")
    assert live_records(corpus) == before


def test_withdrawing_and_putting_back_each_export_leaves_its_records(released):
    corpus = released.hotline
    before = live_records(corpus)
    for row in json.loads(command("files", "list", "--corpus", corpus.name, "--json")):
        command("files", "withdraw", "--corpus", corpus.name, row["file"])
        command("files", "accept", "--corpus", corpus.name, row["file"])
    corpus.ingest(day=6)
    assert live_records(corpus) == before
