from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.fixtures.records import CLASSES, NEW_WORD, labelled, scrambled

from textknn.cli.summary import describe
from textknn.errors import InputError, Skip
from textknn.stages import promote, start
from textknn.store import champions, overview, retention, summary, words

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
    tickets.call(champions.resume, "ann")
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


def test_a_rollback_during_a_forced_run_wins_and_one_before_it_loses(tickets, first):
    tickets.retrain(day=2, force=True)
    forced = tickets.start(day=3, force=True)
    tickets.call(champions.roll_back, "ann")
    tickets.finish(forced)
    assert tickets.decision(forced)[0] == "held"
    assert tickets.sql("SELECT run_id, held FROM champions") == [(first, True)]

    later = tickets.retrain(day=4, force=True)
    assert tickets.sql("SELECT run_id, held FROM champions") == [(later, False)]


def test_a_rollback_wins_over_a_forced_run_that_was_still_queued(tickets, first):
    tickets.retrain(day=2, force=True)
    requested = tickets.value("SELECT now()").isoformat()
    tickets.call(champions.roll_back, "ann")
    tickets.finish(start.run("tickets", "queued", None, {"force": True}, None, requested))
    assert tickets.sql("SELECT run_id, held FROM champions") == [(first, True)]


@pytest.fixture
def four_days(tickets):
    for day in (1, 2, 3, 4):
        tickets.write(f"{day}.jsonl", labelled(f"d{day}", 60, date=f"2026-03-0{day}"))
    tickets.ingest(day=9)
    return tickets


def line_of_champions(corpus):
    return corpus.sql("SELECT run_id, previous_run_id, since FROM reigns ORDER BY id")


def test_a_second_backfill_of_earlier_days_leaves_the_firsts_champions(four_days):
    failed = four_days.start(day=2, key="day 2", backfill="one")
    for day in (3, 4):
        four_days.retrain(day, backfill="one")
    before = line_of_champions(four_days)
    # Airflow gives a day that is backfilled again the key that it had.
    again = four_days.retrain(day=2, key="day 2", backfill="two")
    assert again != failed
    assert four_days.decision(again)[0] == "older"
    assert line_of_champions(four_days) == before


def test_each_day_of_a_backfill_is_compared_and_charted_under_a_later_champion(four_days):
    today = four_days.retrain(day=9)
    days = [four_days.retrain(day, backfill="one") for day in (1, 2, 3)]
    compared = four_days.sql(
        "SELECT run_id, champion_run_id, outcome FROM decisions "
        "WHERE documents > 0 AND champion_accuracy IS NOT NULL ORDER BY id"
    )
    assert compared == [(run_id, today, "older") for run_id in days]
    charted = four_days.call(overview.quality, 60)
    assert [point.model_version for point in charted] == [*days, today]
    assert four_days.champion() == today


def test_a_run_with_a_future_date_is_for_today_and_blocks_nothing(tickets):
    tickets.add("a.jsonl", labelled("a"))
    tickets.finish(start.run("tickets", "slip", "2999-01-01T00:00:00+00:00"))
    assert tickets.value("SELECT day = (started_at AT TIME ZONE 'Asia/Shanghai')::date FROM runs")
    tickets.add("b.jsonl", labelled("b"))
    tonight = start.run("tickets", "tonight")
    assert tickets.finish(tonight)["promote"]["promoted"]


def test_a_first_model_must_beat_guessing_unless_someone_chooses_it(tickets):
    tickets.add("a.jsonl", labelled("a", 150))
    poor = {"method": "ig", "max_features": 1}
    refused = tickets.retrain(key="night", **poor)
    assert (tickets.decision(refused)[0], tickets.champion()) == ("guessing", None)
    described = describe(summary.of("tickets", "night"))
    assert "not promoted: it does not beat guessing" in described
    assert f"textknn rollback --corpus tickets --to {refused} --resume" in described
    with pytest.raises(Skip, match=r"nothing has changed .* does not beat guessing"):
        tickets.start(day=2, **poor)
    assert tickets.call(champions.roll_back, "ann", to=refused) == tickets.champion()


@pytest.mark.parametrize(
    "rows",
    [labelled("a", 12), labelled("a", 200, classes=["体育"]) + labelled("b", 4, classes=["财经"])],
    ids=["small", "one dominant class"],
)
def test_an_honest_corpus_gets_its_first_champion(tickets, rows):
    tickets.add("a.jsonl", rows)
    assert tickets.retrain() == tickets.champion()


def cut_short(file):
    file.write_bytes(file.read_bytes()[:100])


@pytest.mark.parametrize("harm", [cut_short, Path.unlink])
@pytest.mark.parametrize("name", ["build-*/arrays.npz", "build-*/model.json", "start-*/*.parquet"])
def test_a_damaged_champion_is_replaced_though_nothing_has_changed(tickets, first, name, harm):
    damaged = tickets.retrain(day=2, force=True)
    (file,) = tickets.lake.glob(f"v1/*/runs/{damaged}/{name}")
    harm(file)
    replacement = tickets.retrain(day=3)
    outcome, reason = tickets.decision(replacement)
    assert (outcome, tickets.champion()) == ("promoted", replacement)
    assert f"version {damaged}, is damaged" in reason
    assert file.parent.name in reason
    with pytest.raises(InputError, match="damaged"):
        tickets.call(champions.roll_back, "ann", to=damaged)
    assert tickets.call(champions.roll_back, "ann") == first


def test_an_outage_while_the_champion_is_read_fails_the_gate_until_it_passes(tickets, first):
    poor = tickets.start(day=2, method="ig", max_features=1)
    tickets.finish(poor, until="evaluate")
    (file,) = tickets.lake.glob(f"v1/*/runs/{first}/build-*/arrays.npz")
    aside = file.rename(file.with_name("aside"))
    # A link to itself gives an error of the file system, even to root.
    file.symlink_to(file)
    with pytest.raises(OSError):
        promote.run(poor)
    aside.replace(file)
    tickets.finish(poor)
    assert (tickets.decision(poor)[0], tickets.champion()) == ("worse", first)


def test_the_last_stored_champion_takes_over_from_one_that_a_repair_drops(tickets, first):
    def drop(db, corpus, run_id):
        retention.discard(db, [run_id])
        return champions.replace_retired(db, corpus, "ann")

    second = tickets.retrain(day=2, force=True)
    assert tickets.call(drop, second) == first == tickets.champion()
    assert "damaged" in tickets.decision(first)[1]
    assert tickets.call(drop, first) is tickets.champion() is None
    assert tickets.retrain(day=3) == tickets.champion()
