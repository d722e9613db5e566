import pytest
from tests.fixtures.records import labelled, unlabelled

from textknn.errors import Skip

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
