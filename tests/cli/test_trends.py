import csv
import json

import pytest
from tests.fixtures.commands import command
from tests.fixtures.dated import Tickets

from textknn.errors import InputError

NAME = "锦澜雅苑"
PERIOD = ("--until", "2026/3/31", "--days", 14)


def export(file, rows):
    """As a hotline exports its tickets."""
    with file.open("w", encoding="gb18030", newline="") as output:
        writer = csv.writer(output)
        writer.writerow(["留言编号", "留言主题", "留言时间", "留言详情"])
        for row in rows:
            moment = row["date"] and row["date"].replace("-", "/") + " 9:30:00"
            writer.writerow([row["id"], row["text"][:8], moment, row["text"][8:]])
    return file


def rows_of(file):
    with file.open(encoding="utf-8-sig", newline="") as lines:
        return list(csv.DictReader(lines))


@pytest.fixture
def tickets():
    tickets = Tickets()
    tickets.about(NAME, "搅拌站", days_ago=1)
    return tickets


def test_an_export_gives_a_sheet_of_words(tickets, tmp_path, caplog):
    tickets.rows[0]["date"] = ""
    source, out = export(tmp_path / "tickets.csv", tickets.rows), tmp_path / "rising.csv"
    printed = command("trends", source, *PERIOD, "--out", out)
    assert "from 2026-03-18 to 2026-03-31" in printed and f"{NAME}  (with 搅拌站)" in printed
    assert "no date: 1 of 908 texts" in caplog.text
    first, second = rows_of(out)
    assert (first["word"], first["related"], first["by_day"]) == (NAME, "搅拌站", "2026-03-30: 8")
    assert first["examples"].count(NAME) == 3 and second["word"] == "搅拌站"


def test_json_keeps_the_lists(tickets, tmp_path):
    out = tmp_path / "rising.json"
    command("trends", export(tmp_path / "tickets.csv", tickets.rows), "--out", out)
    first = json.loads(out.read_text("utf-8"))[0]
    assert first["by_day"] == [{"date": "2026-03-30", "texts": 8}] and first["classes"] == []


@pytest.mark.parametrize("has_texts", [True, False])
def test_a_quiet_period_gives_only_the_header(tickets, tmp_path, has_texts):
    rows = [row for row in tickets.rows if has_texts or not row["date"].startswith("2026-02")]
    source, out = export(tmp_path / "tickets.csv", rows), tmp_path / "rising.csv"
    printed = command("trends", source, "--until", 20260220, "--days", 7, "--out", out)
    assert "No word rose" in printed
    assert out.read_text("utf-8-sig").startswith("word,") and rows_of(out) == []


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--date-column", "none"), "No text has a date.*--date-column"),
        (("--days", 400), "no time before 2025-02-25.*--days"),
        (("--until", "2030-01-01"), "The dates run from 2025-10-01 to 2026-03-31"),
        (("--until", "March"), "until: 'March' is not a day"),
        (("--until", "2026-02-30"), "until: .*out of range"),
        (("--days", 0), "days: "),
    ],
)
def test_what_cannot_be_compared_is_refused_and_nothing_is_written(
    tickets, tmp_path, flags, message
):
    source, out = export(tmp_path / "tickets.csv", tickets.rows), tmp_path / "rising.csv"
    with pytest.raises(InputError, match=message):
        command("trends", source, *flags, "--out", out)
    assert not out.exists()


def test_the_source_is_never_overwritten(tickets, tmp_path):
    source = export(tmp_path / "tickets.csv", tickets.rows)
    with pytest.raises(InputError, match="named twice"):
        command("trends", source, "--out", source)
