"""A saved model's answers depend on nothing that a later release may retune."""

import json
import shutil
from dataclasses import dataclass, replace

import numpy as np
import pytest
from tests.fixtures.hotline import TEST_TEXTS, TRAIN
from tests.fixtures.released import RELEASED

import textknn
from textknn.features.tokens import WORDS_AND_RUNS, WORDS_ONLY
from textknn.features.weighting import scaled
from textknn.knn.confidence import PRIOR
from textknn.knn.methods import METRICS
from textknn.knn.metric import Metric
from textknn.knn.saved import DamagedModel
from textknn.settings.training import PRESETS, Preset, TrainSettings
from textknn.text import folding
from textknn.text.folding import current_folding
from textknn.text.personal_forms import Patterns

PROBES = [
    *TEST_TEXTS,
    TRAIN[0]["text"],
    "小區的電梯壞了，物業不來維修",
    "".join(TEST_TEXTS) * 2,
    "公交车",
]
LEARNED, KNN = {"method": "learned"}, {"method": "knn"}
RETUNED = [
    ("features.weighting.KIND_WEIGHTS", (1.0, 0.5, 0.5, 0.5), LEARNED),
    ("features.excerpts.TAIL_DIVISOR", 2, LEARNED),
    ("features.excerpts.WINDOW", 7, LEARNED),
    ("features.analyzer.WORDS_ONLY", WORDS_ONLY._replace(shortest_word=3), KNN),
    ("features.analyzer.stop_words", lambda: {"小区", "学校"}, KNN),
    *(
        ("features.analyzer.WORDS_AND_RUNS", WORDS_AND_RUNS._replace(**{field: 2}), LEARNED)
        for field in set(WORDS_AND_RUNS._fields) - {"character_runs"}
    ),
    ("knn.learned.TERMS_KEPT", 20, LEARNED),
    ("knn.learned.BONUS_STEEPNESS", 1.0, LEARNED),
    ("knn.learned.BONUS_WEIGHT", 0.1, LEARNED),
    ("knn.learned.Learned.idf_power", 2.0, LEARNED),
    ("knn.search.PRECISION", 10.0, LEARNED),
    ("knn.vote.SHARPNESS", 1, LEARNED),
    ("knn.vote.NEAREST_DISTANCE", 0.9, LEARNED),
    ("knn.vote.TIE_BREAK", 5.0, KNN | {"vote": "majority"}),
    ("knn.confidence.PRIOR", dict(list(PRIOR.items())[3::-1]), LEARNED),
    ("knn.novelty.LEAST_KEPT", 0.5, LEARNED),
    ("knn.novelty.MEAN_LOG_ODDS", 0.0, LEARNED),
    ("knn.junk.ENOUGH_PHRASES", 1, LEARNED),
    ("knn.junk.COPY_POWER", 0.1, LEARNED),
    ("knn.confidence.HIGHEST_CONFIDENCE", 0.9, LEARNED),
]


def answers(model):
    return model.predict(PROBES, explain=True)


@pytest.mark.parametrize(("constant", "value", "settings"), sorted(RETUNED, key=str))
def test_retuning_changes_new_models_only(constant, value, settings, tmp_path, monkeypatch):
    released = RELEASED / "models" / settings["method"]
    before = answers(textknn.train(TRAIN, model=tmp_path, **settings))
    released_before = answers(textknn.load(released))
    monkeypatch.setattr(f"textknn.{constant}", value)
    assert answers(textknn.train(TRAIN, **settings)) != before
    assert answers(textknn.load(tmp_path)) == before
    assert answers(textknn.load(released)) == released_before


def test_other_patterns_for_personal_numbers_change_new_models_only(tmp_path, monkeypatch):
    rows = [(f"请回电话1380013800{number}", "来电") for number in range(6)]
    rows += [(f"订单ab{number}没有发货", "订单") for number in range(6)]
    text = "13912345678"
    before = textknn.train(rows, model=tmp_path).predict(text)
    monkeypatch.setattr("textknn.features.analyzer.PATTERNS", Patterns(number="(?P<phone>ab)"))
    assert before.label == "来电"
    assert textknn.train(rows).predict(text) != before
    assert textknn.load(tmp_path).predict(text) == before


@pytest.fixture
def upgrade_opencc(monkeypatch):
    """Call it to get an OpenCC that simplifies nothing."""

    def upgrade():
        monkeypatch.setattr(folding, "_simplified", lambda chinese: chinese)
        current_folding.cache_clear()

    yield upgrade
    current_folding.cache_clear()


