"""Answering under new names, and the chance of every class."""

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from tests.fixtures.hotline import TEST_TEXTS, TRAIN
from tests.fixtures.hotline_kinds import CLASSES, PARENTS, SETS_TEXTS, of_levels, of_sets
from tests.knn.test_model import hash_of, overlaid

import textknn
from textknn.knn.naming import Naming
from textknn.knn.verdicts import Verdicts
from textknn.labels import label_of

A, B, C = CLASSES[:3]


@pytest.fixture(params=["single", "sets"])
def trained(request, classifier):
    return classifier if request.param == "single" else of_sets()


def renamed(classifier, mapping):
    return textknn.Classifier(classifier.model.renamed(mapping))


def names_in(answer):
    explained = [row["label"] for row in (*answer.classes, *answer.neighbours)]
    return {name for label in (*answer.labels, *explained) for name in label.split(" | ")}


def test_a_rename_or_a_swap_changes_only_the_names(trained):
    mapping = {A: B, B: A, C: "新名"}
    answers = renamed(trained, mapping).predict(SETS_TEXTS, explain=True)
    for before, after in zip(trained.predict(SETS_TEXTS, explain=True), answers, strict=True):
        assert after.labels == [mapping.get(name, name) for name in before.labels]
        assert after.confidences == before.confidences
        assert names_in(after) == {mapping.get(name, name) for name in names_in(before)}


def test_merged_classes_can_win_together():
    verdicts = Verdicts(np.array([2]), np.array([0.4]), np.array([[1.0, 1, 9]]), np.ones(1))
    merged = verdicts.renamed(Naming(["ab", "ab", "c"]))
    assert (merged.winners.tolist(), merged.confidence.tolist()) == ([0], [0.6])


@pytest.mark.parametrize("confidence", [0, 0.1, 0.6])
def test_a_retired_winner_gives_way_to_its_strongest_rival(confidence):
    verdicts = Verdicts(np.array([2]), np.array([confidence]), np.array([[1.0, 3, 9]]), np.ones(1))
    assert verdicts.renamed(Naming(["a", "b", None])).winners.tolist() == [1]


def test_a_set_has_a_merged_class_if_it_has_either_part():
    merged, texts = renamed(of_sets(), {A: "合", B: "合"}), pa.array(SETS_TEXTS)
    assert merged.classes == ["合", *CLASSES[2:]]
    before, after = of_sets().model.chances(texts), merged.model.chances(texts)
    assert after[:, 0] == pytest.approx(1 - (1 - before[:, 0]) * (1 - before[:, 1]), abs=2e-4)
    assert (after[:, 1:] == before[:, 2:]).all()


def test_a_merged_or_a_retired_name_is_nowhere(trained, tmp_path):
    changed = renamed(trained, {A: B, C: None})
    answers = changed.predict(SETS_TEXTS, explain=True)
    assert set().union(*map(names_in, answers)) == set(changed.classes) == set(CLASSES) - {A, C}
    assert set(changed.model.top_features(3)) == set(changed.classes)
    suspects = changed.model.suspects(100).to_pydict()
    assert not any(A in label or C in label for label in suspects["label"] + suspects["suggested"])
    changed.save(tmp_path)
    assert textknn.load(tmp_path).predict(SETS_TEXTS, explain=True) == answers


def test_corrections_take_the_new_names_whichever_comes_first(trained):
    merged, retired = TEST_TEXTS[:2]
    mapping = {A: "合", B: "合", C: None}
    first = renamed(overlaid(trained, [(merged, A), (retired, C)]), mapping)
    last = overlaid(renamed(trained, mapping), [(merged, "合")])
    for classifier in (first, last):
        answer = classifier.predict(merged)
        assert (answer.labels, answer.confidences) == (["合"], [1])
        assert classifier.predict(retired).confidence < 1


def test_a_corrected_set_keeps_its_classes_that_are_not_retired():
    corrected = overlaid(of_sets(), [(TEST_TEXTS[0], label_of([A, B]))])
    assert renamed(corrected, {A: None}).predict(TEST_TEXTS[0]).labels == [B]


def test_a_moved_class_falls_back_to_its_new_parent():
    moved = renamed(of_levels(), {f"{PARENTS[A]} > {A}": f"丙 > 丁 > {A}"})
    text = next(row["text"] for row in TRAIN if row["label"] == A)
    (candidates,) = moved.model.candidates(pa.array([text]))
    assert list(candidates) == ["丙", "丙 > 丁", f"丙 > 丁 > {A}"]


def test_one_class_must_be_left(trained):
    last = renamed(trained, dict.fromkeys(CLASSES[1:]))
    assert {answer.label for answer in last.predict(TEST_TEXTS)} <= {A, None}
    with pytest.raises(textknn.InputError, match="retired"):
        renamed(last, {A: None})


def test_a_saved_model_keeps_nothing_of_a_hidden_text(trained, tmp_path):
    gone = hash_of(TRAIN[0]["text"])
    (number,) = np.flatnonzero(trained.model.voter.index.hashes == gone)
    overlaid(trained, removed=[gone]).save(tmp_path)
    model = textknn.load(tmp_path).model
    index = model.voter.index
    assert gone not in [*index.hashes, *model.text_hashes]
    assert (index.ids[number].as_py(), len(index.vectors(np.array([number])).values)) == ("", 0)


@given(
    arrays(float, st.integers(2, 6), elements=st.floats(0, 1)),
    st.integers(0, 10_000).map(lambda steps: steps / 10_000),
    st.data(),
)
def test_probabilities_sum_to_1_and_the_winners_is_the_greatest(support, confidence, data):
    winner = data.draw(st.integers(0, len(support) - 1))
    verdicts = Verdicts(np.array([winner]), np.array([confidence]), support[None], np.ones(1))
    (row,) = verdicts.probabilities()
    assert (row.sum(), row.argmax(), row.min() >= 0) == (pytest.approx(1), winner, True)
    assert row[winner] == pytest.approx(max(confidence, 1 / len(support)), abs=1e-5)
