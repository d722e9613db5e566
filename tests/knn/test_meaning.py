"""Voting by meaning, on vectors that are made here. tests/encoder has BERT make them."""

import numpy as np
import pyarrow as pa
import pytest
from scipy.optimize import minimize
from sklearn.utils.class_weight import compute_sample_weight
from tests.fixtures.hotline import TRAIN

import textknn
from textknn.knn.dense_svm import fit_dense_svm
from textknn.knn.meaning import Encoded, Meaning
from textknn.knn.queries import Queries

DIMENSIONS = 32


@pytest.fixture(scope="module")
def model():
    return textknn.train(TRAIN[:150]).model


@pytest.fixture(scope="module")
def vectors(model):
    """For each document of the index, a point near its class's own."""
    random, labels = np.random.default_rng(0), model.voter.index.labels
    points = random.normal(size=(len(model.classes), DIMENSIONS))[labels]
    return (points + random.normal(size=points.shape)).astype(np.float32)


@pytest.fixture(scope="module")
def meaning(model, vectors):
    order = np.argsort(model.voter.index.hashes)
    return Meaning.fit(model.voter, Encoded(model.voter.index.hashes[order], vectors[order]))


def votes_on(vectors, meaning, model):
    """The votes on texts that have these vectors, and no known term."""
    queries = Queries.of(pa.array(["qqq"] * len(vectors)), model.analyzer, model.vocabulary)
    return meaning.votes(model.voter, model.voter.votes(queries.weighted, 10), vectors)


def test_the_svm_minimises_the_balanced_squared_hinge_loss_of_the_known_cells(model, vectors):
    labels = model.voter.index.labels
    own = np.eye(len(model.classes), dtype=bool)[labels]
    left_open = ~own & (np.arange(150) % 3 == 0)[:, None]
    weights = compute_sample_weight("balanced", labels) * ~left_open[:, 0]
    signs = np.where(own[:, 0], 1, -1)

    def loss(parameters):
        shortfalls = np.maximum(1 - signs * (vectors @ parameters[:-1] + parameters[-1]), 0)
        return weights @ shortfalls**2 + 1.3 * DIMENSIONS * parameters[:-1] @ parameters[:-1]

    coefficients, biases = fit_dense_svm(vectors, own, left_open)
    least = minimize(loss, np.zeros(DIMENSIONS + 1)).fun
    assert loss(np.append(coefficients[:, 0], biases[0])) == pytest.approx(least, rel=0.02)


def test_a_fifth_of_a_decision_is_a_poll_of_the_nearest_texts(model, vectors, meaning):
    alone = meaning.only(np.arange(150) == 0)
    poll = np.where(np.arange(len(model.classes)) == model.voter.index.labels[0], 1, -1)
    svm = (vectors - vectors.mean(axis=0)) / vectors.std(axis=0) @ alone.coefficients + alone.biases
    assert alone.decisions(model.voter, vectors) == pytest.approx(0.8 * svm + 0.2 * poll, abs=1e-4)


def test_a_text_finds_itself_and_its_class_with_no_shared_term(model, vectors, meaning):
    votes = votes_on(vectors, meaning, model)
    assert votes.found.numbers[:, 0].tolist() == list(range(150))
    assert votes.found.similarities[:, 0] == pytest.approx(1, abs=0.01)
    assert votes.winners.tolist() == model.voter.index.labels.tolist()


def test_a_correction_takes_the_texts_that_mean_the_same_and_no_others(model, vectors, meaning):
    random = np.random.default_rng(1)
    wrong = vectors[:1] + random.normal(size=(1, DIMENSIONS))
    paraphrase = wrong + 0.5 * random.normal(size=wrong.shape)
    last = np.array([149])  # A document of another class stands for the corrected text.
    corrected = meaning.only(np.arange(150) != last).with_corrections(last, wrong)
    queries, labels = np.concatenate([paraphrase, vectors[:149]]), model.voter.index.labels
    assert votes_on(paraphrase, meaning, model).winners.tolist() == [labels[0]]
    assert votes_on(queries, corrected, model).winners.tolist() == [labels[149], *labels[:149]]


def test_a_text_that_is_taken_out_leaves_no_vector(model, vectors, meaning):
    rest = meaning.only(np.arange(150) >= 147)
    assert rest.directions.shape == (3, DIMENSIONS)
    assert set(votes_on(vectors, rest, model).found.numbers.ravel()) == {-1, 147, 148, 149}
