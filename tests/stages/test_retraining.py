from concurrent.futures import ThreadPoolExecutor

import pyarrow.parquet as pq
import pytest
from tests.fixtures.records import NEW_WORD, labelled, scrambled, unlabelled

from textknn.cli.summary import describe
from textknn.erasure.records import erase
from textknn.settings.stages import RUN_STAGES
from textknn.stages import build, failure, matrix
from textknn.store import review, summary, texts
from textknn.store.runs import STORED_FEATURES

pytestmark = pytest.mark.postgres

RECOMPUTED = """
WITH per_class AS (
    SELECT
        count(*) FILTER (WHERE p.label = c.label AND p.predicted = c.label)::float8 AS hits,
        count(*) FILTER (WHERE p.label = c.label) AS support,
        count(*) FILTER (WHERE p.predicted = c.label) AS claimed
    FROM (SELECT DISTINCT label FROM held_out_predictions) c, held_out_predictions p
    GROUP BY c.label
)
SELECT sum(hits) / sum(support), avg(hits / greatest(claimed, 1)), avg(hits / support),
    avg(2 * hits / (support + claimed))
FROM per_class
"""
# Words of a generated text have no statistics for the learned ranking to learn from.
DISCOVERY = {"discover": True, "ranking": "thresholds", "min_cohesion": 30}


def row_counts(corpus):
    tables = corpus.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'textknn'")
    return {name: corpus.value(f"SELECT count(*) FROM {name}") for (name,) in tables}


def test_the_summary_equals_metrics_recomputed_by_sql(tickets):
    rows = labelled("a", 200)
    tickets.add("a.jsonl", [{**row, "label": "体育"} for row in rows[:40]] + rows[40:])
    tickets.retrain(key="night")
    result = summary.of("tickets", "night")
    names = ("accuracy", "macro_precision", "macro_recall", "macro_f1")
    assert [result[name] for name in names] == pytest.approx(tickets.sql(RECOMPUTED)[0])
    assert 0.5 < result["accuracy"] < 1
    assert (result["documents"], result["promoted"]) == (200, True)
    assert f"accuracy {result['accuracy']:.2%}" in describe(result)
    assert tickets.value("SELECT sum(documents) FROM confusion") == result["held_out"]
    assert tickets.value("SELECT count(*) FROM features") == min(
        result["features"], STORED_FEATURES
    )


@pytest.mark.parametrize("engine", ["local", pytest.param("spark", marks=pytest.mark.spark)])
def test_a_discovered_word_is_one_term_in_the_same_runs_matrix(new_corpus, engine):
    import jieba

    assert NEW_WORD not in jieba.Tokenizer().lcut(f"{NEW_WORD}来了")
    corpus = new_corpus("novel", engine=engine, method="knn", **DISCOVERY)
    rows = labelled("a", word=NEW_WORD)
    corpus.add("a.jsonl", rows)
    run_id = corpus.retrain()
    assert NEW_WORD in corpus.dictionary()
    (folder,) = corpus.lake.glob(f"v1/*/runs/{run_id}/matrix-*")
    counted = {
        row["id"]: dict(zip(row["terms"], row["counts"], strict=True)).get(NEW_WORD, 0)
        for row in pq.read_table(folder).to_pylist()
    }
    training = corpus.members(run_id, "training")
    assert counted == {
        row["id"]: row["text"].count(NEW_WORD) for row in rows if row["id"] in training
    }


def test_discovery_reads_unlabelled_texts_and_never_held_out_ones(new_corpus):
    corpus = new_corpus("news", **DISCOVERY)
    rows = labelled("a", word=NEW_WORD) + unlabelled("u", 40, word=NEW_WORD)
    corpus.add("a.jsonl", rows)
    run_id = corpus.retrain()
    held_out = corpus.members(run_id, "held_out")
    counts = [row["text"].count(NEW_WORD) for row in rows if row["id"] not in held_out]
    assert sum(counts) < sum(row["text"].count(NEW_WORD) for row in rows)
    assert corpus.value(f"SELECT count FROM live_dictionary WHERE word = '{NEW_WORD}'") == sum(
        counts
    )


def test_a_forced_second_run_gives_the_same_dictionary(new_corpus):
    corpus = new_corpus("news", **DISCOVERY)
    corpus.add("a.jsonl", labelled("a", word=NEW_WORD))
    corpus.retrain()
    first = corpus.dictionary()
    assert corpus.retrain(force=True) == corpus.champion()
    assert corpus.dictionary() == first
    changes = corpus.sql("SELECT words_added, words_removed, changed_share FROM runs ORDER BY id")
    assert changes[0][:2] == (len(first), 0)
    assert changes[0][2] > 0
    assert changes[1] == (0, 0, 0)


