import os
import threading
import time
from datetime import UTC, datetime, timedelta

import pytest
from tests.fixtures.records import document, labelled, unlabelled

from textknn.errors import InputError
from textknn.stages import ingest

pytestmark = pytest.mark.postgres


def live(corpus):
    return dict(corpus.sql("SELECT id, label FROM live_records"))


def test_the_account_adds_up_and_names_what_was_set_aside(tickets):
    rows = labelled("a", 10)
    rows += [
        {**rows[0], "id": "copy"},
        {**rows[1], "id": "disputed", "label": "旅游"},
        {"id": "bare", "text": document("体育", "bare"), "label": None},
        {"id": "empty", "text": "", "label": "体育"},
    ]
    account = tickets.add("a.jsonl", rows)
    assert account == {
        "files": 1,
        "waiting": 0,
        "read": 14,
        "kept": 9,
        "duplicate": 1,
        "conflicting": 2,
        "unlabelled": 1,
        "set_aside": 1,
        "label_rows": 0,
        "added": 13,
        "changed": 0,
        "labelled": 0,
        "lost_label": 0,
        "relabelled": 0,
        "removed": 0,
        "replaced": 0,
        "waiting_labels": 0,
        "held": 0,
        "held_now": [],
        "unanswered": True,
    }
    assert tickets.sql('SELECT file, "row" FROM set_aside') == [("a.jsonl", 14)]
    assert sorted(tickets.sql("SELECT id FROM conflicts")) == [("a-1",), ("disputed",)]


def test_only_new_and_changed_files_are_read_and_none_is_touched(tickets):
    tickets.add("a.jsonl", labelled("a", 10))
    before = (tickets.source / "a.jsonl").stat()
    assert tickets.ingest()["files"] == 0
    assert tickets.add("b.jsonl", labelled("b", 5))["read"] == 5
    account = tickets.add("b.jsonl", labelled("b", 7))
    assert (account["read"], account["kept"], account["duplicate"]) == (7, 2, 5)
    assert tickets.value("SELECT count(*) FROM records") == 17
    assert (tickets.source / "a.jsonl").stat().st_mtime_ns == before.st_mtime_ns


def test_a_newer_version_replaces_the_older_and_an_old_file_read_again_does_not_undo_it(tickets):
    rows = labelled("a", 5)
    tickets.add("a.jsonl", rows)
    assert tickets.add("fix.jsonl", [{**rows[0], "label": "旅游"}], day=2)["replaced"] == 1
    tickets.add("a.jsonl", labelled("a", 6), day=3)
    assert live(tickets)["a-0"] == "旅游"
    assert len(live(tickets)) == 6
    assert tickets.sql("SELECT * FROM conflicts") == []


def test_each_day_sees_the_version_of_its_time(tickets):
    rows = labelled("a", 60, date="2026-03-01")
    tickets.write("later.jsonl", [{**rows[0], "label": "财经", "date": "2026-03-03"}])
    tickets.add("z-earlier.jsonl", rows, day=5)
    assert tickets.members(tickets.start(day=2))["a-0"] == "体育"
    assert tickets.members(tickets.start(day=3))["a-0"] == "财经"


def test_ids_that_restart_in_each_file_are_not_taken_for_newer_versions(tickets):
    for name in ("train", "dev"):
        rows = [{**row, "id": number} for number, row in enumerate(labelled(name, 30))]
        tickets.write(f"{name}.jsonl", rows)
    (held,) = tickets.ingest()["held_now"]
    assert "--id-column none" in held["reason"]
    assert len(live(tickets)) == 30
    tickets.configure(id_column="none")
    assert tickets.ingest()["kept"] == 30
    assert len(live(tickets)) == 60


def test_an_id_too_long_to_index_is_set_aside(tickets):
    rows = labelled("a", 5)
    tickets.configure(id_column="id")
    account = tickets.add("a.jsonl", [{**rows[0], "id": os.urandom(3000).hex()}, *rows[1:]])
    assert (account["kept"], account["set_aside"]) == (4, 1)


def test_a_mistyped_date_can_be_put_right(tickets):
    tickets.add("a.jsonl", labelled("a", 3, date="2029-03-01"))
    tickets.add("a.jsonl", labelled("a", 3, date="2026-03-01"))
    assert tickets.sql("SELECT DISTINCT day::text FROM live_records") == [("2026-03-01",)]


