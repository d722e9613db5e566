"""Models that bc680cb saved open, and answer as they did then."""

import json

import pytest
from tests.fixtures.released import RELEASED, recorded_rows

import textknn

MODELS = RELEASED / "models"
NAMES = ("learned", "knn", "ig", "relatedness", "centroids", "dictionary")
PROBES = json.loads((MODELS / "probes.json").read_text("utf-8"))
# Figures are rounded to four places, and another processor may round the last one differently.
ROUNDING = 1.5e-4


def assert_same(found, recorded, fields):
    """Compare two lists of dicts in the given fields, since later releases may add others."""
    assert len(found) == len(recorded)
    for now, then in zip(found, recorded, strict=True):
        wanted = {field: then[field] for field in fields}
        assert {field: now[field] for field in fields} == pytest.approx(wanted, abs=ROUNDING)


def assert_answers_as_recorded(model, name):
    recorded = recorded_rows(MODELS / f"{name}.answers.jsonl")
    assert [row["probe"] for row in recorded] == list(PROBES)
    for then in recorded:
        now = model.predict(PROBES[then["probe"]], explain=True)
        assert_same([vars(now)], [then], ["label", "confidence", "reason", "unknown_share"])
        assert_same(now.classes, then["classes"], ["label", "confidence"])
        assert_same(now.neighbours, then["neighbours"], ["id", "label", "similarity"])
        # A personal number still counts in an old model, but need not be shown.
        exact = ["text_hash"] if then["probe"] == "phone" else ["text_hash", "words"]
        for field in exact:
            assert [n[field] for n in now.neighbours] == [n[field] for n in then["neighbours"]]


@pytest.mark.parametrize("name", NAMES)
def test_a_released_model_gives_the_same_answers_and_explanations(name):
    assert_answers_as_recorded(textknn.load(MODELS / name), name)


@pytest.mark.parametrize("name", NAMES)
def test_a_released_model_is_unchanged_by_saving_it_again(name, tmp_path):
    textknn.load(MODELS / name).save(tmp_path / "model")
    assert_answers_as_recorded(textknn.load(tmp_path / "model"), name)


@pytest.mark.parametrize("name", NAMES)
def test_a_released_model_labels_a_file_as_it_labels_each_text(name, tmp_path):
    source, out = tmp_path / "probes.jsonl", tmp_path / "answers.jsonl"
    lines = (json.dumps({"id": probe, "text": text}) + "\n" for probe, text in PROBES.items())
    source.write_text("".join(lines))
    textknn.load(MODELS / name).classify(source, out)
    recorded = recorded_rows(MODELS / f"{name}.answers.jsonl")
    assert_same(recorded_rows(out), recorded, ["label", "confidence"])