def test_a_cleared_day_leaves_no_second_rows_and_no_stale_files(tickets):
    tickets.add("a.jsonl", labelled("a"))
    run_id = tickets.start(key="night")
    results, counts = tickets.finish(run_id), row_counts(tickets)
    tickets.ingest()
    assert tickets.start(key="night") == run_id
    assert tickets.finish(run_id) == results
    assert row_counts(tickets) == counts
    assert not tickets.stale_folders()


def test_a_day_cleared_half_way_after_more_data_came_starts_afresh(tickets):
    tickets.add("a.jsonl", labelled("a"))
    abandoned = tickets.start(key="night")
    tickets.finish(abandoned, until="select")
    tickets.add("b.jsonl", labelled("b", 30))
    run_id = tickets.retrain(key="night")
    assert tickets.sql("SELECT DISTINCT run_id FROM features") == [(run_id,)]
    assert not (next(tickets.lake.glob("v1/*/runs")) / str(abandoned)).exists()


def test_a_retry_beside_a_live_attempt_stores_everything_once(tickets):
    from importlib import import_module

    tickets.add("a.jsonl", labelled("a"))
    run_id = tickets.start()
    with ThreadPoolExecutor(2) as pool:
        for name in RUN_STAGES:
            one, other = pool.map(import_module(f"textknn.stages.{name}").run, [run_id] * 2)
            assert one == other
    assert tickets.value("SELECT count(*) FROM features") == tickets.value(
        f"SELECT least(features, {STORED_FEATURES}) FROM runs"
    )
    assert tickets.value("SELECT count(*) FROM decisions") == 1
    assert not tickets.stale_folders()


@pytest.mark.parametrize(("before", "failing"), [("discover", matrix), ("select", build)])
def test_a_failed_lake_write_is_retried_while_the_champion_answers(tickets, before, failing):
    import resource
    import signal

    tickets.add("a.jsonl", labelled("a") + unlabelled("u"))
    champion = tickets.retrain()
    tickets.add("b.jsonl", labelled("b"), day=2)
    run_id = tickets.start(day=2, key="night")
    tickets.finish(run_id, until=before)

    # As on a full disk: files can be opened, and writing fails part-way.
    limit = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limit[1]))
    try:
        with pytest.raises(OSError):
            failing.run(run_id)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limit)
        signal.signal(signal.SIGXFSZ, handler)
    failure.record("tickets", "retrain", "night", "the disk is full")
    assert summary.of("tickets", "night")["status"] == "failed"
    assert tickets.classify()["model_version"] == champion
    assert not tickets.stale_folders()

    assert tickets.finish(run_id)["promote"]["promoted"]
    assert not tickets.stale_folders()


def test_what_a_killed_attempt_left_behind_is_swept(tickets):
    tickets.add("a.jsonl", labelled("a"))
    run_id = tickets.start()
    (root,) = tickets.lake.glob("v1/*")
    for folder in (f"runs/{run_id}/matrix-killed", "runs/999/start-killed", "texts/part-killed"):
        (root / folder).mkdir(parents=True)
        (root / folder / "part-0.parquet").write_bytes(b"PAR1 cut short")
    assert tickets.finish(run_id)["promote"]["promoted"]
    assert not tickets.stale_folders()


def test_many_small_ingests_are_merged_and_every_text_is_still_found(tickets):
    rows = labelled("a", 72)
    for number in range(24):
        tickets.add(f"{number}.jsonl", rows[number::24])
    tickets.retrain()
    assert len(list(tickets.lake.glob("v1/*/texts/*"))) == 1
    erase("tickets", ["a-5"])
    hashes = tickets.call(review.hashes_of, ["a-7"])
    assert tickets.call(texts.fetch, [hashes["a-7"]])["text"].to_pylist() == [rows[7]["text"]]
    (folder,) = tickets.lake.glob("v1/*/texts/*")
    assert pq.read_table(folder).num_rows == len(tickets.members(tickets.start())) == 71


def test_retention_spares_the_champion_and_its_rollback_target(tickets):
    tickets.configure(keep_versions=1)
    tickets.add("a.jsonl", labelled("a"))
    oldest, target, champion = (tickets.retrain(day, force=True) for day in (1, 2, 3))
    tickets.add("a.jsonl", scrambled(labelled("a")), day=4)
    refused, newest = (tickets.retrain(day, force=True) for day in (4, 5))
    assert tickets.champion() == champion
    kept = {target, champion, newest}
    assert {int(path.name) for path in tickets.lake.glob("v1/*/runs/*")} == kept
    assert {run for (run,) in tickets.sql("SELECT run_id FROM held_out_predictions")} == kept
    assert {
        run for (run,) in tickets.sql("SELECT model_version FROM metrics_over_time")
    } == kept | {oldest, refused}
