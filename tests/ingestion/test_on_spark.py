"""Ingest on Spark's executors leaves what the driver's own does, and no staged text."""

import random
import shutil

import pyarrow.parquet as pq
import pytest
from tests.fixtures.hdfs import modes
from tests.fixtures.records import labelled
from tests.ingestion.exports import DECEMBER, NOVEMBER, export
from tests.readers.mixed_sources import files_for
from tests.readers.samples import ROWS, json_lines, save

from textknn.ingestion import publishing
from textknn.readers import shared_reading
from textknn.readers.formats.chunk import CHUNK_BYTES
from textknn.stages import ingest

pytestmark = [pytest.mark.postgres, pytest.mark.spark]


@pytest.fixture(autouse=True)
def every_delivery_is_for_spark(monkeypatch):
    monkeypatch.setenv("TEXTKNN_SPARK_INGEST_MEGABYTES", "0")


def stored(corpus):
    """The corpus's records, files, problems and lake."""
    ours = f"corpus_id = (SELECT id FROM corpora WHERE name = '{corpus.name}')"
    queries = [
        f"SELECT id, text_hash, label FROM live_records WHERE {ours}",
        f"SELECT name, state, reason, texts FROM file_versions WHERE {ours}",
    ]
    files = corpus.lake.glob(f"v1/{corpus.name}-*/texts/*/*.parquet")
    texts = [row for file in files for row in pq.read_table(file).to_pylist()]
    assert corpus.stale_folders() == set()
    assert list(corpus.lake.glob("v1/*/staged")) == []
    return [sorted(rows, key=str) for rows in (*map(corpus.sql, queries), texts)]


def on_both_engines(new_corpus, *deliveries):
    """What each ingest says and leaves, once it has proved the same on both."""
    outcomes = {}
    for engine in "local", "spark":
        corpus, outcomes[engine] = new_corpus(engine, engine=engine), []
        for day, deliver in enumerate(deliveries, 1):
            deliver(corpus)
            outcomes[engine].append((corpus.ingest(day), stored(corpus)))
    assert outcomes["spark"] == outcomes["local"]
    return [account for account, _ in outcomes["spark"]]


def test_mixed_files_in_small_pieces_give_the_same_records_and_holds(new_corpus, monkeypatch):
    monkeypatch.setattr(shared_reading, "piece_bytes", lambda _: 30_000)

    def delivery(seeds):
        files = [files_for(random.Random(seed), f"{seed}-") for seed in seeds]
        return lambda corpus: [save(corpus.source, each) for each in files]

    accounts = on_both_engines(new_corpus, delivery(range(3)), delivery(range(3, 6)))
    assert all(account["added"] for account in accounts)
    assert any(account["held_now"] for account in accounts)


def test_a_file_of_several_chunks_keeps_its_line_numbers(new_corpus):
    padding = "x" * 8000
    count = 2 * CHUNK_BYTES // len(padding)
    rows = [{"text": f"{ROWS[n % 30][0]}{n % 900}", "code": padding} for n in range(count)]
    lines = "\n" + json_lines(rows) + "{broken\n"
    (account,) = on_both_engines(new_corpus, lambda corpus: save(corpus.source, {"a.jsonl": lines}))
    assert (account["added"], account["set_aside"]) == (count, 1)


def test_the_audit_compares_texts_that_the_executors_keep(new_corpus):
    def two_exports_with_the_same_ids(corpus):
        export(corpus, "a.csv", NOVEMBER)
        export(corpus, "b.csv", DECEMBER)

    (account,) = on_both_engines(new_corpus, two_exports_with_the_same_ids)
    assert [each["file"] for each in account["held_now"]] == ["b.csv"]
    assert "another text under 30 ids" in account["held_now"][0]["reason"]


def test_staged_texts_are_private_and_a_sweep_takes_those_of_a_killed_ingest(
    new_corpus, monkeypatch, tmp_path
):
    corpus = new_corpus("tickets", engine="spark")
    corpus.write("a.jsonl", labelled("a"))

    def fail(*_):
        (staged,) = corpus.lake.glob("v1/*/staged")
        assert {modes(folder)[""] for folder in (staged, *staged.iterdir())} == {0o700}
        shutil.copytree(staged, tmp_path / "left")
        raise ConnectionError(staged)

    with monkeypatch.context() as patch, pytest.raises(ConnectionError) as failure:
        patch.setattr(publishing.records, "apply", fail)
        corpus.ingest()
    (staged,) = failure.value.args
    assert not staged.exists()
    assert corpus.results() == {}

    (tmp_path / "left").rename(staged)
    corpus.configure(engine="local")
    assert corpus.ingest()["added"] == 90
    assert len(stored(corpus)[-1]) == 90


def test_only_a_large_delivery_asks_for_spark(new_corpus, monkeypatch):
    monkeypatch.setenv("TEXTKNN_SPARK_INGEST_MEGABYTES", "1")
    corpus = new_corpus("tickets", engine="spark")
    corpus.write("small.jsonl", labelled("a"))
    assert ingest.run("tickets", may_start_spark=False)["added"] == 90
    corpus.write("large.jsonl", labelled("b", remark="x" * 12_000))
    with pytest.raises(ingest.NeedsSpark):
        ingest.run("tickets", may_start_spark=False)
    assert ingest.run("tickets", engine="local", may_start_spark=False)["added"] == 90