def test_an_export_overwritten_with_other_ids_loses_nothing(tickets):
    tickets.add("export.jsonl", labelled("a", 5))
    tickets.add("export.jsonl", labelled("b", 4), day=2)
    assert len(live(tickets)) == 9


def test_a_row_without_an_id_goes_when_it_is_deleted(tickets):
    rows = [{"text": row["text"], "label": row["label"]} for row in labelled("a", 5)]
    tickets.add("a.jsonl", rows)
    tickets.add("a.jsonl", rows[1:], day=2)
    excerpts = tickets.sql("SELECT excerpt FROM live_records JOIN texts USING (text_hash)")
    assert sorted(excerpts) == sorted((row["text"],) for row in rows[1:])


def test_a_file_moved_to_another_class_changes_its_label_and_an_archived_one_stays(tickets):
    for number, row in enumerate(labelled("a", 6)):
        (tickets.source / row["label"]).mkdir(exist_ok=True)
        (tickets.source / row["label"] / f"{number}.txt").write_text(row["text"], "utf-8")
    tickets.ingest()
    (tickets.source / "体育/0.txt").rename(tickets.source / "财经/0.txt")
    (tickets.source / "健康/2.txt").unlink()
    assert tickets.ingest(day=2)["conflicting"] == 0
    labels = live(tickets)
    assert (labels["财经/0.txt"], labels["健康/2.txt"], len(labels)) == ("财经", "健康", 6)


def test_a_file_that_is_still_being_copied_waits(tickets):
    tickets.configure(settle_seconds=0.5)
    tickets.write("done.jsonl", labelled("a", 5))
    tickets.write("growing.jsonl", labelled("b", 5))
    stop = threading.Event()

    def copy():
        with (tickets.source / "growing.jsonl").open("ab", buffering=0) as file:
            while not stop.wait(0.01):
                file.write(b"\n")

    copier = threading.Thread(target=copy)
    copier.start()
    try:
        account = tickets.ingest()
    finally:
        stop.set()
        copier.join()
    assert (account["files"], account["waiting"], account["read"]) == (1, 1, 5)
    tickets.ingest()
    assert len(live(tickets)) == 10


def test_other_reading_settings_read_the_files_again(tickets):
    rows = [{**row, "text": f"【分类】{row['label']}\n{row['text']}"} for row in labelled("a", 5)]
    tickets.add("a.jsonl", rows)
    tickets.configure(drop_lines=["^【分类】"])
    assert tickets.ingest(day=2)["replaced"] == 5
    excerpts = tickets.sql("SELECT excerpt FROM live_records JOIN texts USING (text_hash)")
    assert not any("分类" in excerpt for (excerpt,) in excerpts)


def test_a_missing_export_is_an_alert(tickets):
    tickets.configure(expect_data_hours=26)
    tickets.add("a.jsonl", labelled("a", 5))
    now = datetime.now(UTC)
    assert ingest.run("tickets", (now + timedelta(hours=25)).isoformat())["files"] == 0
    with pytest.raises(InputError, match="expected every 26 hours"):
        ingest.run("tickets", (now + timedelta(hours=27)).isoformat())


def test_a_mostly_unusable_export_stores_nothing(tickets):
    rows = labelled("a", 2) + [{"id": f"e{n}", "text": "", "label": "体育"} for n in range(30)]
    with pytest.raises(InputError):
        tickets.add("a.jsonl", rows)
    assert tickets.sql("SELECT * FROM records") == []
    assert tickets.add("a.jsonl", labelled("a", 5))["kept"] == 5
    assert not tickets.stale_folders()


def test_two_ingests_at_once_store_each_record_once(tickets):
    tickets.write("a.jsonl", labelled("a", 20) + unlabelled("u", 5))
    old = time.time() - 60
    os.utime(tickets.source / "a.jsonl", (old, old))
    accounts = []
    threads = [threading.Thread(target=lambda: accounts.append(tickets.ingest())) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(account["read"] for account in accounts) == [0, 0, 25]
    assert tickets.value("SELECT count(*) FROM records") == 25


def test_awkward_values_are_stored_as_they_are(tickets):
    values = ["\\.", 'a"b,c', "%(x)s", "'; --", "=1+1", "<script>"]
    rows = [{"id": value, "text": document("体育", value), "label": value} for value in values]
    tickets.add("a.jsonl", rows + labelled("a", 60))
    assert {value: value for value in values}.items() <= tickets.members(tickets.start()).items()
