import json
from datetime import date

import pytest
from tests.fixtures.commands import command
from tests.fixtures.records import document, labelled, unlabelled

from textknn.cli.summary import describe
from textknn.erasure.records import erase
from textknn.errors import InputError, Skip
from textknn.store import overview, summary

pytestmark = pytest.mark.postgres


def test_every_unlabelled_record_is_answered_once_there_is_a_champion(tickets):
    new = unlabelled("u", 6)
    tickets.write("a.jsonl", labelled("a"))
    tickets.add("u.jsonl", [*new, {**new[0], "id": "copy"}, {"id": "marks", "text": "！！！"}])
    with pytest.raises(Skip, match="no champion"):
        tickets.classify()
    version = tickets.retrain()
    batch = tickets.classify(key="asset")
    assert (batch["texts"], batch["model_version"]) == (7, version)
    results = tickets.results()
    expected = {row["id"]: (row["label"], "model") for row in labelled("u", 6)}
    assert expected.items() <= results.items()
    assert (results["copy"], results["a-1"]) == (("体育", "model"), ("财经", "person"))
    assert results["marks"] == (None, "model")
    assert tickets.value("SELECT reason FROM results WHERE id = 'marks'")
    assert len(results) == tickets.value("SELECT count(*) FROM results") == 98

    assert tickets.classify(key="asset") == batch
    with pytest.raises(Skip):
        tickets.classify(key="next")
    assert not tickets.ingest()["unanswered"]


def test_a_new_champion_relabels_only_on_request_and_drift_counts_a_text_once(tickets):
    tickets.write("a.jsonl", labelled("a"))
    tickets.add("u.jsonl", unlabelled("u", 6, date="2026-03-01"))
    first = tickets.retrain()
    tickets.classify()
    second = tickets.retrain(day=2, force=True)
    tickets.add("v.jsonl", unlabelled("v", 4, classes=["体育"], date="2026-03-02"), day=2)
    tickets.classify()

    def versions():
        return tickets.sql(
            "SELECT model_version, count(*) FROM results WHERE labelled_by = 'model' "
            "GROUP BY 1 ORDER BY 1"
        )

    assert versions() == [(first, 6), (second, 4)]
    assert tickets.classify(relabel=True, since="2026-03-02")["texts"] == 4
    tickets.classify(relabel=True)
    assert versions() == [(second, 10)]

    assert tickets.sql("SELECT day::text, texts FROM drift ORDER BY day") == [
        ("2026-03-01", 6),
        ("2026-03-02", 4),
    ]
    shares = tickets.sql("SELECT share FROM class_drift WHERE label = '体育' ORDER BY day")
    assert [share for (share,) in shares] == pytest.approx([1 / 3, 1])
    assert tickets.value("SELECT mean_confidence FROM drift ORDER BY day") == pytest.approx(
        tickets.value("SELECT avg(confidence) FROM results WHERE id LIKE 'u-%'")
    )


def assert_drift_is_that_of_the_results(corpus):
    """The oracle is the `results` view, whose ids here start with their day."""
    answers = (
        "(SELECT '2026-03-0' || left(id, 1) AS day, * FROM results "
        "WHERE labelled_by = 'model') answers"
    )
    assert corpus.sql(
        "SELECT day::text, label, texts FROM class_drift ORDER BY 1, 2"
    ) == corpus.sql(f"SELECT day, label, count(*) FROM {answers} GROUP BY 1, 2 ORDER BY 1, 2")
    expected = corpus.sql(
        "SELECT day, count(*), round(avg(confidence)::numeric, 6), "
        "avg((label IS NULL)::int)::float8, "
        f"array_agg(DISTINCT model_version) FROM {answers} GROUP BY 1 ORDER BY 1"
    )
    assert expected == corpus.sql(
        "SELECT day::text, texts, round(mean_confidence::numeric, 6), unanswered_share, "
        "model_versions FROM drift ORDER BY 1"
    )


def test_drift_follows_a_relabel_and_an_erasure_and_names_batches_and_models(tickets):
    tickets.write("a.jsonl", labelled("a"))
    tickets.write("1.jsonl", unlabelled("1", 8, classes=["体育", "旅游"], date="2026-03-01"))
    tickets.add("2.jsonl", unlabelled("2", 4, classes=["旅游"], date="2026-03-02"), day=2)
    first = tickets.retrain(day=2)
    first_batch = tickets.classify()["batch"]
    assert_drift_is_that_of_the_results(tickets)

    tickets.add("b.jsonl", labelled("b", 30, classes=["旅游"]), day=3)
    second = tickets.retrain(day=3)
    second_batch = tickets.classify(relabel=True, since="2026-03-02")["batch"]
    assert_drift_is_that_of_the_results(tickets)
    assert tickets.sql("SELECT day::text, share FROM class_drift WHERE label = '旅游'") == [
        ("2026-03-02", 1)
    ]
    assert tickets.sql("SELECT batches FROM drift ORDER BY day") == [
        ([first_batch],),
        ([second_batch],),
    ]
    sources = tickets.call(overview.drift_sources, date(2026, 3, 1))
    assert [(row.model_version, row.texts, row.last_batch) for row in sources] == [
        (second, 4, second_batch),
        (first, 8, first_batch),
    ]

    erase("tickets", ["1-0", "2-0", "2-1", "2-2", "2-3"])
    assert tickets.sql("SELECT day::text, texts FROM drift") == [("2026-03-01", 7)]
    assert_drift_is_that_of_the_results(tickets)


def test_a_relabel_that_has_nothing_to_do_fails(tickets):
    tickets.add("a.jsonl", labelled("a") + unlabelled("u", date="2026-03-01"))
    with pytest.raises(InputError, match="Nothing was relabelled: there is no champion"):
        tickets.classify(relabel=True)
    tickets.retrain()
    tickets.classify()
    with pytest.raises(InputError, match="no unlabelled record is dated 2026-03-02 or later"):
        tickets.classify(relabel=True, since="2026-03-02")
    with pytest.raises(InputError, match="Relabel is off"):
        tickets.classify(since="2026-03-01")


def test_a_target_precision_sets_the_least_confidence_and_is_shown(tickets):
    # Texts on two topics, each labelled with one of them, are what the model must abstain on.
    def mixed(prefix, count):
        texts = (
            document("体育", f"{prefix}{n}") + document("财经", f"{prefix}{n}")
            for n in range(count)
        )
        return [{"id": f"{prefix}-{n}", "text": text} for n, text in enumerate(texts)]

    doubtful = [row | {"label": ("体育", "财经")[n % 2]} for n, row in enumerate(mixed("m", 150))]
    tickets.configure(target_precision=0.9)
    tickets.write("a.jsonl", labelled("a", 300) + doubtful)
    tickets.add("u.jsonl", unlabelled("u") + mixed("v", 20))
    tickets.retrain(key="night")
    tickets.classify()
    least, share = tickets.sql("SELECT min_confidence, answered_share FROM thresholds")[0]
    answers = tickets.sql("SELECT label, confidence FROM results WHERE labelled_by = 'model'")
    abstains = [label is None for label, _ in answers]
    assert abstains == [confidence < least for _, confidence in answers]
    assert set(abstains) == {True, False}
    sentence = f"90% is reached: from a confidence of {least:.4g}, {share:.1%} of"
    assert sentence in command("status")
    assert sentence in describe(summary.of("tickets", "night"))

    tickets.configure(target_precision=0.999)
    (state,) = json.loads(command("status", "--json"))
    assert [problem["kind"] for problem in state["problems"]] == ["imprecise"]
