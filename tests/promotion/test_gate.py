from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from textknn.promotion.gate import Comparison, chance_of_at_most, judge, wilson_interval

LEVEL = Comparison(
    documents=1000,
    challenger_right=900,
    champion_right=900,
    both_right=880,
    new_documents=100,
    new_right=90,
    expected=0.9,
    chance=0.1,
)


@given(st.integers(0, 500), st.integers(1, 500))
def test_the_statistics_are_scipys(wins, losses):
    test = binomtest(wins, wins + losses)
    assert wilson_interval(wins, wins + losses) == pytest.approx(
        test.proportion_ci(method="wilson")
    )
    one_sided = binomtest(wins, wins + losses, alternative="less")
    assert chance_of_at_most(wins, wins + losses) == pytest.approx(one_sided.pvalue)


@pytest.mark.parametrize(
    ("changes", "pending_change", "outcome"),
    [
        ({}, None, "promoted"),
        # 20 wins against 30 losses is noise (p = 0.10), and against 40 it is not (p = 0.007).
        ({"champion_right": 910}, None, "promoted"),
        ({"champion_right": 920}, None, "worse"),
        ({"champion_right": 920}, "an erasure", "promoted"),
        ({"new_right": 70}, None, "promoted"),
        ({"new_right": 12}, None, "collapsed"),
        ({"new_right": 12}, "an erasure", "collapsed"),
        ({"new_documents": 12, "new_right": 5}, None, "collapsed"),
        ({"new_documents": 1, "new_right": 0}, None, "promoted"),
        ({"new_documents": 0, "new_right": 0, "expected": 0, "chance": 0}, None, "promoted"),
    ],
)
def test_verdicts(changes, pending_change, outcome):
    assert judge(replace(LEVEL, **changes), pending_change).outcome == outcome
