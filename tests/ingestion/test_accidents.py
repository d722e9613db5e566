"""Ordinary accidents with a hotline's daily exports, through the commands that a user has."""

import json

import pytest
from tests.fixtures.records import document, labelled, unlabelled
from tests.ingestion.exports import DECEMBER, NOVEMBER, cli, expected, export, held, live, numbered

import textknn
from textknn.errors import InputError
from textknn.stages import ingest

pytestmark = pytest.mark.postgres


def ids_from_one_again(corpus):
    export(corpus, "accident.csv", DECEMBER)


def an_old_unlabelled_export(corpus):
    export(corpus, "accident.csv", [{**row, "label": ""} for row in NOVEMBER])


def answers_in_the_source(corpus):
    model = textknn.train([(row["text"], row["label"]) for row in NOVEMBER])
    model.classify(unlabelled("new", 12), corpus.source / "accident.csv")


def one_pdf(corpus):
    (corpus.source / "accident.pdf").write_bytes(b"%PDF-1.4\n\xe2\xe3\xcf\xd3")


def other_column_names(corpus):
    rows = [{"甲": row["text"], "乙": row["text"][::-1], "丙": row["label"]} for row in DECEMBER]
    export(corpus, "accident.csv", rows)


def a_note(corpus):
    (corpus.source / "accident.txt").write_text("十二月的导出晚一天\n有事找小王\n谢谢\n", "utf-8")


def mostly_empty_rows(corpus):
    rows = numbered(labelled("few", 30), 100)
    export(corpus, "accident.csv", rows[:2] + [{**row, "text": ""} for row in rows[2:]])


@pytest.mark.parametrize(
    ("accident", "reason"),
    [
        (ids_from_one_again, "another text under 30 ids"),
        (an_old_unlabelled_export, None),
        (answers_in_the_source, "textknn"),
        (one_pdf, None),
        (other_column_names, "甲"),
        (a_note, ""),
        (mostly_empty_rows, "28 of 30"),
    ],
)
def test_an_accident_changes_no_record_and_the_next_file_goes_in(november, accident, reason):
    accident(november)
    account = november.ingest(day=2)
    assert live(november) == expected(NOVEMBER)
    assert november.value("SELECT count(*) FROM texts") == 30
    if reason is None:
        assert account["held_now"] == []
    else:
        ((name, why),) = held().items()
        assert name.startswith("accident.")
        assert reason in why
        assert account["held_now"] == [{"file": name, "reason": why}]
    january = numbered(labelled("jan", 9, date="2026-03-02"), 200)
    export(november, "january.csv", january)
    assert november.ingest(day=3)["added"] == 9
    assert live(november) == expected(NOVEMBER, january)


def test_a_harmful_file_does_not_keep_out_the_good_one_that_comes_with_it(november):
    ids_from_one_again(november)
    good = numbered(labelled("good", 9), 200)
    export(november, "good.csv", good)
    account = november.ingest(day=2)
    assert (account["files"], account["held"], account["read"]) == (2, 1, 9)
    assert live(november) == expected(NOVEMBER, good)


def test_a_held_file_is_alerted_once_and_mending_it_releases_it(november):
    ids_from_one_again(november)
    november.ingest(day=2)
    with ingest.unalerted("tickets") as alerts:
        ingest.mark_alerted("tickets", [alert["file"] for alert in alerts])
    ids_from_one_again(november)
    assert november.ingest(day=3)["held_now"] == []
    assert list(held()) == ["accident.csv"]

    mended = numbered(DECEMBER, 31)
    export(november, "accident.csv", mended)
    november.ingest(day=4)
    assert held() == {}
    assert live(november) == expected(NOVEMBER, mended)


def test_deleting_or_excluding_a_held_file_ends_its_hold(november):
    ids_from_one_again(november)
    a_note(november)
    november.ingest(day=2)
    (november.source / "accident.csv").unlink()
    november.configure(exclude=["*.txt"])
    assert november.ingest(day=3)["files"] == 0
    assert held() == {}


def test_accepting_and_then_withdrawing_a_file_leaves_the_records_as_they_were(november):
    ids_from_one_again(november)
    november.ingest(day=2)
    assert "30 with another text" in cli("files", "accept", "accident.csv")
    assert live(november) == expected(DECEMBER)
    assert november.ingest(day=3)["files"] == 0

    assert "30 with another text" in cli("files", "withdraw", november.source / "accident.csv")
    assert live(november) == expected(NOVEMBER)
    assert november.ingest(day=4)["files"] == 0
    assert november.members(november.start(day=4)) == {row["id"]: row["label"] for row in NOVEMBER}


def test_a_withdrawn_file_that_is_sent_again_is_held_and_accepting_undoes_a_withdrawal(november):
    extra = numbered(labelled("extra", 6), 100)
    export(november, "extra.csv", extra)
    november.ingest(day=2)
    cli("files", "withdraw", "extra.csv")
    assert "6 added" in cli("files", "accept", "extra.csv")
    cli("files", "withdraw", "extra.csv")
    export(november, "extra.csv", extra)
    november.ingest(day=3)
    assert "was withdrawn" in held()["extra.csv"]
    assert "No record changed" in cli("files", "withdraw", "extra.csv")
    assert held() == {}
    assert live(november) == expected(NOVEMBER)


