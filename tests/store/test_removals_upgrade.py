"""Removals in a database that bc680cb wrote."""

import pytest
from tests.fixtures.lake import cli

pytestmark = pytest.mark.postgres


def words(*arguments):
    return cli("words", *arguments, "--corpus", "hotline").stdout


def test_stored_versions_remove_nothing_and_the_next_one_splits_what_was_rejected(released):
    hotline = released.hotline
    hotline.sql(
        "INSERT INTO word_decisions (corpus_id, word, decision, frequency, decided_by) "
        "SELECT id, '时许', 'added', 0, 'ann' FROM corpora WHERE name = 'hotline'"
    )
    views = ("SELECT * FROM live_dictionary ORDER BY 2", "SELECT * FROM word_history ORDER BY 7, 2")
    before = [hotline.sql(view) for view in views]
    assert "时许\trejected\tann" in words("decisions")
    assert [hotline.sql(view) for view in views] == before
    assert hotline.sql("SELECT * FROM live_removals") == []
    assert hotline.sql("SELECT DISTINCT removals FROM runs") == [(0,)]
    assert "by the rule 'rare'" in words("why", "韩道国")

    hotline.retrain(day=5, force=True)
    rejected = hotline.sql("SELECT word FROM live_removals WHERE origin = 'rejected'")
    assert sorted(rejected) == [("快递柜",), ("时许",)]
    assert hotline.dictionary().keys() >= {"充电桩", "二次供水"}
    assert 0 not in hotline.dictionary().values()


def test_a_stored_word_is_found_in_another_spelling(released):
    released.hotline.sql("UPDATE dictionary_words SET word = '充電樁' WHERE word = '充电桩'")
    assert "充電樁 is in dictionary 3" in words("why", "充电桩")
