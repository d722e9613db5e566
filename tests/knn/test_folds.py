import numpy as np
import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from textknn.features.rows import Rows
from textknn.features.terms import Terms
from textknn.features.weighting import Vocabulary
from textknn.knn.examples import Examples
from textknn.knn.folds import validation_folds

WIDTH, TERMS_PER_TEXT = 50_000, 30
VOCABULARY = Vocabulary(Terms.from_arrow(pa.array(map(str, range(WIDTH)))), np.ones(WIDTH), None)


def examples_of(originals, copies=1, classes=3):
    """Random texts, each in copies that differ in one term. Example i copies text i // copies."""
    random = np.random.default_rng(0)
    size = originals * copies
    terms = random.integers(WIDTH, size=(originals, TERMS_PER_TEXT)).repeat(copies, axis=0)
    terms[:, 0] = random.integers(WIDTH, size=size)
    offsets = np.arange(size + 1) * TERMS_PER_TEXT
    rows = Rows(offsets, terms.ravel().astype(np.int32), np.ones(terms.size, np.float32))
    hashes = random.integers(-(2**63), 2**63, size)
    labels = (np.arange(originals) % classes).repeat(copies).astype(np.int32)
    return Examples(hashes, pa.array(map(str, range(size))), labels, rows)


@settings(max_examples=20)
@given(st.integers(2, 20_000))
def test_folds_do_not_overlap_and_leave_most_texts_to_train_on(size):
    folds = validation_folds(examples_of(size), VOCABULARY)
    asked = np.concatenate([fold.asked for fold in folds])
    assert len(set(asked)) == len(asked) >= min(size, 1500)
    assert all(0 < len(fold.held) <= -(-size // 5) for fold in folds)


def test_each_fold_asks_every_class_alike():
    examples = examples_of(100, classes=10)
    for fold in validation_folds(examples, VOCABULARY):
        assert np.bincount(examples.labels[fold.asked]).tolist() == [2] * 10


def test_one_copy_of_a_text_is_asked_and_all_are_held():
    folds = validation_folds(examples_of(200, copies=20), VOCABULARY)
    assert sorted(np.concatenate([fold.asked // 20 for fold in folds])) == list(range(200))
    for fold in folds:
        assert fold.held.tolist() == [n for n in range(4000) if n // 20 in fold.asked // 20]


def test_a_class_that_is_all_one_template_is_never_held_whole():
    folds = validation_folds(examples_of(3, copies=20), VOCABULARY)
    assert [len(fold.held) for fold in folds] == [12] * 5


def test_a_few_more_texts_leave_the_fold_much_as_it_was():
    examples = examples_of(20_000)
    (before,) = validation_folds(examples.take(np.arange(19_800)), VOCABULARY)
    (after,) = validation_folds(examples, VOCABULARY)
    assert np.isin(after.asked, before.asked).mean() > 0.97
