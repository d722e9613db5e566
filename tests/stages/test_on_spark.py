"""Spark gives what the local engine does, with word decisions, corrections, sets and levels."""

import pyarrow.parquet as pq
import pytest
from tests.fixtures.kinds import LEVEL_COLUMNS, PARENTS, with_sets
from tests.fixtures.records import NEW_WORD, document, labelled, unlabelled, wrongly_joined

from textknn.stages import queue
from textknn.store import review, words
from textknn.store.database import Window

pytestmark = [pytest.mark.postgres, pytest.mark.spark]

DISCOVERY = {"discover": True, "ranking": "thresholds", "min_cohesion": 30}
# jieba cuts it, and it is in too few texts for discovery to find.
ADDED_WORD = "岚汐湾区"


def term_counts(corpus, run_id):
    """How often each term is in each training record, by the run's matrix."""
    (folder,) = corpus.lake.glob(f"v1/*/runs/{run_id}/matrix-*")
    rows = pq.read_table(folder).to_pylist()
    return {row["id"]: dict(zip(row["terms"], row["counts"], strict=True)) for row in rows}


def terms(counts):
    return set().union(*counts.values())


def test_rejected_and_added_words_decide_the_terms(new_corpus):
    rows = labelled("a", word=NEW_WORD)
    for row in rows[:3]:
        row["text"] += f"{ADDED_WORD}。"
    outcomes = {}
    for engine in "local", "spark":
        corpus = new_corpus(engine, engine=engine, method="knn", **DISCOVERY)
        corpus.add("a.jsonl", rows)
        before = term_counts(corpus, corpus.retrain())
        assert NEW_WORD in terms(before)
        assert ADDED_WORD not in terms(before)

        corpus.call(words.decide, {NEW_WORD: None}, "rejected", "ann")
        corpus.call(words.decide, {ADDED_WORD: None}, "added", "ann")
        after = term_counts(corpus, corpus.retrain(day=2))
        assert NEW_WORD not in terms(after)
        assert ADDED_WORD in terms(after)
        outcomes[engine] = before, after, corpus.dictionary()
    assert outcomes["spark"] == outcomes["local"]


def test_a_correction_acts_at_once_and_is_learnt_by_the_next_run(new_corpus):
    trip = {"id": "trip", "text": document("旅游", 1)}
    outcomes = {}
    for engine in "local", "spark":
        corpus = new_corpus(engine, engine=engine)
        corpus.add("a.jsonl", [*labelled("a"), *unlabelled("u"), trip])
        corpus.retrain()
        corpus.classify()
        assert corpus.results()["trip"][0] != "旅游"

        hashes = corpus.call(review.hashes_of, ["trip", "a-0"])
        corpus.call(review.correct, {hashes["trip"]: "旅游", hashes["a-0"]: "财经"}, "ann")
        corpus.add("b.jsonl", [{"id": "alike", "text": trip["text"] + "好"}], day=2)
        corpus.classify()
        results = corpus.results()
        assert (results["trip"], results["alike"]) == (("旅游", "person"), ("旅游", "model"))

        run_id = corpus.retrain(day=2)
        (matrix,) = corpus.lake.glob(f"v1/*/runs/{run_id}/matrix-*")
        learnt = {row["id"]: row["label"] for row in pq.read_table(matrix).to_pylist()}
        assert (learnt["trip"], learnt["a-0"]) == ("旅游", "财经")
        held_out = f"SELECT id, predicted FROM held_out_predictions WHERE run_id = {run_id}"
        queue.run(corpus.name)
        queued = corpus.call(review.queue, Window(20))
        assert queued
        outcomes[engine] = results, learnt, sorted(corpus.sql(held_out)), queued
    assert outcomes["spark"] == outcomes["local"]


def test_sets_of_paths_get_the_same_scores_threshold_and_answers(new_corpus):
    a_row_for_each_label = [
        {"id": row["id"], "text": row["text"], "parent": PARENTS[topic], "child": topic}
        for row in with_sets("a")
        for topic in row["label"]
    ]
    open_rows = [
        {"id": row["id"], "text": row["text"], "parent": "", "child": ""}
        for row in with_sets("u", 12)
    ]
    kind = {"label_column": LEVEL_COLUMNS, "label_separator": "|"}
    outcomes = {}
    for engine in "local", "spark":
        corpus = new_corpus(engine, engine=engine, target_precision=0.9, **kind)
        corpus.add("a.jsonl", a_row_for_each_label + open_rows)
        run_id = corpus.retrain()
        corpus.classify()
        scores = {
            table: corpus.sql(
                f"SELECT to_jsonb(t) - 'run_id' FROM {table} t WHERE run_id = {run_id} ORDER BY 1"
            )
            for table in ("held_out_predictions", "metrics", "level_metrics", "thresholds")
        }
        answers = corpus.sql(
            "SELECT id, label, confidence, labels FROM results "
            f"WHERE corpus = '{engine}' AND labelled_by = 'model' ORDER BY id"
        )
        assert all(scores.values())
        assert any(len(labels) > 1 and " > " in label for _, label, _, labels in answers if label)
        outcomes[engine] = scores, answers
    assert outcomes["spark"] == outcomes["local"]


def test_both_engines_remove_the_same_joins(new_corpus):
    outcomes = {}
    for engine in "local", "spark":
        corpus = new_corpus(engine, engine=engine, method="knn", discover=True)
        corpus.add("a.jsonl", [*wrongly_joined("a", "这是"), *labelled("b")])
        run_id = corpus.start()
        corpus.finish(run_id, until="matrix")
        assert "这是" not in terms(term_counts(corpus, run_id))
        columns = "word, split, rule, count, contexts"
        query = f"SELECT {columns} FROM dictionary_words WHERE run_id = {run_id} ORDER BY word"
        outcomes[engine] = corpus.sql(query)
    assert outcomes["spark"] == outcomes["local"]
    assert ("这是", True) in [row[:2] for row in outcomes["local"]]
