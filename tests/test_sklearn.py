"""The estimator, inside scikit-learn's own machinery."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.utils import estimator_checks
from tests.fixtures.hotline import TEST_TEXTS, TRAIN
from tests.fixtures.records import CLASSES, document
from tests.serving.servers import classified

import textknn
from textknn.sklearn import TextClassifier

TEXTS, LABELS = ([row[name] for row in TRAIN] for name in ("text", "label"))
# Two classes that are easy to tell apart, of which the second is the commoner.
EASY = [document("财经" if number % 3 else "体育", number) for number in range(30)]
UNANSWERABLE = ["", None, float("nan"), pd.NA, "！！！", "龘靐齉"]


def easy_labels(rare, common):
    return [common if number % 3 else rare for number in range(len(EASY))]


@pytest.fixture(scope="module")
def fitted():
    return TextClassifier().fit(TEXTS, LABELS)


def test_labels_and_confidences_are_those_of_classify(fitted, classifier, tmp_path):
    texts = TEST_TEXTS * 10
    rows, chances = classified(classifier, texts, tmp_path), fitted.predict_proba(texts)
    assert fitted.predict(texts).tolist() == [row["label"] for row in rows]
    assert fitted.classes_[chances.argmax(axis=1)].tolist() == [row["label"] for row in rows]
    assert chances.sum(axis=1) == pytest.approx(1)
    assert chances.max(axis=1) == pytest.approx([row["confidence"] for row in rows], abs=0.01)


def test_it_pickles_and_its_model_can_be_saved(fitted, tmp_path):
    restored = pickle.loads(pickle.dumps(fitted))
    assert (restored.predict_proba(TEST_TEXTS) == fitted.predict_proba(TEST_TEXTS)).all()
    restored.classifier_.save(tmp_path)
    answers = textknn.load(tmp_path).predict(TEST_TEXTS)
    assert [answer.label for answer in answers] == fitted.predict(TEST_TEXTS).tolist()


@pytest.mark.parametrize(
    ("rare", "common", "holder", "kind"),
    [
        (10, 9, list, "int64"),
        (-1, 1, lambda labels: np.array(labels, np.int8), "int8"),
        (True, False, list, "bool"),
        (1.0, 2.0, pd.Series, "float64"),
        (3, 2, lambda labels: pd.Series(labels, dtype="Int64"), "int64"),
        ("b", "a", pd.Categorical, "object"),
        ("b", "a", np.array, "<U1"),
        ("nan", "", list, "object"),
        (" a", "a", list, "object"),
        ("1", "1.0", list, "object"),
        ("a|b", "a\x1fb", list, "object"),
        ("__label__a > b", '{"a": 1}', list, "object"),
    ],
)
def test_labels_come_back_as_they_came_in(rare, common, holder, kind):
    labels = easy_labels(rare, common)
    estimator = TextClassifier().fit(EASY, holder(labels))
    predicted = estimator.predict(EASY)
    assert predicted.tolist() == labels
    assert predicted.dtype == kind
    assert estimator.classes_.tolist() == sorted([rare, common])
    assert (estimator.classes_[estimator.predict_proba(EASY).argmax(axis=1)] == predicted).all()


def test_a_text_with_nothing_to_go_on_gets_the_prior():
    estimator = TextClassifier().fit(EASY, easy_labels("a", "b"))
    assert estimator.predict([*UNANSWERABLE, EASY[0]]).tolist() == [*"bbbbbb", "a"]
    assert estimator.predict_proba(UNANSWERABLE) == pytest.approx(np.tile([1 / 3, 2 / 3], (6, 1)))
    assert estimator.predict([]).shape == (0,)
    assert estimator.predict_proba([]).shape == (0, 2)


def test_a_missing_label_is_no_class_and_a_class_with_no_text_keeps_its_column():
    texts = [*EASY, document("体育", "x"), document("体育", "y"), ""]
    estimator = TextClassifier().fit(texts, [*easy_labels("a", "c"), None, float("nan"), "b"])
    assert estimator.classes_.tolist() == ["a", "b", "c"]
    assert estimator.predict_proba(EASY[:2]).round().tolist() == [[1, 0, 0], [0, 0, 1]]


def test_a_grid_search_over_a_pipeline_from_a_frame():
    frame = pd.DataFrame({"区": 1, "内容": EASY}, index=range(100, 130))
    column = make_column_transformer(("passthrough", ["内容"]))
    grid = {"textclassifier__method": ["knn"], "textclassifier__k": [1, 3]}
    search = GridSearchCV(make_pipeline(column, TextClassifier()), grid, cv=2, error_score="raise")
    search.fit(frame, easy_labels(0, 1))
    assert search.best_score_ == 1
    best = search.best_estimator_[-1].classifier_.model
    assert (best.method, best.tuning.k) == ("knn", search.best_params_["textclassifier__k"])


def test_chances_from_cross_validation_find_a_wrong_label():
    labels = np.array(easy_labels(0, 1))
    labels[4] = 0
    folds = StratifiedKFold(3)
    chances = cross_val_predict(TextClassifier(), EASY, labels, cv=folds, method="predict_proba")
    assert chances[np.arange(len(labels)), labels].argmin() == 4


def test_it_can_be_calibrated_again():
    calibrated = CalibratedClassifierCV(TextClassifier(), cv=2).fit(EASY, easy_labels("a", "b"))
    assert calibrated.predict(EASY).tolist() == easy_labels("a", "b")


@pytest.mark.parametrize("holder", [np.asarray, csr_array])
def test_several_labels_as_a_matrix(holder, tmp_path):
    sets = [sorted({CLASSES[number % 3], CLASSES[number // 3 % 3]}) for number in range(120)]
    texts = ["".join(document(topic, n) for topic in topics) for n, topics in enumerate(sets)]
    matrix = MultiLabelBinarizer().fit_transform(sets)
    estimator = TextClassifier().fit(texts[:90], holder(matrix[:90]))
    predicted = estimator.predict([*texts[90:], ""])
    assert predicted.dtype == matrix.dtype
    assert not predicted[-1].any()
    assert f1_score(matrix[90:], predicted[:-1], average="micro") > 0.9
    assert f1_score(matrix[90:], estimator.predict_proba(texts[90:]) > 0.5, average="micro") > 0.9

    rows = classified(textknn.train(texts[:90], sets[:90]), texts[90:], tmp_path)
    binarizer = MultiLabelBinarizer().fit(sets)
    assert (predicted[:-1] == binarizer.transform([row["labels"] for row in rows])).all()


def test_a_matrix_means_sets_even_with_one_class_in_each_row():
    matrix = np.array(easy_labels([True, False], [False, True]))
    estimator = TextClassifier().fit(EASY, matrix)
    assert estimator.classifier_.model.kind.several
    assert estimator.predict(EASY).tolist() == matrix.tolist()


@pytest.mark.parametrize(
    ("texts", "labels", "says"),
    [
        ("一句话", [1], "one column of raw texts"),
        (np.ones((30, 4)), easy_labels(0, 1), "one column of raw texts"),
        (csr_array(np.ones((30, 4))), easy_labels(0, 1), "one column of raw texts"),
        ([["路灯", "坏了"], ["公交"]], [0, 1], "one column of raw texts"),
        (EASY, None, "requires y"),
        (EASY, [0, 1], "30 texts but 2 labels"),
        (EASY, easy_labels(0.5, 1.5), "Unknown label type"),
        (EASY, easy_labels(1, "1"), "mix types"),
        (EASY, easy_labels(["a"], ["a", "b"]), "MultiLabelBinarizer"),
        (EASY, easy_labels(["a", "c"], ["a", "b"]), "MultiLabelBinarizer"),
        (EASY, easy_labels(None, None), "no label"),
    ],
)
def test_bad_input_is_a_value_error(texts, labels, says):
    with pytest.raises(ValueError, match=says):
        TextClassifier().fit(texts, labels)


def test_parameters_are_checked_by_fit_and_a_clone_is_unfitted(fitted):
    with pytest.raises(ValueError, match="method"):
        TextClassifier(method="magic").fit(EASY, easy_labels(0, 1))
    for method in "predict", "predict_proba":
        with pytest.raises(NotFittedError):
            getattr(clone(fitted), method)(EASY)


@pytest.mark.parametrize(
    "check",
    [
        "check_estimator_cloneable",
        "check_estimator_tags_renamed",
        "check_valid_tag_types",
        "check_estimator_repr",
        "check_no_attributes_set_in_init",
        "check_do_not_raise_errors_in_init_or_set_params",
        "check_parameters_default_constructible",
        "check_get_params_invariance",
        "check_set_params",
        "check_mixin_order",
        "check_estimators_unfitted",
    ],
)
def test_scikit_learns_checks_that_need_no_numeric_input(check):
    getattr(estimator_checks, check)("TextClassifier", TextClassifier())
