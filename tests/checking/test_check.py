"""Lost and damaged files are named by every stage that meets them, and one command repairs them."""

import re
import shutil

import pyarrow.parquet as pq
import pytest
from tests.fixtures.hdfs import modes, put
from tests.fixtures.lake import (
    checked,
    cli,
    cut_short,
    lengthened,
    stage_folder,
    stored_texts,
    text_files,
)
from tests.fixtures.records import labelled, unlabelled

from textknn import filesystem
from textknn.erasure.records import erase
from textknn.errors import Skip
from textknn.store import review, texts
from textknn.store.lake import LakeDamage

pytestmark = pytest.mark.postgres


def drop_a_row(file):
    pq.write_table(pq.read_table(file).slice(1), file)


def swap_the_texts(file):
    table = pq.read_table(file)
    pq.write_table(table.set_column(1, "text", table["text"].combine_chunks()[::-1]), file)


def lose_the_folder(file):
    shutil.rmtree(file.parent)


def lose_the_file(file):
    file.unlink()


def naming(path):
    """Expect the error that names a file or folder, and the remedy."""
    return pytest.raises(LakeDamage, match=f"{re.escape(str(path))}.*textknn check --repair")


def correct(corpus, record, label):
    corpus.call(review.correct, {corpus.call(review.hashes_of, [record])[record]: label}, "ann")


@pytest.mark.parametrize("harm", [lose_the_folder, lose_the_file, cut_short, drop_a_row])
def test_no_stage_goes_on_with_fewer_texts_and_the_source_restores_them(tickets, monkeypatch, harm):
    rows = lengthened([*labelled("a", 30), *unlabelled("u", 3)])
    tickets.add("a.jsonl", rows[3:30])
    tickets.retrain()
    tickets.add("b.jsonl", rows[:3] + rows[30:])
    under_way = tickets.start()
    file = text_files(tickets)[1]
    hashes = pq.read_table(file)["text_hash"].to_pylist()
    harm(file)

    monkeypatch.setattr(texts, "MOST_SMALL_FILES", 2)
    for act in (
        lambda: tickets.finish(under_way),
        lambda: tickets.start(force=True),
        tickets.classify,
        lambda: erase("tickets", ["a-5"]),
        lambda: tickets.call(texts.fetch, hashes),
        lambda: tickets.call(texts.compact),
    ):
        with naming(file.parent):
            act()
    result = cli("check")
    assert result.exit_code == 1
    assert str(file.parent) in result.stdout

    assert checked("--repair")["repairs"]["lost_texts"] == 0
    assert checked()["problems"] == []
    assert stored_texts(tickets) == sorted(row["text"] for row in rows)
    assert not tickets.stale_folders()
    assert tickets.classify()["texts"] == 3
    assert len(tickets.members(tickets.retrain())) == 33


def test_texts_under_the_wrong_hashes_are_found(tickets):
    tickets.add("a.jsonl", labelled("a", 4))
    swap_the_texts(text_files(tickets)[0])
    assert checked()["problems"][0]["problem"] == "lacks 4 of its 4 texts"


def test_texts_with_no_copy_are_named_and_left_out_until_one_turns_up(tickets):
    short = labelled("short", 1)
    long = lengthened([*labelled("b", 3), *unlabelled("u", 1)])
    tickets.add("a.jsonl", labelled("a", 30))
    tickets.add("b.jsonl", short + long)
    correct(tickets, "b-0", "财经")
    folder = text_files(tickets)[1].parent
    backup = folder.rename(tickets.lake.with_name("backup"))
    (tickets.source / "b.jsonl").unlink()

    result = cli("check", "--repair")
    assert result.exit_code == 0
    assert "Texts restored: 2." in result.stdout
    assert "Their records: b-1, b-2, u-0." in result.stdout
    assert (checked()["ok"], checked()["lost_texts"]) == (True, 3)
    assert not tickets.ingest()["unanswered"]
    assert len(tickets.members(tickets.retrain())) == 32
    with pytest.raises(Skip):
        tickets.classify()
    assert tickets.results()["b-1"] == ("财经", "person")

    tickets.add("again.jsonl", long[1:2], day=2)
    assert checked()["lost_texts"] == 2
    erase("tickets", ["b-2"])
    backup.rename(folder)
    with naming(folder):
        tickets.ingest(day=2)
    assert checked("--repair")["repairs"]["restored_texts"] == 1
    assert long[2]["text"] not in stored_texts(tickets)
    assert tickets.classify()["texts"] == 1


