"""The figures beside a word, and that nothing but the records decides them."""

import random
from collections import Counter
from datetime import date, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom
from tests.fixtures.dated import DAYS, SINCE, Tickets

from textknn.rising import sample
from textknn.rising.chance import Volume
from textknn.rising.periods import NothingToCompare, Period, choose_period

NAME = "锦澜雅苑"


@pytest.fixture
def tickets():
    tickets = Tickets()
    first, *_ = tickets.about(NAME, "搅拌站", count=24)
    tickets.add(first["text"], first["label"])
    tickets.about(NAME, count=2, days_ago=20)
    tickets.about(NAME, count=1, days_ago=100)
    tickets.about(NAME, count=3, days_ago=-1)
    tickets.about("901路", count=16)
    return tickets


def row_of(found, word):
    return next(row for row in found.words.to_pylist() if row["word"] == word)


@pytest.mark.parametrize("is_sampled", [False, True])
def test_counts_are_those_of_all_the_records(tickets, monkeypatch, is_sampled):
    if is_sampled:
        monkeypatch.setattr(sample, "PERIOD_CHARACTERS", 3000)
        monkeypatch.setattr(sample, "SAMPLE_CHARACTERS", 20_000)
    found = tickets.trends()
    row = row_of(found, NAME)

    def ago(record):
        return (date(2026, 3, 31) - date.fromisoformat(record["date"])).days

    within = [record for record in tickets.rows if 0 <= ago(record) < DAYS]
    before = [record for record in tickets.rows if ago(record) >= DAYS]
    assert (found.texts, found.texts_before) == (len(within), len(before))
    assert (row["texts"], row["texts_before"]) == (25, 3)
    assert row["expected"] == round(3 * len(within) / len(before), 1)
    shown = [r["date"] for r in tickets.rows if NAME in r["text"] and 0 <= ago(r) < 4 * DAYS]
    assert {str(day["date"]): day["texts"] for day in row["by_day"]} == Counter(shown)
    labels = Counter(record["label"] for record in within if NAME in record["text"])
    assert {each["label"]: each["texts"] for each in row["classes"]} == labels
    texts = {record["id"]: record["text"] for record in within}
    assert len(row["examples"]) == 3
    for example in row["examples"]:
        assert NAME in example["text"] and example["text"].strip("…") in texts[example["id"]]
    assert (len(found.hashes[0]) < 24) == is_sampled


def test_a_text_counts_under_each_of_its_classes():
    tickets = Tickets()
    tickets.about(NAME, count=5, label="噪音|扬尘")
    tickets.about(NAME, count=3, label="噪音")
    classes = row_of(tickets.trends(label_separator="|"), NAME)["classes"]
    assert classes == [{"label": "噪音", "texts": 8}, {"label": "扬尘", "texts": 5}]


@pytest.mark.parametrize("engine", ["local", pytest.param("spark", marks=pytest.mark.spark)])
def test_any_engine_order_and_partitioning_give_the_same(tickets, engine):
    expected = tickets.trends()
    random.Random(1).shuffle(tickets.rows)
    assert expected.words.num_rows == 3
    assert tickets.trends(engine=engine, partitions=5) == expected


@given(st.integers(0, 400), st.integers(0, 400), st.floats(0.005, 5))
def test_surprise_is_the_binomial_tail(before, within, ratio):
    [surprise] = Volume(ratio, ratio, 1).surprise(np.array([[before, 0, within]]))
    trials, chance = before + within, ratio / (1 + ratio)
    tail = np.logaddexp.reduce(binom.logpmf(np.arange(within, trials + 1), trials, chance))
    assert surprise == pytest.approx(-tail if within > trials * chance else 0)


PIECES = st.sampled_from(
    [NAME, "901", "路", "K", " ", ".", "。", "的", "3月", "𠮷", "[PHONE]", "\n"]
)


@given(st.lists(st.lists(PIECES, max_size=12).map("".join), min_size=1, max_size=30))
def test_any_texts_give_words_that_they_have_and_none_within_another(texts):
    tickets = Tickets(count=0)
    for number in range(60):
        tickets.add(tickets.text(5), days_ago=50 + number)
    for number, text in enumerate(texts * 3):
        tickets.add(f"{text}{tickets.text(number % 4 * 3)}。")
    words = tickets.trends().words.to_pylist()
    for row in words:
        assert row["examples"] and row["texts"] >= 4
        assert sum(row["word"] in other["word"] for other in words) == 1


def every_day(texts, days=100):
    return {SINCE - timedelta(ago): texts for ago in range(days)}


@pytest.mark.parametrize(
    ("texts_by_day", "days", "before"),
    [
        (every_day(100), 7, 93),
        (every_day(10), 30, 70),
        (every_day(10, days=40), 7, 33),
        (every_day(100, days=900), 7, 365),
        (every_day(100) | {date(2999, 1, 1): 1}, 7, 93),
    ],
)
def test_the_period_ends_with_the_last_text_and_is_a_month_if_texts_are_few(
    texts_by_day, days, before
):
    since = SINCE - timedelta(days - 1)
    expected = Period(since - timedelta(before), since, SINCE)
    assert choose_period(texts_by_day, None, None, 365) == expected


@pytest.mark.parametrize(
    ("until", "days", "message"),
    [
        (date(2026, 6, 1), 7, "The dates run from 2020-01-01 to 2026-03-18"),
        (date(1, 1, 2), 7, "The dates run from"),
        (date(2020, 1, 5), 7, "no time before 2019-12-30"),
        (SINCE, 200, "No text is dated in the 365 days before"),
    ],
)
def test_a_period_with_nothing_to_compare_is_refused(until, days, message):
    with pytest.raises(NothingToCompare, match=message):
        choose_period(every_day(1) | {date(2020, 1, 1): 1}, until, days, 365)
