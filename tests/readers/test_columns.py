import datetime
import logging

import pytest
from tests.readers.samples import ROWS, TEXTS, delimited, json_lines, records, save, workbook

from textknn.errors import InputError

DAY = datetime.date(2026, 3, 2)
TWO_LABELS = [("书籍水果"[n % 2 * 2 :][:2], label, text) for n, (text, label) in enumerate(ROWS)]


def test_a_hotline_export_needs_no_flags(tmp_path):
    header = ("留言编号", "留言用户", "留言主题", "留言时间", "留言详情", "一级分类")
    rows = [(24.0, "A00074011", "路灯", "2026/3/2 14:05:09", "\n\t路灯坏了三天\n\t", "城乡建设")]
    source = save(tmp_path, {"a.xlsx": workbook(data=[header, *rows])})
    found = records(source, "id", "text", "date", "label")
    assert found == [("24", "路灯\n路灯坏了三天", DAY, "城乡建设")]
    assert records(source, "text", text_column="留言详情") == ["路灯坏了三天"]


def test_the_column_named_label_wins_and_the_choice_is_printed(tmp_path, caplog):
    source = save(tmp_path, {"a.csv": delimited(TWO_LABELS, ("cat", "label", "review"))})
    with caplog.at_level(logging.INFO, "textknn"):
        assert records(source, "text", "label") == ROWS
    assert "text = review, label = label" in caplog.text


@pytest.mark.parametrize("second", ["class", "sentiment", "desk"])
@pytest.mark.parametrize("need", ["labelled", "strict"])
def test_two_possible_labels_list_the_columns_and_the_flag(tmp_path, second, need):
    source = save(tmp_path, {"a.csv": delimited(TWO_LABELS, ("cat", second, "review"))})
    with pytest.raises(InputError, match=f"cat, {second}, review.*--label-column"):
        records(source, "label", **{need: True})
    assert records(source, "text", "label", label_column=second) == ROWS
    assert records(source, "text", "label", label_column="2") == ROWS
    assert set(records(source, "label")) == {None}


def test_two_possible_texts_name_the_flag(tmp_path):
    rows = zip(TEXTS, reversed(TEXTS), strict=True)
    with pytest.raises(InputError, match=r"question1 or question2.*--text-column"):
        records(save(tmp_path, {"a.csv": delimited(rows, ("question1", "question2"))}), "text")


def test_a_misspelled_column_lists_the_columns(tmp_path):
    source = save(tmp_path, {"a.csv": delimited()})
    for setting in ("text_column", "label_column", "id_column", "date_column"):
        with pytest.raises(InputError, match=r"a\.csv: .*'txet'.*The columns are: text, label"):
            records(source, "text", strict=True, **{setting: "txet"})


def test_an_unlabelled_export_takes_no_other_column_for_its_label(tmp_path):
    rows = [(text, "电话", "东区") for text in TEXTS]
    source = save(tmp_path, {"a.csv": delimited(rows, ("内容", "渠道", "区域"))})
    assert set(records(source, "label", strict=True)) == {None}
    assert set(records(source, "label", strict=True, label_column="承办单位")) == {None}


def test_no_label_column_is_refused_when_one_is_needed(tmp_path):
    source = save(tmp_path, {"a.csv": delimited(enumerate(TEXTS), ("id", "text"))})
    with pytest.raises(InputError, match=r"no label column.*id, text.*--label-column"):
        records(source, "label", labelled=True)


def test_a_table_takes_its_class_from_its_path_when_asked(tmp_path):
    source = save(tmp_path, {"甲/好评.csv": "内容\n好吃\n", "乙/差评.csv": "内容\n太慢\n"})
    assert records(source, "label", label_column="file") == ["差评", "好评"]
    assert records(source, "label", label_column="folder") == ["乙", "甲"]


def test_a_count_of_comments_is_not_the_text_nor_a_row_number_the_id(tmp_path):
    rows = [(n, 7 * n, text) for n, text in enumerate(TEXTS)]
    source = save(tmp_path, {"a.csv": delimited(rows, ("序号", "评论", "标题"))})
    assert records(source, "id", "text")[0] == ("a.csv:2", TEXTS[0])