@pytest.mark.parametrize(
    ("stage", "name"),
    [("build", "arrays.npz"), ("build", "model.json"), ("matrix", "*"), ("start", "*")],
)
def test_a_damaged_champion_gives_way_to_the_last_sound_one(tickets, stage, name):
    tickets.add("a.jsonl", [*labelled("a", 30), *unlabelled("u", 3)])
    first, second = tickets.retrain(), tickets.retrain(force=True)
    assert tickets.champion() == second
    (file,) = stage_folder(tickets, second, stage).glob(name)
    cut_short(file)
    trained = min(tickets.members(first, "training"))
    with naming(file):
        erase("tickets", [trained])

    findings = checked("--repair")
    assert [(each["version"], each["location"]) for each in findings["problems"]] == [
        (second, str(file))
    ]
    assert findings["repairs"]["retired_versions"] == [second]
    assert tickets.champion() == first
    assert "damaged" in tickets.decision(first)[1]
    assert tickets.classify()["model_version"] == first
    erase("tickets", [trained])
    assert checked()["ok"]
    assert not tickets.stale_folders()


def test_a_lake_that_is_lost_altogether_is_made_again_from_the_source(tickets):
    rows = lengthened([*labelled("a", 30), *unlabelled("u", 3)])
    tickets.add("a.jsonl", rows)
    erase("tickets", ["a-0"])
    tickets.retrain()
    shutil.rmtree(tickets.lake)
    assert "no champion until the next retraining" in cli("check", "--repair").stdout
    assert stored_texts(tickets) == sorted(row["text"] for row in rows[1:])
    assert tickets.retrain() == tickets.champion()
    assert tickets.classify()["texts"] == 3


def test_a_matrix_that_lacks_rows_stops_the_run_that_would_learn_from_it(tickets):
    tickets.add("a.jsonl", labelled("a", 30))
    run_id = tickets.start()
    tickets.finish(run_id, until="matrix")
    folder = stage_folder(tickets, run_id, "matrix")
    drop_a_row(folder / "part-0.parquet")
    with naming(folder):
        tickets.finish(run_id)
    assert checked("--repair")["repairs"]["retired_versions"] == []
    with pytest.raises(Skip, match="repaired"):
        tickets.finish(run_id)
    assert tickets.retrain() == tickets.champion()


def test_an_outage_is_not_taken_for_damage(tickets, monkeypatch):
    tickets.add("a.jsonl", labelled("a", 6))
    open_to_read = filesystem.local.open_to_read

    def refuse_parquet(location):
        if location.endswith(".parquet"):
            raise PermissionError(13, "Permission denied", location)
        return open_to_read(location)

    monkeypatch.setattr(filesystem.local, "open_to_read", refuse_parquet)
    with pytest.raises(PermissionError):
        cli("check", "--repair")
    assert text_files(tickets)[0].exists()


def test_what_the_first_release_stored_is_sound(released):
    result = cli("check")
    assert result.exit_code == 0
    assert result.stdout.count("all sound") == 2


@pytest.mark.slow
def test_a_lake_on_hdfs_is_private_and_is_checked_and_repaired(tickets, hdfs, monkeypatch):
    lake = f"{hdfs}/checked-lake"
    monkeypatch.setenv("TEXTKNN_LAKE", lake)
    tickets.add("a.jsonl", lengthened(labelled("a", 30)))
    tickets.retrain()
    assert {mode & 0o077 for mode in modes(f"{lake}/v1").values()} == {0}

    (file,) = (each.name for each in filesystem.walk(lake) if "/texts/" in each.name)
    filesystem.delete(f"{lake}/{file}")
    put(f"{lake}/{file}", b"PAR1")
    with naming(f"{lake}/{file}"):
        tickets.start(force=True)
    assert checked("--repair")["repairs"]["restored_texts"] == 30
    erase("tickets", ["a-0"])
    assert (checked()["ok"], checked()["texts"]) == (True, 29)
    cli("corpus", "remove", "tickets", "--purge", "--yes")
    assert filesystem.list_folder(f"{lake}/v1") == []