def test_a_file_of_another_form_is_accepted_with_flags_and_its_like_then_goes_in(november):
    other_column_names(november)
    november.ingest(day=2)
    with pytest.raises(InputError, match="stays held"):
        cli("files", "accept", "accident.csv")
    cli("files", "accept", "accident.csv", "--text-column", "甲", "--label-column", "丙")
    assert len(live(november)) == 60
    more = [{"甲": row["text"], "乙": "无", "丙": row["label"]} for row in labelled("more", 6)]
    export(november, "more.csv", more)
    assert november.ingest(day=3)["kept"] == 6
    assert "甲" in cli("files", "recipe")


def test_many_edited_texts_are_not_taken_for_other_texts(november):
    edited = [{**row, "text": row["text"] + "已回访。"} for row in NOVEMBER]
    export(november, "edited.csv", edited)
    account = november.ingest(day=2)
    assert (account["held"], account["changed"], account["labelled"]) == (0, 30, 0)
    assert live(november) == expected(edited)


def test_a_note_beside_class_files_leaves_them_read_by_line(tickets):
    for label in ("体育", "财经"):
        lines = (document(label, number) + "\n" for number in range(6))
        (tickets.source / f"{label}.txt").write_text("".join(lines), "utf-8")
    tickets.ingest()
    (tickets.source / "notes2026.txt").write_text("记得每周导出\n", "utf-8")
    with (tickets.source / "体育.txt").open("a", encoding="utf-8") as file:
        file.write(document("体育", 6) + "\n")
    tickets.ingest(day=2)
    by_class = "SELECT label, count(*) FROM live_records GROUP BY label"
    assert dict(tickets.sql(by_class)) == {"体育": 7, "财经": 6}
    assert list(held()) == ["notes2026.txt"]
    # Nor does the note get a say when a new setting has the form settled again.
    tickets.configure(id_column="none")
    tickets.ingest(day=3)
    assert dict(tickets.sql(by_class)) == {"体育": 7, "财经": 6}


def test_late_labels_are_told_from_changed_texts_and_listed_with_their_file(november):
    new = numbered(unlabelled("new", 4), 100)
    export(november, "new.csv", new)
    november.ingest(day=2)
    labels = {"100": "体育", "101": "财经", "1": "健康", "104": "财经"}
    export(november, "labels.csv", [{"id": key, "label": label} for key, label in labels.items()])
    export(november, "edit.csv", [{**NOVEMBER[1], "text": NOVEMBER[1]["text"] + "又", "label": ""}])
    account = november.ingest(day=3)
    counts = ("labelled", "relabelled", "changed", "label_rows", "waiting_labels")
    assert [account[count] for count in counts] == [2, 1, 1, 4, 1]
    assert live(november)["2"] == (NOVEMBER[1]["text"] + "又", NOVEMBER[1]["label"])
    assert "the id 104" in cli("corpus", "problems", "tickets")

    export(november, "last.csv", numbered(unlabelled("last", 1), 104))
    november.ingest(day=4)
    assert {key: live(november)[key][1] for key in labels} == labels
    listed = json.loads(cli("files", "list", "--json"))
    counts = ("added", "changed", "labelled", "relabelled")
    assert {row["file"]: [row[count] for count in counts] for row in listed} == {
        "november.csv": [30, 0, 0, 0],
        "new.csv": [4, 0, 0, 0],
        "edit.csv": [0, 1, 0, 0],
        "labels.csv": [0, 0, 3, 1],
        "last.csv": [1, 0, 0, 0],
    }


def test_rows_without_ids_keep_their_labels_when_they_come_again_blank_and_shifted(tickets):
    rows = [{"text": row["text"], "label": row["label"]} for row in labelled("a", 9)]
    export(tickets, "a.csv", rows)
    tickets.ingest()
    export(tickets, "a.csv", [{**row, "label": ""} for row in [{"text": "新来的一条"}, *rows]])
    tickets.ingest(day=2)
    pairs = {(row["text"], row["label"]) for row in rows}
    assert set(live(tickets).values()) == pairs | {("新来的一条", None)}


def test_withdrawing_a_version_brings_back_the_rows_that_it_deleted_and_the_files_it_moved(tickets):
    rows = [{"text": row["text"], "label": row["label"]} for row in labelled("a", 9)]
    export(tickets, "a.csv", rows)
    tickets.ingest()
    before = live(tickets)
    export(tickets, "a.csv", rows[5:])
    assert tickets.ingest(day=2)["removed"] == 5
    (tickets.source / "a.csv").rename(tickets.source / "b.csv")
    tickets.ingest(day=3)
    assert {key.partition(":")[0] for key in live(tickets)} == {"b.csv"}
    cli("files", "withdraw", "b.csv")
    cli("files", "withdraw", "--version", json.loads(cli("files", "list", "--json"))[1]["version"])
    assert live(tickets) == before


