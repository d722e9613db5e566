from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.fixtures.records import CLASSES, NEW_WORD, labelled, scrambled

from textknn.errors import InputError, Skip
from textknn.stages import promote
from textknn.store import champions, words

pytestmark = pytest.mark.postgres


@pytest.fixture
def first(tickets):
    tickets.add("a.jsonl", labelled("a", 150))
    return tickets.retrain(day=1)


def test_a_decision_is_logged_with_both_scores_and_their_intervals(tickets, first):
    tickets.add("b.jsonl", labelled("b"), day=2)
    second = tickets.retrain(day=2)
    assert tickets.champion() == second
    ((rival, documents, *scores),) = tickets.sql(
        "SELECT champion_run_id, documents, challenger_low, challenger_accuracy, challenger_high, "
        f"champion_low, champion_accuracy, champion_high FROM decisions WHERE run_id = {second}"
    )
    fair = tickets.members(second, "held_out").keys() - tickets.members(first, "training").keys()
    assert (rival, documents) == (first, len(fair))
    # Wilson's lower bound for a perfect score is n / (n + z^2).
    assert scores == pytest.approx([documents / (documents + 3.841459), 1, 1] * 2)


@pytest.mark.parametrize(("file", "prefix"), [("a.jsonl", "a"), ("b.jsonl", "b")])
def test_a_scrambled_export_leaves_the_champion(tickets, first, file, prefix):
    tickets.add(file, scrambled(labelled(prefix, 150)), day=2)
    outcome, reason = tickets.decision(tickets.retrain(day=2))
    assert (outcome, tickets.champion()) == ("collapsed", first)
    assert "export" in reason
    with pytest.raises(Skip):
        tickets.start(day=3)
    tickets.add(file, labelled(prefix, 160), day=4)
    assert tickets.retrain(day=4) == tickets.champion()


def test_a_worse_model_is_refused_unless_it_carries_out_a_word_decision(tickets, first):
    poor = {"method": "ig", "max_features": 1}
    assert tickets.decision(tickets.retrain(day=2, **poor))[0] == "worse"
    assert tickets.champion() == first
    tickets.call(words.decide, {NEW_WORD: None}, "added", "ann")
    assert tickets.retrain(day=3, **poor) == tickets.champion()


def test_a_new_class_does_not_block(tickets, first):
    tickets.add("b.jsonl", labelled("b", 80, classes=[*CLASSES, "旅游"]), day=2)
    assert tickets.retrain(day=2) == tickets.champion()


def test_a_trial_is_scored_and_changes_nothing(tickets, first):
    tickets.add("b.jsonl", labelled("b", 30), day=2)
    outcome, reason = tickets.decision(tickets.retrain(day=2, promote=False))
    assert (outcome, tickets.champion()) == ("trial", first)
    assert "no worse" in reason
    assert tickets.retrain(day=2) == tickets.champion()


def test_a_rollback_restores_the_dictionary_and_holds_until_resumed(tickets, first):
    with pytest.raises(InputError, match="no earlier champion"):
        tickets.call(champions.roll_back, "ann")
    tickets.call(words.decide, {NEW_WORD: None}, "added", "ann")
    tickets.retrain(day=2)
    assert NEW_WORD in tickets.dictionary()
    assert tickets.call(champions.roll_back, "ann") == first
    assert tickets.dictionary() == {}
    with pytest.raises(Skip):
        tickets.start(day=3)
    tickets.add("b.jsonl", labelled("b", 30), day=4)
    assert tickets.decision(tickets.retrain(day=4))[0] == "held"
    assert tickets.champion() == first
    tickets.call(champions.resume)
    assert tickets.retrain(day=5) == tickets.champion()
    history = tickets.sql("SELECT change, reason FROM word_history ORDER BY changed_at")
    assert history == [("came", "added"), ("went", "rollback"), ("came", "added")]


def test_each_rollback_goes_one_further_back(tickets, first):
    second, third = (tickets.retrain(day, force=True) for day in (2, 3))
    assert [tickets.call(champions.roll_back, "ann") for _ in range(2)] == [second, first]
    assert tickets.call(champions.roll_back, "ann", to=third) == tickets.champion()


def test_a_backfill_never_displaces_a_later_days_champion(tickets):
    tickets.write("a.jsonl", labelled("a", date="2026-03-01"))
    tickets.add("b.jsonl", labelled("b", 60, word=NEW_WORD, date="2026-03-05"))
    tickets.configure(discover=True, ranking="thresholds", min_cohesion=10)
    nightly = tickets.retrain(day=5)
    dictionary = tickets.dictionary()
    assert NEW_WORD in dictionary
    assert tickets.decision(tickets.retrain(day=2, backfill="1"))[0] == "older"
    assert (tickets.champion(), tickets.dictionary()) == (nightly, dictionary)


def test_a_backfill_of_unchanged_days_trains_once(tickets):
    tickets.add("a.jsonl", labelled("a"))
    tickets.retrain(day=3, backfill="1")
    for day in (1, 2, 4):
        with pytest.raises(Skip, match="nothing has changed"):
            tickets.start(day, backfill="1")


@pytest.mark.parametrize(("bad_day", "line"), [(None, [1, 2, 3, 4]), (4, [1, 2, 3])])
def test_a_backfill_ends_the_same_in_any_order_and_two_at_a_time(tickets, bad_day, line):
    tickets.configure(discover=True, ranking="thresholds", min_cohesion=10)
    for day in (1, 2, 3, 4):
        rows = labelled(f"d{day}", 120, word=NEW_WORD * (day > 1), date=f"2026-03-0{day}")
        tickets.write(f"{day}.jsonl", scrambled(rows) if day == bad_day else rows)
    tickets.ingest(day=9)
    runs = [tickets.start(day, backfill="1") for day in (1, 2, 3, 4)]
    for run_id in runs:
        tickets.finish(run_id, until="evaluate")

    def outcome(order, at_once):
        tickets.sql(
            "DELETE FROM reigns; DELETE FROM decisions; DELETE FROM stages WHERE stage = 'promote';"
            "UPDATE runs SET status = 'running'"
        )
        with ThreadPoolExecutor(at_once) as pool:
            list(pool.map(promote.run, order))
        return (
            tickets.sql("SELECT run_id, previous_run_id FROM reigns ORDER BY id"),
            tickets.sql("SELECT day, outcome, reason FROM metrics_over_time ORDER BY day"),
            tickets.sql("SELECT word, change, day FROM word_history ORDER BY 1, 2, 3"),
            tickets.dictionary(),
        )

    in_order = outcome(runs, 1)
    assert [run_id for run_id, _ in in_order[0]] == [runs[day - 1] for day in line]
    assert outcome(runs[::-1], 2) == in_order

    @settings(max_examples=8)
    @given(st.permutations(runs), st.integers(1, 2))
    def any_order(order, at_once):
        assert outcome(order, at_once) == in_order

    any_order()
