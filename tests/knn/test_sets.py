"""Models with several labels to a text."""

import itertools
import random
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from tests.fixtures.hotline import METHODS, TEST, TRAIN
from tests.fixtures.hotline_kinds import CLASSES, SETS_TEST, SETS_TEXTS, SETS_TRAIN, of_sets
from tests.knn.test_model import hash_of, overlaid

import textknn
from textknn.knn.metrics import calibration_error
from textknn.labels import label_of, shown


@pytest.mark.parametrize("method", METHODS)
def test_every_method_learns_sets(method):
    classifier = of_sets(method)
    assert classifier.classes == CLASSES
    # Guessing one of the six classes gives about 0.2.
    assert classifier.evaluate(SETS_TEST).micro_f1 > (0.7 if method == "learned" else 0.4)
    assert all(classifier.model.top_features(3)[name] for name in CLASSES)


def test_an_answer_lists_its_labels_best_first():
    answers = of_sets().predict(SETS_TEXTS)
    assert {len(answer.labels) for answer in answers} >= {1, 2}
    chances = of_sets().model.chances(pa.array(SETS_TEXTS))
    for answer, row in zip(answers, chances, strict=True):
        assert (answer.label, answer.confidence) == (answer.labels[0], answer.confidences[0])
        assert answer.confidences == sorted(answer.confidences, reverse=True)
        assert answer.confidences == [row[CLASSES.index(name)] for name in answer.labels]


def test_the_least_confidence_drops_each_label_below_it():
    strict = of_sets().predict(SETS_TEXTS, min_confidence=0.8)
    for before, after in zip(of_sets().predict(SETS_TEXTS), strict, strict=True):
        pairs = zip(before.labels, before.confidences, strict=True)
        assert after.labels == [name for name, confidence in pairs if confidence >= 0.8]
        assert after.confidence == before.confidence
        assert (after.label is None) == (not after.labels) == bool(after.reason)
    assert {bool(answer.labels) for answer in strict} == {True, False}


def test_a_text_with_nothing_to_go_on_has_no_labels():
    answer = of_sets().predict("！！！")
    assert (answer.label, answer.confidence, answer.labels) == (None, None, [])


def test_junk_loses_its_confidence_but_keeps_its_best_class():
    model = of_sets().model
    unfiltered = textknn.Classifier(replace(model, tuning=replace(model.tuning, junk=None)))
    characters = sorted(set("".join(SETS_TEXTS)))
    answers = of_sets().predict(characters)
    assert max(answer.confidence or 0 for answer in answers) < 0.1
    assert [each.label for each in answers] == [
        each.label for each in unfiltered.predict(characters)
    ]


def test_an_explanation_has_every_label_and_the_neighbours_sets():
    sets = {row["id"]: shown(label_of(row["label"])) for row in SETS_TRAIN}
    for answer in of_sets().predict(SETS_TEXTS, explain=True):
        assert [row["label"] for row in answer.classes][: len(answer.labels)] == answer.labels
        assert all(row["label"] == sets[row["id"]] for row in answer.neighbours)


@pytest.mark.parametrize("classes", [["新类"], ["新类", CLASSES[0]], CLASSES[3:]])
def test_a_correction_answers_its_own_text_and_sways_a_near_copy(classes, tmp_path):
    text = TEST[0]["text"]
    corrected = overlaid(of_sets(), [(text, label_of(classes))])
    answer = corrected.predict(text)
    assert (sorted(answer.labels), set(answer.confidences)) == (sorted(classes), {1})
    near = corrected.predict("你好，" + text)
    assert sorted(near.labels) == sorted(classes)
    assert near.confidence < 1
    others = [text for text in SETS_TEXTS if TEST[0]["text"] not in text]
    pairs = zip(of_sets().predict(others), corrected.predict(others), strict=True)
    assert sum(before.labels != after.labels for before, after in pairs) <= 2
    corrected.save(tmp_path)
    assert textknn.load(tmp_path).predict(SETS_TEXTS) == corrected.predict(SETS_TEXTS)


@pytest.mark.parametrize("method", ["learned", "centroids"])
def test_an_erased_text_is_no_neighbour(method):
    classifier, text = of_sets(method), SETS_TRAIN[-1]["text"]
    nearest = classifier.predict(text, explain=True).neighbours[0]["text_hash"]
    scrubbed = textknn.Classifier(classifier.model.without([nearest], (), ()))
    for erased in (overlaid(classifier, removed=[nearest]), scrubbed):
        neighbours = erased.predict(text, explain=True).neighbours
        assert neighbours
        assert nearest not in [neighbour["text_hash"] for neighbour in neighbours]


def generated(count, classes, seed, lost=0.0):
    """Texts with a made-up word for each of their three classes, which may be `lost`."""
    chance = random.Random(seed)
    rows = []
    for _ in range(count):
        own = chance.sample(range(classes), 3)
        words = [f"topic{number}" for number in own if chance.random() >= lost]
        words += [f"filler{chance.randrange(300)}" for _ in range(4)]
        rows.append({"text": " ".join(words), "label": [f"c{number}" for number in own]})
    return rows


def test_the_limits_count_classes_and_not_their_combinations():
    rows = generated(1200, classes=60, seed=0)
    assert len({label_of(row["label"]) for row in rows}) > 1100
    classifier = textknn.train(rows)
    assert len(classifier.classes) == 60
    assert classifier.evaluate(generated(100, classes=60, seed=1)).micro_f1 > 0.95


def test_each_labels_confidence_is_calibrated():
    classifier = textknn.train(generated(1500, classes=8, seed=0, lost=0.4))
    rows = generated(1000, classes=8, seed=1, lost=0.4)
    chances = classifier.model.chances(pa.array([row["text"] for row in rows]))
    truth = np.array([[name in row["label"] for name in classifier.classes] for row in rows])
    assert calibration_error(truth.ravel(), chances.ravel()) < 0.04


def test_a_wrong_or_a_missing_class_is_a_suspect():
    rows = [
        {"text": f"{a} {b} filler{number}", "label": [a, b]}
        for a, b in itertools.combinations(["apple", "brake", "cloud", "drum"], 2)
        for number in range(12)
    ]
    wrong, missing = rows[0], rows[-1]
    wrong["label"], missing["label"] = ["apple", "drum"], ["cloud"]
    suspects = textknn.train(rows).model.suspects(10).to_pylist()
    assert {row["text_hash"]: (row["label"], row["suggested"]) for row in suspects} == {
        hash_of(wrong["text"]): (label_of(["apple", "drum"]), label_of(["apple", "brake"])),
        hash_of(missing["text"]): ("cloud", label_of(["cloud", "drum"])),
    }


def test_a_class_that_every_text_has_is_always_given():
    classifier = textknn.train([(row["text"], ["热线", row["label"]]) for row in TRAIN])
    assert all("热线" in answer.labels for answer in classifier.predict(TEST) if answer.label)


def test_two_texts_are_enough():
    classifier = textknn.train([("水管漏水", ["供水", "维修"]), ("楼上噪音", ["噪音"])])
    assert sorted(classifier.predict("水管漏水了").labels) == ["供水", "维修"]


def test_one_set_for_all_texts_is_refused():
    with pytest.raises(textknn.InputError, match="nothing to learn"):
        textknn.train([(row["text"], ["甲", "乙"]) for row in TRAIN])