def test_one_id_twice_is_learnt_alike_by_train_and_by_a_corpus(tickets):
    rows = [*NOVEMBER, {**NOVEMBER[0], "label": "旅游"}, {**NOVEMBER[1], "label": ""}]
    export(tickets, "twice.csv", rows)
    tickets.ingest()
    stored = tickets.members(tickets.start())
    assert (stored["1"], stored["2"], len(stored)) == ("旅游", NOVEMBER[1]["label"], 30)
    model = textknn.train(tickets.source)
    assert len(model.model.text_hashes) == 30
    for row in NOVEMBER[:2]:
        nearest = model.predict(row["text"], explain=True).neighbours[0]
        assert (nearest["id"], nearest["label"]) == (row["id"], stored[row["id"]])


def test_an_erased_text_stays_out_when_records_are_derived_again(november):
    export(november, "again.csv", NOVEMBER)
    november.ingest(day=2)
    cli("erase", "1")
    cli("files", "withdraw", "november.csv")
    assert live(november) == expected(NOVEMBER[1:])


def test_erasing_an_id_finds_the_text_of_a_withdrawn_file(november):
    export(november, "extra.csv", [{"id": "secret", "text": "不该来的一条留言", "label": "体育"}])
    november.ingest(day=2)
    cli("files", "withdraw", "extra.csv")
    cli("erase", "secret")
    assert november.value("SELECT count(*) FROM texts") == 30


def test_new_reading_settings_undo_no_later_fix(november):
    export(november, "a-fix.csv", [{**NOVEMBER[0], "label": "旅游"}])
    november.ingest(day=2)
    export(
        november, "november.csv", [*NOVEMBER, *numbered(labelled("late", 1, date="2026-02-02"), 31)]
    )
    november.ingest(day=3)
    november.configure(text_column=["text", "date"])
    assert november.ingest(day=4)["changed"] == 31
    assert live(november)["1"][1] == "旅游"
    assert len(live(november)) == 31


def test_every_date_in_the_records_is_one_that_python_has(november):
    export(november, "undated.csv", [{"id": "1", "text": "改过的留言", "date": "9999-12-31"}])
    november.ingest(day=2)
    assert november.value("SELECT bool_and(isfinite(day) AND isfinite(until)) FROM records")
    assert len(live(november)) == november.value("SELECT count(*) FROM live_records") == 30


def without_ids(rows):
    return [{"text": row["text"], "label": row["label"]} for row in rows]


@pytest.mark.parametrize("content", ["", "text,label\n"])
def test_an_export_that_comes_empty_is_held_and_keeps_its_records(tickets, content):
    export(tickets, "a.csv", without_ids(labelled("a", 9)))
    tickets.ingest()
    (tickets.source / "a.csv").write_text(content)
    tickets.ingest(day=2)
    assert "9 records" in held()["a.csv"]
    assert len(live(tickets)) == 9


def test_an_archived_file_keeps_its_labels_when_its_texts_come_again_blank(tickets):
    rows = without_ids(labelled("a", 30))
    export(tickets, "a.csv", rows)
    tickets.ingest()
    (tickets.source / "a.csv").unlink()
    export(tickets, "b.csv", [{**row, "label": ""} for row in rows])
    tickets.ingest(day=2)
    assert sum(map(bool, tickets.members(tickets.start(day=2)).values())) == 30


def test_undoing_a_withdrawal_leaves_out_the_version_that_was_held(november):
    export(november, "other.csv", numbered(labelled("other", 3), 100))
    export(november, "november.csv", NOVEMBER[:1] + DECEMBER[1:])
    november.ingest(day=2)
    before = live(november)
    cli("files", "withdraw", "november.csv")
    assert len(live(november)) == 3
    cli("files", "accept", "november.csv")
    assert live(november) == before
    with pytest.raises(InputError, match="empty"):
        cli("files", "withdraw", "")


def test_withdrawing_the_only_file_withdraws_its_form_too(november):
    cli("files", "withdraw", "november.csv")
    export(november, "a.csv", [{"甲": row["text"], "类别": row["label"]} for row in DECEMBER])
    assert november.ingest(day=2)["kept"] == 30


@pytest.mark.parametrize("change", ["none", "deleted", "shifted"])
def test_new_settings_keep_out_an_erased_row_that_has_no_id_and_no_other(tickets, change):
    rows = [{**row, "text": f"标题\n{row['text']}"} for row in without_ids(labelled("a", 6))]
    export(tickets, "a.csv", rows)
    tickets.ingest()
    cli("erase", "a.csv:2")
    if change != "none":
        export(tickets, "a.csv", rows[1:] if change == "deleted" else rows[::-1])
        tickets.ingest(day=2)
    tickets.configure(drop_lines=["^标题"])
    tickets.ingest(day=3)
    texts = {text for text, _ in live(tickets).values()}
    assert texts == {row["text"].removeprefix("标题\n") for row in rows[1:]}
