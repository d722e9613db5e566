import shutil

import pytest
from tests.fixtures.lake import lake_files
from tests.fixtures.records import labelled

from textknn import filesystem
from textknn.errors import InputError
from textknn.settings.corpus import corpus_file
from textknn.stages import ingest, matrix
from textknn.stages.attempt import Attempt
from textknn.store.purging import purge

pytestmark = pytest.mark.postgres


def assert_nothing_is_left(corpus):
    assert corpus.sql("SELECT name FROM corpora UNION SELECT corpus FROM purged_folders") == []
    assert list(corpus.lake.glob("v1/*")) == []
    assert not corpus_file(corpus.name).exists()


def test_an_ingest_that_has_read_its_settings_does_not_bring_the_corpus_back(tickets, monkeypatch):
    tickets.add("a.jsonl", labelled("a", 6))
    load_corpus = ingest.load_corpus

    def load_and_be_purged(name):
        settings = load_corpus(name)
        purge(name)
        return settings

    monkeypatch.setattr(ingest, "load_corpus", load_and_be_purged)
    with pytest.raises(InputError, match="no corpus"):
        tickets.ingest()
    assert_nothing_is_left(tickets)


def test_a_stage_that_writes_after_the_purge_leaves_no_file(tickets, monkeypatch):
    tickets.add("a.jsonl", labelled("a", 30))
    run_id = tickets.start()
    tickets.finish(run_id, until="discover")
    build_matrix, folder = matrix.build_matrix, Attempt.folder

    def build_in_memory(texts, analyzer):
        built = build_matrix(texts, analyzer).cache()
        built.collect()
        return built

    def purge_and_name_a_folder(attempt):
        purge("tickets")
        return folder(attempt)

    monkeypatch.setattr(matrix, "build_matrix", build_in_memory)
    monkeypatch.setattr(Attempt, "folder", purge_and_name_a_folder)
    with pytest.raises(InputError, match="purged"):
        matrix.run(run_id)
    assert_nothing_is_left(tickets)


def test_files_go_only_after_the_rows_and_a_second_purge_finishes_the_work(tickets, monkeypatch):
    tickets.add("a.jsonl", labelled("a", 6))

    def refuse(location):
        assert tickets.value("SELECT count(*) FROM corpora") == 0
        raise PermissionError(location)

    with monkeypatch.context() as outage, pytest.raises(PermissionError):
        outage.setattr(filesystem, "delete", refuse)
        purge("tickets")
    assert lake_files(tickets)
    purge("tickets")
    assert_nothing_is_left(tickets)
    with pytest.raises(InputError, match="no corpus"):
        purge("tickets")


def test_a_corpus_whose_lake_is_gone_can_be_purged(tickets):
    tickets.add("a.jsonl", labelled("a", 6))
    shutil.rmtree(tickets.lake)
    purge("tickets")
    assert_nothing_is_left(tickets)
