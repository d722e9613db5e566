import csv

import openpyxl
import pytest
from click.testing import CliRunner
from tests.fixtures.records import labelled, unlabelled

from textknn.cli import textknn
from textknn.errors import InputError
from textknn.store.review import correct, hashes_of

pytestmark = pytest.mark.postgres


def review(*arguments):
    return (
        CliRunner().invoke(textknn, ["review", *map(str, arguments)], catch_exceptions=False).stdout
    )


def corrected(corpus):
    return dict(corpus.sql("SELECT id, label FROM corrections"))


@pytest.fixture
def answered(tickets):
    rows = [{**row, "id": f"00{2**60 + number}"} for number, row in enumerate(unlabelled("u"))]
    tickets.write("u.jsonl", rows)
    tickets.add("a.jsonl", labelled("a"))
    tickets.retrain()
    tickets.classify()
    return tickets


def test_a_workbook_goes_out_and_comes_back_filled_in(answered, tmp_path):
    file = tmp_path / "queue.xlsx"
    review("export", "--out", file)
    book = openpyxl.load_workbook(file)
    header, first, *_ = book.active.rows
    answer = first[[cell.value for cell in header].index("correct_label")]
    answer.value = "休育"
    book.save(file)
    with pytest.raises(InputError, match="no class named 休育"):
        review("import", file)
    answer.value = " 体育 "
    book.save(file)
    assert "1" in review("import", file)
    assert corrected(answered) == {first[0].value: "体育"}


def test_a_csv_survives_a_spreadsheet_that_rounds_its_ids(answered, tmp_path):
    file = tmp_path / "queue.csv"
    review("export", "--out", file)
    rows = list(csv.DictReader(file.read_text("utf-8-sig").splitlines()))
    record = rows[0]["id"].lstrip("'")
    rows[0] |= {"id": "1.15292E+18", "correct_label": "旅游"}
    with file.open("w", encoding="gbk", newline="") as output:
        writer = csv.DictWriter(output, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    review("import", file, "--new-classes")
    assert corrected(answered) == {record: "旅游"}


def test_corrections_by_id_apply_all_or_none_and_can_be_undone(tickets, tmp_path):
    tickets.add("a.jsonl", labelled("a", 6))
    file = tmp_path / "mine.csv"
    file.write_text("id,correct_label\na-0,财经\nnobody,财经\n", "utf-8")
    with pytest.raises(InputError, match="nobody"):
        review("import", file)
    review("correct", "a-1", "健康")
    assert corrected(tickets) == {"a-1": "健康"}
    review("undo", "a-1")
    assert tickets.results()["a-1"] == ("财经", "person")


def test_a_command_names_the_correction_that_it_replaces_and_history_keeps_it(tickets):
    tickets.add("a.jsonl", labelled("a", 6))
    tickets.call(correct, {tickets.call(hashes_of, ["a-0"])["a-0"]: "财经"}, "someone else")
    assert "a-0 was 财经, as corrected by someone else." in review("correct", "a-0", "健康")
    lines = review("history", "a-0").splitlines()
    assert [line.split()[-1] for line in lines] == ["体育", "财经", "健康"]
    assert "a.jsonl" in lines[0] and "someone else" in lines[1]