def test_number_cells_lose_their_point_and_text_stays_as_typed(tmp_path):
    labels = [1, 1.0, "1.0", "01", "体育", "体育 ", 2.5, "#N/A"]
    rows = [("text", "label"), *zip(TEXTS, labels, strict=False)]
    found = records(save(tmp_path, {"a.xlsx": workbook(data=rows)}), "label")
    assert found == ["1", "1", "1.0", "01", "体育", "体育", "2.5", None]


def test_json_ids_keep_every_digit_and_strings_stay_strings(tmp_path):
    ids = [24, 24.0, "007", 123456789012345678901, None]
    rows = [{"id": id, "text": "路灯坏了", "label": "2026-03-02"} for id in ids]
    found = records(save(tmp_path, {"a.jsonl": json_lines(rows)}), "id", "label")
    assert [id for id, _ in found] == ["24", "24", "007", "123456789012345678901", "a.jsonl:5"]
    assert {label for _, label in found} == {"2026-03-02"}


def test_the_header_setting_overrides_the_guess(tmp_path):
    source = save(tmp_path, {"a.csv": "反馈\n好吃\n太慢\n"})
    assert records(source, "text") == ["反馈", "好吃", "太慢"]
    assert records(source, "text", header="yes") == ["好吃", "太慢"]
    assert records(source, "text", text_column="反馈") == ["好吃", "太慢"]


def test_a_class_named_like_a_column_is_no_header(tmp_path):
    rows = [
        ("评论", "文章写得好"),
        ("新闻", "今日开幕"),
        ("评论", "不敢苟同"),
        ("新闻", "明日闭幕"),
    ]
    source = save(tmp_path, {"a.tsv": delimited(rows, None, "\t")})
    assert records(source, "label", "text") == rows


def test_every_way_to_write_a_date_gives_the_same_day(tmp_path):
    written = ["2026-03-02", "2026/3/2", "2026年3月2日", "20260302", "2026/3/2 14:05:09"]
    written += ["2026-03-02T14:05:09", "2 Mar 2026", "２０２６．３．２", "46083", 20260302]
    cells = [*written, DAY, datetime.datetime(2026, 3, 2, 14, 5)]
    rows = [("text", "日期"), *zip(TEXTS, cells, strict=False)]
    assert records(save(tmp_path, {"a.xlsx": workbook(data=rows)}), "date") == [DAY] * len(cells)


@pytest.mark.parametrize("instant", ["2026-03-01T18:00:00Z", 1772388000, 1772388000000])
def test_an_instant_takes_its_day_in_the_zone(instant):
    assert records([{"text": "路灯", "time": instant}], "date", zone="Asia/Shanghai") == [DAY]


def test_day_and_month_are_never_guessed():
    rows = [{"text": "路灯坏了", "date": "02/03/2026"}]
    with pytest.raises(InputError, match=r"02/03/2026.*--date-order"):
        records(rows, "date", strict=True)
    assert records(rows, "date") == [None]
    assert records(rows, "date", date_order="day-first") == [DAY]
    assert records([*rows, {"text": "修好了", "date": "13/03/2026"}], "date")[0] == DAY


def test_a_bad_date_leaves_its_row_undated_and_says_so(caplog):
    rows = [{"text": "路灯坏了", "date": date} for date in ("2026-03-02", "2026-02-30", "March")]
    assert records(rows, "date", strict=True) == [DAY, None, None]
    assert "'2026-02-30' is not a date" in caplog.text


@pytest.mark.parametrize(
    "name",
    ["2026-03-02/体育/1.txt", "体育/20260302/1.txt", "dt=2026-03-02/a.csv", "a_20260302.csv"],
)
def test_a_path_dates_its_records(tmp_path, name):
    save(tmp_path, {name: "比赛开始"})
    assert records(tmp_path, "date") == [DAY]
