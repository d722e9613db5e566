"""What the migrations and the next retraining mend in a database that bc680cb wrote."""

import json

import pytest
from click.testing import CliRunner
from tests.fixtures.records import labelled, night

from textknn.cli import textknn
from textknn.errors import Skip
from textknn.labels import SINGLE
from textknn.stages import start
from textknn.store import champions, evaluation, thresholds
from textknn.store.database import connect

pytestmark = pytest.mark.postgres

PHONE = "13800138000"
TEXT = f"充电桩的APP坏了，已打12345。电话{PHONE}或139 1234 5678，邮箱zhangsan@example.com。"
HARMLESS = ["充电桩", "app", "12345"]
PERSONAL = [PHONE, "139", "5678", "zhangsan", "example"]


def upgrade():
    with connect():
        pass


def as_sql(value):
    return f"'{json.dumps(value, ensure_ascii=False)}'::jsonb"


def test_stored_explanations_lose_personal_numbers_and_their_pieces(released):
    hotline = released.hotline
    neighbour = {"id": "T0005", "text_hash": 1, "label": "a", "similarity": 0.5}

    def explanation(*words):
        return {"classes": [], "neighbours": [neighbour | {"words": each} for each in words]}

    stored = explanation(PERSONAL + HARMLESS, [PHONE])
    hotline.sql(f"UPDATE predictions SET explanation = {as_sql(stored)}")
    hotline.sql(f"UPDATE texts SET excerpt = '{TEXT}'")
    upgrade()
    assert hotline.sql("SELECT DISTINCT explanation FROM results WHERE labelled_by = 'model'") == [
        (explanation(HARMLESS, []),)
    ]


def test_features_lose_what_may_be_personal_only_in_a_corpus_that_has_such_numbers(released):
    hotline, terms = released.hotline, [*PERSONAL, "c:567", "c:充电", "充电桩"]
    for run_id in (3, 4):
        hotline.sql(f"INSERT INTO features SELECT {run_id}, unnest(ARRAY{terms}), 999, 0")
    top_features = "SELECT top_features FROM runs WHERE id = 3"
    before = hotline.value(top_features)
    assert PHONE in str(before)
    upgrade()

    def kept(run_id):
        rows = hotline.sql(f"SELECT term FROM features WHERE run_id = {run_id} AND documents = 999")
        return {term for (term,) in rows}

    assert (kept(3), kept(4)) == ({"c:充电", "充电桩"}, set(terms))
    assert hotline.value(top_features) == {
        label: [pair for pair in pairs if pair[0] != PHONE] for label, pairs in before.items()
    }


def test_a_words_contexts_lose_their_numbers_even_those_cut_in_two(released):
    contexts = {
        f"充电桩坏了，电话{PHONE}。": "充电桩坏了，电话…。",
        "充电桩坏了，请打１３８－００１３－８０": "充电桩坏了，请打…",
        "0138000，充电桩找zhang@exa": "…，充电桩找…",
        "3号楼充电桩，已打12345": "3号楼充电桩，已打12345",
    }
    stored = as_sql([{"text_hash": 1, "text": text} for text in contexts])
    released.hotline.sql(f"UPDATE dictionary_words SET contexts = {stored} WHERE word = '充电桩'")
    shown = CliRunner().invoke(textknn, ["words", "why", "充电桩", "--corpus", "hotline"]).stdout
    lines = [line.removeprefix("  | ") for line in shown.splitlines() if line.startswith("  | ")]
    assert lines == list(contexts.values())


def test_stored_reports_are_written_again_even_on_a_night_that_is_skipped(released):
    reports = list(released.hotline.lake.glob("v1/hotline-*/reports/*.html"))
    assert [PHONE in report.read_text("utf-8") for report in reports] == [True] * 3
    with pytest.raises(Skip):
        released.hotline.start(day=5, min_documents=10_000)
    for report in reports:
        assert PHONE not in report.read_text("utf-8")
        assert "Top features" in report.read_text("utf-8")


def test_a_champion_of_a_future_day_blocks_nothing(released):
    hotline = released.hotline
    hotline.sql(f"UPDATE runs SET day = '2999-01-01', started_at = '{night(4)}' WHERE id = 3")
    assert hotline.retrain(day=5) == hotline.champion()
    assert hotline.value("SELECT day::text FROM runs WHERE id = 3") == "2026-03-04"


def test_a_run_that_a_future_champion_turned_away_is_made_again(tickets):
    tickets.add("a.jsonl", labelled("a"))
    champion = tickets.retrain(day=1)
    tickets.sql(f"UPDATE runs SET day = '2999-01-01' WHERE id = {champion}")
    tickets.add("b.jsonl", labelled("b"), day=2)
    assert tickets.decision(tickets.retrain(day=2))[0] == "older"
    # As the migration does.
    tickets.sql(f"UPDATE runs SET day = '2026-03-01' WHERE id = {champion}")
    assert tickets.retrain(day=3) == tickets.champion()


def test_backfills_that_shared_one_key_cannot_unwind_each_other(released):
    hotline = released.hotline
    hotline.sql("UPDATE runs SET backfill = 'backfill'; UPDATE reigns SET backfill = 'backfill'")
    line = "SELECT id, run_id FROM reigns ORDER BY id"
    before = hotline.sql(line)
    run_id = start.run("hotline", "earlier", night(2), {"force": True}, "backfill")
    hotline.finish(run_id)
    assert (hotline.decision(run_id)[0], hotline.sql(line)) == ("older", before)


def test_results_keeps_its_columns_with_their_types_and_places(released):
    columns = (
        "SELECT column_name, data_type FROM information_schema.columns "
        "WHERE table_schema = 'textknn' AND table_name = 'results' ORDER BY ordinal_position"
    )
    before = released.hotline.sql(columns)
    upgrade()
    assert len(before) == 9
    assert released.hotline.sql(columns)[:9] == before


def test_a_champion_with_one_model_is_scored_by_it_and_gives_way_to_one_with_every_label(released):
    hotline = released.hotline
    old = hotline.call(champions.champion)
    assert (old.models, old.scored_model, old.kind) == (("build",), "build", SINGLE)
    metrics = hotline.call(lambda db, _: evaluation.metrics(db, old.id))
    assert (metrics.micro_f1, metrics.levels) == (None, [])
    assert hotline.call(lambda db, _: thresholds.for_target(db, old.id, 0.1)).outcome == "reached"

    # No file has come since. With no stored answers, the gate has to load the old model.
    hotline.sql(f"DELETE FROM held_out_predictions WHERE run_id = {old.id} AND text_hash < 0")
    run_id = hotline.retrain(day=5)
    assert hotline.decision(run_id)[1].startswith("no worse than the champion")
    _, live = hotline.call(champions.live_model)
    assert len(live.text_hashes) == len(hotline.members(run_id, "training", "held_out"))
