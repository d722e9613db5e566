"""Nothing leaves the lake unless the database that owns it says so."""

import ast
import shutil
import subprocess
from pathlib import Path

import pytest
from tests.fixtures.lake import (
    checked,
    cli,
    copy_database,
    lake_files,
    lengthened,
    stored_texts,
    switch_database,
    text_files,
)
from tests.fixtures.postgres import new_database
from tests.fixtures.records import labelled

import textknn
from textknn.erasure.records import erase
from textknn.errors import InputError
from textknn.installation.postgres import PrivatePostgres
from textknn.installation.postgres_programs import postgres_programs
from textknn.settings.corpus import corpus_file
from textknn.stages import prune
from textknn.store import corpora, database, sweeping, texts
from textknn.store.database import connect
from textknn.store.lake import LakeDamage
from textknn.store.ownership import NotOwner

pytestmark = pytest.mark.postgres


def texts_of(*rows):
    return sorted(row["text"] for some in rows for row in some)


@pytest.mark.parametrize("has_a_corpus", [False, True])
def test_a_task_that_lands_on_another_database_deletes_nothing(
    tickets, postgres_server, monkeypatch, has_a_corpus
):
    tickets.add("a.jsonl", labelled("a", 6))
    stored, before = tickets.call(lambda db, corpus: corpus), lake_files(tickets)
    other = new_database(postgres_server)
    addresses = iter([tickets.url])
    monkeypatch.setattr(database, "database_url", lambda: next(addresses, other))
    with pytest.raises(InputError, match="leads to another database"):
        tickets.ingest()

    with connect() as db:
        if has_a_corpus:
            assert corpora.register(db, "tickets").id == stored.id
        for sweep in (sweeping.sweep, sweeping.sweep_texts):
            with pytest.raises(InputError, match="leads to another database"):
                sweep(db, stored)
    assert lake_files(tickets) == before


def test_two_databases_share_a_lake_and_a_corpus_name(tickets, postgres_server, monkeypatch):
    rows, first = labelled("a", 6), tickets.url
    tickets.add("a.jsonl", rows)
    before = lake_files(tickets)
    switch_database(monkeypatch, tickets, new_database(postgres_server))
    tickets.ingest()
    erase("tickets", ["a-0"])
    assert stored_texts(tickets) == texts_of(rows[1:])
    cli("corpus", "remove", "tickets", "--purge", "--yes")
    assert lake_files(tickets) == before
    switch_database(monkeypatch, tickets, first)
    assert checked()["ok"]


def test_an_older_backup_changes_nothing_until_it_takes_over_and_keeps_the_newer_texts(
    tickets, postgres_server, monkeypatch
):
    old, new = lengthened(labelled("a", 30)), lengthened(labelled("b", 6))
    tickets.add("a.jsonl", old)
    run_id = tickets.retrain()
    original, backup = tickets.url, copy_database(postgres_server, tickets.url)
    tickets.add("b.jsonl", new, day=2)
    erase("tickets", ["b-0"])
    texts_now, before = stored_texts(tickets), lake_files(tickets)
    shutil.rmtree(tickets.source)
    tickets.source.mkdir()

    switch_database(monkeypatch, tickets, backup)
    for act in (
        tickets.ingest,
        lambda: prune.run(run_id),
        lambda: erase("tickets", ["a-0"]),
        lambda: cli("corpus", "remove", "tickets", "--purge", "--yes"),
    ):
        with pytest.raises(NotOwner, match="check --repair --take-over"):
            act()
    assert [problem["kind"] for problem in checked("--repair")["problems"]] == ["owner"]
    assert lake_files(tickets) == before
    assert corpus_file("tickets").exists()

    assert checked("--repair", "--take-over")["repairs"]["adopted_texts"] == 5
    tickets.add("c.jsonl", new[1:2], day=3)
    assert stored_texts(tickets) == texts_now == texts_of(old, new[1:])
    assert checked()["ok"]
    switch_database(monkeypatch, tickets, original)
    with pytest.raises(NotOwner):
        tickets.ingest()


def test_a_copy_that_missed_only_a_retraining_leaves_its_model_alone(
    tickets, postgres_server, monkeypatch
):
    tickets.add("a.jsonl", labelled("a", 30))
    first = tickets.retrain()
    staging = copy_database(postgres_server, tickets.url)
    tickets.retrain(force=True)
    before = lake_files(tickets)
    switch_database(monkeypatch, tickets, staging)
    with pytest.raises(NotOwner):
        prune.run(first)
    assert lake_files(tickets) == before


def test_texts_that_a_copy_merged_come_back_to_the_original(tickets, postgres_server, monkeypatch):
    rows = lengthened(labelled("a", 6))
    for number in range(2):
        tickets.add(f"{number}.jsonl", rows[number::2])
    original = tickets.url
    switch_database(monkeypatch, tickets, copy_database(postgres_server, original))
    monkeypatch.setattr(texts, "MOST_SMALL_FILES", 2)
    tickets.call(texts.compact)
    tickets.call(sweeping.sweep)
    shutil.rmtree(tickets.source)

    switch_database(monkeypatch, tickets, original)
    assert checked("--repair", "--take-over")["repairs"]["restored_texts"] == 6
    assert stored_texts(tickets) == texts_of(rows)


