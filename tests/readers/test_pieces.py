"""A read that workers share gives all that one process's does, however the source is cut."""

import pickle
import random
import shutil
from datetime import date
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from tests.readers.mixed_sources import FORMATS, everything_from, files_for
from tests.readers.samples import ROWS, delimited, json_lines, objects, records, save

from textknn.engine.exchange import Exchange
from textknn.readers import shared_reading
from textknn.readers.formats import chunk, parquet, spans
from textknn.readers.reading import Reading
from textknn.readers.recipe import Recipe
from textknn.readers.schemas import kept_texts
from textknn.settings.reading import ReadSettings


class CopyingWorkers:
    """They work in this process, where chunks can be made small, on copies of what they get."""

    def __init__(self, folder):
        folder.mkdir()
        exchange = Exchange(str(folder))
        self.keep, self.load = exchange.keep, exchange.load
        self.tasks = []

    def map(self, function, tasks):
        self.tasks = tasks
        results = [result for task in tasks for result in copied(function)(copied(task))]
        return map(copied, results)


def copied(value):
    return pickle.loads(pickle.dumps(value))


@pytest.fixture
def cut(monkeypatch):
    def use_sizes(piece_bytes, chunk_bytes=2000, rows=7):
        monkeypatch.setattr(shared_reading, "piece_bytes", lambda _: piece_bytes)
        monkeypatch.setattr(spans, "CHUNK_BYTES", chunk_bytes)
        monkeypatch.setattr(chunk, "CHUNK_ROWS", rows)
        monkeypatch.setattr(parquet, "MOST_BATCH_ROWS", rows)

    return use_sizes


@pytest.mark.parametrize("seed", range(25))
def test_any_source_in_any_pieces_reads_as_it_does_whole(seed, tmp_path, cut, caplog):
    chance = random.Random(seed)
    cut(chance.choice([700, 3000, 50_000]), chance.choice([500, 4000]), chance.choice([3, 60]))
    workers = CopyingWorkers(tmp_path / "kept")
    options = {"by_file": True, "recipe": Recipe()}
    # The first delivery settles the recipe, which the second must fit.
    for delivery in "first", "second":
        files = files_for(chance)
        save(tmp_path / delivery, files)
        given = chance.choice([{}, {"id_column": "none"}, {"label_separator": "|"}])
        options["accepted"] = {
            name: ReadSettings(**given) for name in files if chance.random() < 0.2
        }
        whole = everything_from(Reading(tmp_path / delivery, **options), None, caplog)
        shared = Reading(tmp_path / delivery, workers=workers, **options)
        for name, found in everything_from(shared, workers.load, caplog).items():
            assert found == whole[name], name
        options |= {"recipe": whole["recipe"], "classes": {label for _, label in ROWS}}


