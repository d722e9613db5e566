import pytest

from textknn.engine import open_engine
from textknn.features.analyzer import Analyzer
from textknn.pipeline.matrix import build_matrix
from textknn.pipeline.selection import select_features
from textknn.readers.duplicates import distinct
from textknn.readers.reading import Reading
from textknn.readers.schemas import TEXTS
from textknn.settings.training import TrainSettings

# 新闻 is in all eight texts, 比赛 in 2 of 3 and 1 of 5, and 股票 in 0 of 3 and 2 of 5.
SPORT = ["新闻，比赛，比赛，甲", "新闻，比赛，乙", "新闻，丙"]
MONEY = ["新闻，比赛，丁", "新闻，股票，戊", "新闻，股票，己", "新闻，庚", "新闻，辛"]


def selected(**values):
    settings = TrainSettings(method="knn", **values)
    rows = [(text, "体育") for text in SPORT] + [(text, "财经") for text in MONEY]
    with open_engine("local", 3) as engine:
        texts = engine.load(distinct(Reading(rows)), TEXTS)
        features = select_features(build_matrix(texts, Analyzer.of(settings, {})), settings)
    return dict(zip(features["term"].to_pylist(), features["score"].to_pylist(), strict=True))


def test_scores_are_the_worked_values_best_first():
    assert list(selected().items()) == [("新闻", 8), ("比赛", 3), ("股票", 2)]
    assert selected(selection="ig", min_df=3) == pytest.approx(
        {"比赛": 0.110119, "新闻": 0}, abs=1e-6
    )
    assert selected(selection="chi2") == pytest.approx({"比赛": 1.742222, "股票": 1.6, "新闻": 0})


def test_df_then_chi_square_ranks_only_the_most_frequent():
    assert list(selected(selection="chi2", max_features=2)) == ["比赛", "股票"]
    assert list(selected(selection="df-chi2", df_features=2)) == ["比赛", "新闻"]