def test_a_dump_restored_on_a_new_server_goes_on_working(tickets, tmp_path, monkeypatch):
    rows = labelled("a", 6)
    tickets.add("a.jsonl", rows[:3])
    server = PrivatePostgres(tmp_path / "server")
    server.hold()
    try:
        url, programs = new_database(server), postgres_programs()
        dump = subprocess.check_output([programs / "pg_dump", "--no-owner", tickets.url])
        restore = [programs / "psql", "--quiet", "--set=ON_ERROR_STOP=1", url]
        subprocess.run(restore, input=dump, check=True, capture_output=True)
        switch_database(monkeypatch, tickets, url)
        tickets.add("b.jsonl", rows[3:], day=2)
        erase("tickets", ["a-0"])
        assert stored_texts(tickets) == texts_of(rows[1:])
        assert not tickets.stale_folders()
    finally:
        server.release()


def test_a_new_lake_is_not_written_to_by_an_old_database(tickets, tmp_path, monkeypatch):
    tickets.add("a.jsonl", labelled("a", 6))
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("TEXTKNN_LAKE", str(tmp_path / "empty"))
        with pytest.raises(LakeDamage, match=r"`lake` setting.*check --repair"):
            tickets.add("b.jsonl", labelled("b", 6), day=2)
    assert not (tmp_path / "empty").exists()
    assert tickets.ingest(day=2)["kept"] == 6


def test_an_older_lake_keeps_the_only_copy_of_texts_that_were_merged_since(tickets, monkeypatch):
    rows = lengthened(labelled("a", 6))
    for number in range(2):
        tickets.add(f"{number}.jsonl", rows[number::2])
    backup = shutil.copytree(tickets.lake, tickets.lake.with_name("backup"))
    monkeypatch.setattr(texts, "MOST_SMALL_FILES", 2)
    tickets.call(texts.compact)
    shutil.rmtree(tickets.lake)
    backup.rename(tickets.lake)
    shutil.rmtree(tickets.source)

    with pytest.raises(LakeDamage):
        tickets.call(sweeping.sweep)
    assert checked("--repair")["repairs"]["lost_texts"] == 0
    assert stored_texts(tickets) == texts_of(rows)


def test_a_released_lake_goes_only_to_the_database_that_names_its_files(
    released, postgres_server, monkeypatch
):
    hotline = released.hotline
    current, outdated = hotline.url, copy_database(postgres_server, hotline.url)
    switch_database(monkeypatch, hotline, outdated)
    newest = hotline.value("SELECT max(id) FROM text_files WHERE corpus_id = 1")
    hotline.sql(f"DELETE FROM texts WHERE text_file_id = {newest}")
    hotline.sql(f"DELETE FROM text_files WHERE id = {newest}")
    before = lake_files(hotline)
    with pytest.raises(NotOwner, match="texts that this database does not know"):
        hotline.ingest(day=5)
    assert lake_files(hotline) == before

    switch_database(monkeypatch, hotline, current)
    folder = text_files(hotline)[0].parent
    shutil.copytree(folder, folder.with_name("part-left-by-a-failed-compaction"))
    hotline.ingest(day=5)
    assert not hotline.stale_folders()
    assert checked("--corpus", "hotline")["ok"]
    assert (folder.parents[1] / "owner.json").exists()


def test_a_damaged_mark_is_no_permission_to_delete(tickets):
    tickets.add("a.jsonl", labelled("a", 6))
    (mark,) = tickets.lake.rglob("owner.json")
    mark.write_text("")
    with pytest.raises(NotOwner, match=r"damaged owner\.json"):
        tickets.ingest()
    assert checked("--repair", "--take-over")["ok"]
    tickets.ingest()


def modules_that_use(*functions):
    """For each module that calls or imports any of these names, the modules that it imports."""
    package, found = Path(textknn.__file__).parent, {}
    for file in package.rglob("*.py"):
        nodes = list(ast.walk(ast.parse(file.read_text("utf-8"))))
        names = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
        names |= {node.name for node in nodes if isinstance(node, ast.alias)}
        if names & set(functions):
            imports = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
            found[str(file.relative_to(package))] = imports
    return found


def test_no_other_module_deletes_from_the_lake():
    through_the_file_system = {
        module
        for module, imports in modules_that_use("delete", "move").items()
        if imports & {"textknn", "textknn.filesystem"} and not module.startswith("filesystem/")
    }
    # These delete only the temporary files that they make themselves.
    tidy = {"atomic.py", "engine/exchange.py", "engine/spark_jobs.py", "engine/spark_scratch.py"}
    assert through_the_file_system == {"store/sweeping.py", *tidy}

    # Only the store knows where the lake's files are. Its `address` knows only Postgres.
    directly = {
        module
        for module, imports in modules_that_use("rmtree", "rmdir", "unlink", "rename").items()
        if any(name.startswith("textknn.store") for name in imports - {"textknn.store.address"})
    }
    # These two unlink a corpus's TOML file.
    assert directly == {"store/purging.py", "cli/corpora.py"}