WRITERS = {
    ".parquet": partial(FORMATS[".parquet"], random.Random(0)),
    ".jsonl": json_lines,
    ".csv": lambda rows: delimited(row.values() for row in rows).encode("gb18030"),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_workers_read_all_of_a_large_file_in_several_pieces(suffix, tmp_path, cut, caplog):
    cut(piece_bytes=1500, chunk_bytes=1000)
    rows = objects(
        [(f"{text}\n\n{number},号", label) for number, (text, label) in enumerate(ROWS * 4)]
    )
    file = save(tmp_path, {f"a{suffix}": WRITERS[suffix](rows)})
    workers = CopyingWorkers(tmp_path / "kept")
    reading = Reading(file, by_file=True, workers=workers)
    assert all(map(kept_texts, reading))
    assert len(workers.tasks) > 2
    found = everything_from(reading, workers.load, caplog)["rows"]
    assert [{"text": row["text"], "label": row["label"]} for row in found] == rows


@pytest.mark.parametrize("suffix", WRITERS)
def test_the_first_dates_settle_the_order_for_every_chunk(suffix, tmp_path, cut, caplog):
    cut(piece_bytes=1500, chunk_bytes=1000)
    days = [date(2026, 3, 13), *[date(2026, 4, 2)] * 199]
    rows = [{"text": f"路灯坏了{at}", "date": f"{day:%d/%m/%Y}"} for at, day in enumerate(days)]
    as_csv = delimited([row.values() for row in rows], ("text", "date"))
    file = save(tmp_path, {f"a{suffix}": as_csv if suffix == ".csv" else WRITERS[suffix](rows)})
    workers = CopyingWorkers(tmp_path / "kept")
    for reading in Reading(file, by_file=True), Reading(file, by_file=True, workers=workers):
        found = everything_from(reading, workers.load, caplog)
        assert [row["date"] for row in found["rows"]] == days


@pytest.mark.parametrize("rows", [3, 4, 50])
def test_a_row_of_totals_is_set_aside_wherever_chunks_end(rows, tmp_path, cut):
    cut(piece_bytes=1500, rows=rows)
    lines = [*ROWS[:3], ("合计：", "3"), *ROWS[3:9], (" Total", "9")]
    file = save(tmp_path, {"a.csv": delimited(lines)})
    problems = enumerate(records(file, "problem"))
    assert {at: why for at, why in problems if why} == dict.fromkeys([3, 10], "a row of totals")


def test_rows_that_end_in_carriage_returns_may_have_a_line_feed(tmp_path, cut, monkeypatch):
    cut(piece_bytes=1500, chunk_bytes=1000)
    monkeypatch.setattr(spans, "LONGEST_LINE", 2000)
    texts = ["上一行\n下一行", *(f"路灯坏了{number}" for number in range(500))]
    content = "text,label\r" + "".join(f'"{text}",城管\r' for text in texts)
    assert records(save(tmp_path, {"a.csv": content.encode()}), "text") == texts


def test_a_table_is_read_again_if_an_earlier_piece_changes_its_columns(tmp_path, cut, caplog):
    """The accepted file adds a form to the recipe, which the next worker does not know."""
    recipe = Reading(save(tmp_path / "first", {"a.csv": delimited()}), by_file=True)
    list(recipe)
    other_columns = delimited([(text, text[::-1]) for text, _ in ROWS], ("甲", "乙"))
    cut(piece_bytes=len(other_columns.encode()))
    save(tmp_path / "later", {"b.csv": other_columns, "c.csv": other_columns})
    workers = CopyingWorkers(tmp_path / "kept")
    options = {"recipe": recipe.recipe, "accepted": {"b.csv": ReadSettings(text_column=("甲",))}}
    reading = Reading(tmp_path / "later", by_file=True, workers=workers, **options)
    found = everything_from(reading, workers.load, caplog)
    assert found["refused"] == {}
    assert [row["text"] for row in found["rows"]] == [text for text, _ in ROWS] * 2


@pytest.mark.parametrize("has_twin", [True, False])
def test_a_worker_never_reads_another_file_of_the_same_path(has_twin, tmp_path, caplog):
    """Through a link, the workers find a file with the same name, size and time, or none."""
    ours, theirs, link = tmp_path / "ours", tmp_path / "theirs", tmp_path / "source"
    save(ours, {"a.csv": delimited()})
    if has_twin:
        save(theirs, {"a.csv": delimited(ROWS[::-1])})
        shutil.copystat(ours / "a.csv", theirs / "a.csv")

    def point_at(folder):
        link.unlink(missing_ok=True)
        link.symlink_to(folder)

    class Elsewhere(CopyingWorkers):
        def map(self, function, tasks):
            point_at(theirs)
            results = super().map(function, tasks)
            point_at(ours)
            return results

    point_at(ours)
    workers = Elsewhere(tmp_path / "kept")
    found = everything_from(Reading(link, by_file=True, workers=workers), workers.load, caplog)
    assert [(row["text"], row["label"]) for row in found["rows"]] == ROWS
    assert sum("the executors cannot reach" in line for line in found["log"]) == 1


def test_bytes_in_parquet_that_are_not_utf8_count_as_damage(tmp_path):
    texts = pa.array(["路灯坏了好几天".encode() + b"\xff", "停水".encode()]).view(pa.string())
    pq.write_table(pa.table({"text": texts}), tmp_path / "a.parquet")
    assert records(tmp_path / "a.parquet", "text") == ["路灯坏了好几天\ufffd", "停水"]


@pytest.mark.parametrize("seed", range(20))
def test_a_csv_in_spans_has_the_rows_of_one_pass_wherever_its_quotes_are(seed, tmp_path, cut):
    chance = random.Random(seed)
    scraps = ['"', '""', ",", "\n", "\r\n", "\r", ',"', '"\n', "\ufeff", "\n路灯坏了,交通\n"]
    lines = [f"{text},{label}\n" for text, label in ROWS * 2]
    for _ in range(chance.choice([2, 30])):
        lines.insert(chance.randrange(10, len(lines)), "".join(chance.choices(scraps, k=3)))
    file = save(tmp_path, {"a.csv": "text,label\n" + "".join(lines)})

    def rows(**options):
        settings = ReadSettings(label_separator="none")
        batches = Reading(file, settings, by_file=True, **options)
        return [row for batch in batches for row in batch.drop_columns("text").to_pylist()]

    in_one_pass = rows()
    cut(piece_bytes=chance.choice([200, 900]), chunk_bytes=chance.choice([100, 600]), rows=60)
    assert len(in_one_pass) > 30
    assert rows() == in_one_pass
    assert rows(workers=CopyingWorkers(tmp_path / "kept")) == in_one_pass
