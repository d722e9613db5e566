"""Files that would wipe out labels, or undo later fixes, without being wrong in any one row."""

import pytest
from tests.fixtures.records import labelled
from tests.ingestion.exports import DECEMBER, NOVEMBER, cli, expected, export, held, live, numbered

pytestmark = pytest.mark.postgres

FIXED = [{**row, "label": "健康"} for row in NOVEMBER[:2]]
MORE = numbered(labelled("more", 6, date="2026-02-02"), 31)


def renamed(rows, **names):
    return [{names.get(name, name): value for name, value in row.items()} for row in rows]


def archive(corpus):
    (corpus.source / "done").mkdir()
    (corpus.source / "november.csv").rename(corpus.source / "done/november.csv")
    return []


def send_again(corpus):
    export(corpus, "november (1).csv", NOVEMBER)
    return []


def export_all_so_far(corpus):
    export(corpus, "up to february.csv", NOVEMBER + MORE)
    return MORE


@pytest.mark.parametrize("columns", [("id", "label"), ("id", "text", "label", "date")])
@pytest.mark.parametrize("repeat", [archive, send_again, export_all_so_far])
def test_an_export_under_a_new_name_undoes_no_fix(november, repeat, columns):
    export(november, "fix.csv", [{name: row[name] for name in columns} for row in FIXED])
    november.ingest(day=2)
    more = repeat(november)
    assert november.ingest(day=3)["relabelled"] == 0
    assert live(november) == expected(NOVEMBER, FIXED, more)


def test_a_label_that_the_source_changes_and_changes_back_follows_it(november):
    for day, rows in [(2, FIXED + NOVEMBER[2:]), (3, NOVEMBER)]:
        export(november, f"all {day}.csv", rows)
        november.ingest(day)
        assert live(november) == expected(rows)


@pytest.mark.parametrize(
    ("blank", "is_held"), [("nan", False), ("N/A", False), ("未分类", True), ("None", True)]
)
def test_a_placeholder_takes_no_label_away(november, blank, is_held):
    export(november, "again.csv", [{**row, "label": blank} for row in NOVEMBER])
    november.ingest(day=2)
    assert live(november) == expected(NOVEMBER)
    assert bool(held()) == is_held


@pytest.mark.parametrize(
    "rows",
    [
        [{"id": row["id"], "回访类别": "满意"} for row in NOVEMBER[:6]],
        renamed([{**row, "label": "电话"} for row in MORE], label="来源类型"),
        renamed(MORE, label="所属领域"),
        renamed(MORE, text="答复内容"),
        [{"confidence": 0.9, **row} for row in MORE],
    ],
    ids=["other labels", "a channel", "labels renamed", "replies", "answers"],
)
def test_a_column_that_only_resembles_the_recipes_is_not_learnt(november, rows):
    export(november, "odd.csv", rows)
    november.ingest(day=2)
    assert live(november) == expected(NOVEMBER)
    assert list(held()) == ["odd.csv"]


def test_late_labels_may_have_a_remark_and_ids_written_as_floats(november):
    remark = "已经和来电人核实过，这一条应当改到健康类别"
    rows = [{"id": f"{row['id']}.0", "label": "健康", "备注": remark + row["id"]} for row in FIXED]
    export(november, "labels.csv", rows)
    november.ingest(day=2)
    assert live(november) == expected(NOVEMBER, FIXED)


def test_a_withdrawn_file_that_is_renamed_stays_out(november):
    export(november, "bad.csv", FIXED)
    november.ingest(day=2)
    cli("files", "withdraw", "bad.csv")
    (november.source / "bad.csv").rename(november.source / "old.csv")
    november.ingest(day=3)
    assert "bad.csv" in held()["old.csv"]
    assert live(november) == expected(NOVEMBER)


def test_a_new_setting_takes_no_labels_from_a_file_of_an_accepted_form(november):
    def other_form(rows):
        return [{"甲": row["text"], "乙": "无", "丙": row["label"]} for row in rows]

    export(november, "b.csv", other_form(DECEMBER))
    november.ingest(day=2)
    cli("files", "accept", "b.csv", "--text-column", "甲", "--label-column", "丙")
    export(november, "c.csv", other_form(labelled("c", 9)))
    november.ingest(day=3)
    before = live(november)
    november.configure(header="yes")
    november.ingest(day=4)
    assert live(november) == before


@pytest.mark.parametrize("preamble", ["", "您好，这里是市民服务热线，现将来电内容转述如下。" * 8])
def test_a_large_export_cannot_overwrite_a_small_corpus(tickets, preamble):
    def rows(name, count):
        return [{**row, "text": preamble + row["text"]} for row in numbered(labelled(name, count))]

    export(tickets, "small.csv", rows("small", 15))
    tickets.ingest()
    export(tickets, "large.csv", rows("large", 200))
    tickets.ingest(day=2)
    assert "15 ids" in held()["large.csv"]