def test_another_opencc_changes_new_models_only(classifier, upgrade_opencc, tmp_path):
    released = textknn.load(RELEASED / "models/learned")
    before = {"new": answers(classifier), "saved again": answers(released)}
    classifier.save(tmp_path / "new")
    released.save(tmp_path / "saved again")
    upgrade_opencc()
    assert answers(textknn.train(TRAIN)) != before["new"]
    assert {name: answers(textknn.load(tmp_path / name)) for name in before} == before


def test_format_1_refuses_another_opencc(upgrade_opencc):
    upgrade_opencc()
    with pytest.raises(textknn.InputError, match=r"Install opencc==1\.4\.2") as raised:
        textknn.load(RELEASED / "models/learned")
    assert not isinstance(raised.value, DamagedModel)


@pytest.mark.parametrize("version", [1, 2])
def test_a_setting_that_this_release_lacks_is_no_damage(version, classifier, tmp_path):
    if version == 1:
        shutil.copytree(RELEASED / "models/learned", tmp_path, dirs_exist_ok=True)
    else:
        classifier.save(tmp_path)
    before = answers(textknn.load(tmp_path))
    description = json.loads((tmp_path / "model.json").read_bytes())
    assert description["format"] == version
    description["settings"]["least_df"] = description["settings"].pop("min_df")
    description["settings"]["method"] = "renamed"
    (tmp_path / "model.json").write_text(json.dumps(description))
    loaded = textknn.load(tmp_path)
    assert (loaded.model.method, answers(loaded)) == ("renamed", before)


def test_a_recipe_is_kept_as_it_was_given(classifier, tmp_path):
    recipe = {"text": ["标题", "内容"], "header": True, "separator": None}
    textknn.Classifier(replace(classifier.model, recipe=recipe)).save(tmp_path)
    assert textknn.load(tmp_path).model.recipe == recipe


def test_the_names_that_format_2_stores(tmp_path):
    """Saved models hold these names. Renaming a field of one of their parts would break them."""
    textknn.train(TRAIN, model=tmp_path, grouping="kmeans")
    description = json.loads((tmp_path / "model.json").read_bytes())
    with np.load(tmp_path / "arrays.npz") as arrays:
        assert " ".join(sorted(arrays)) == (
            "description folding.sources folding.targets groups.centres groups.hashes "
            "groups.lengths ids.codes ids.offsets index.hashes index.labels index.shard_starts "
            "member_ids.codes member_ids.offsets metric.biases metric.coefficients metric.scale "
            "model.guessed_hashes model.idf model.text_hashes "
            "shard0.columns shard0.offsets shard0.values terms.codes terms.offsets"
        )
    parts = {
        "familiarity recalibration least_kept": description["tuning"]["novelty"],
        "least_phrases least_phrase_share copy_power": description["tuning"]["junk"],
        "k calibration validation_texts validation_accuracy set_threshold "
        "novelty junk kinship": description["tuning"],
        "weights highest": description["tuning"]["calibration"],
        "terms_kept bonus_steepness bonus_weight length_power usual_length": description["metric"][
            "values"
        ],
        "rule sharpness nearest_distance tie_break": description["vote"],
        "masking excerpts rules words strict_entries stop_words": description["analyzer"],
        "head tail least_head least_tail window": description["analyzer"]["excerpts"],
        "shortest_word longest_word character_runs head tail edge_divisor shortest_edge "
        "longest_edge": description["analyzer"]["rules"],
    }
    for names, part in parts.items():
        assert set(part) == set(names.split())


@dataclass(frozen=True)
class Rarity(Metric):
    """A new metric, with an array and a number to store."""

    name = "rarity"

    documents: np.ndarray
    power: float

    @classmethod
    def fit(cls, training, chosen):
        return cls(np.bincount(training.examples.rows.columns, minlength=training.width), -0.5)

    def embed(self, weighted):
        return scaled(weighted, self.documents[weighted.columns] ** self.power)


def test_a_class_and_a_preset_make_a_method_that_is_saved_and_loaded(tmp_path, monkeypatch):
    monkeypatch.setitem(METRICS, "rarity", Rarity)
    monkeypatch.setitem(PRESETS, "rare", Preset(weighting="rarity"))
    # The choices of a setting are fixed at import, when the preset was not yet there.
    monkeypatch.setattr(
        TrainSettings, "parse", lambda values: TrainSettings.model_construct(**values)
    )
    trained = textknn.train(TRAIN, model=tmp_path, method="rare")
    assert answers(textknn.load(tmp_path)) == answers(trained)
    assert answers(trained) != answers(textknn.train(TRAIN, method="knn"))


def test_every_preset_names_a_metric():
    assert {preset.weighting for preset in PRESETS.values()} == set(METRICS)
