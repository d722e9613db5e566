"""A stage goes to the shared Spark driver only if it will use Spark, whatever its DAG is named."""

import pytest
from tests.fixtures.records import labelled

pytestmark = [pytest.mark.airflow, pytest.mark.postgres]


def test_a_task_takes_the_engine_of_its_run_or_its_corpus(tickets):
    from textknn.services.tasks import _engine

    tickets.add("a.jsonl", labelled("a"))
    own, overridden = tickets.start(), tickets.start(engine="spark")
    assert [_engine(subject) for subject in ("tickets", own, overridden)] == [
        "local",
        "local",
        "spark",
    ]
    tickets.configure(engine=None)
    by_default = tickets.start()
    assert [_engine(subject) for subject in ("tickets", own, by_default)] == [
        "spark",
        "local",
        "spark",
    ]
