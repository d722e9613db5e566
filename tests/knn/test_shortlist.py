import pickle
from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.features.sparse import examples, random_dense, to_rows
from tests.fixtures.topics import topic_rows

import textknn
from textknn.knn.label_sets import singletons
from textknn.knn.queries import Queries
from textknn.knn.search import Index
from textknn.knn.shortlist import SHORTLISTING
from textknn.knn.subset import Subset
from textknn.text.hashing import text_hashes

seeds = st.integers(0, 10_000)
TRAIN = topic_rows([2000, 2000, 1000, 200])
TEST = topic_rows([100] * 4, seed=1)
TEST_TEXTS = [text for text, _ in TEST]


def searched(seed, k, **rules):
    """What a search of random documents finds, beside the true products and scores."""
    random = np.random.default_rng(seed)
    train, queries = (np.ceil(random_dense(seed + n, 30, 8) * 4) for n in (0, 1))
    labels, hashes = np.sort(random.integers(0, 3, 30)), random.permutation(30) - 15
    bonus = random.integers(0, 3, (30, 3)).astype(np.float32)
    index = Index.of(examples(train, labels, hashes), 8, shard_rows=random.integers(5, 40))
    index = replace(index, shortlisting=replace(SHORTLISTING, exact_up_to=0, **rules)).hiding(
        hashes[:3]
    )
    products = queries @ train.T
    products[:, :3] = 0
    return index.search(to_rows(queries), k, bonus), products, products + bonus[:, labels], hashes


@given(seeds, st.integers(1, 40))
def test_with_room_for_every_term_and_document_it_is_a_full_sort(seed, k):
    found, products, scores, hashes = searched(seed, k)
    for numbers, own_products, own_scores in zip(found.numbers, products, scores, strict=True):
        order = np.lexsort((hashes, -own_scores))
        assert numbers[numbers >= 0].tolist() == order[own_products[order] > 0][:k].tolist()


@given(seeds, st.integers(1, 5), st.integers(1, 4), st.integers(1, 6))
def test_however_little_is_read_each_similarity_is_true(seed, champions, terms, documents):
    found, products, _, _ = searched(seed, 3, champions=champions, terms=terms, documents=documents)
    assert (found.numbers >= 0).any()
    for numbers, similarities, own in zip(found.numbers, found.similarities, products, strict=True):
        listed = numbers[numbers >= 0]
        assert len(set(listed)) == len(listed)
        assert similarities[numbers >= 0].tolist() == own[listed].tolist()
        assert own[listed].all()


def test_hidden_documents_do_not_fill_a_champion_list():
    heaviest_first = np.array([[3.0], [2.0], [1.0]])
    index = Index.of(examples(heaviest_first, np.zeros(3, int), np.arange(3)), 1)
    index = replace(index, shortlisting=replace(SHORTLISTING, champions=2)).hiding(np.arange(2))
    assert index.search(to_rows(np.ones((1, 1))), 1, quick=True).numbers.tolist() == [[2]]


@pytest.fixture(scope="module")
def classifier():
    trained = textknn.train(TRAIN)
    assert trained.model.voter.index.shortlisting
    return trained


def labels(classifier, texts=TEST_TEXTS, **settings):
    return [answer.label for answer in classifier.predict(texts, **settings)]


def test_the_labels_are_those_of_an_exact_search(classifier, monkeypatch):
    monkeypatch.setattr("textknn.knn.shortlist.MOST_SEARCHED_EXACTLY", len(TRAIN))
    exact = textknn.train(TRAIN)
    assert exact.model.voter.index.shortlisting is None
    assert np.mean(np.array(labels(classifier)) == labels(exact)) >= 0.99


def test_the_published_methods_search_exactly():
    assert textknn.train(TRAIN, method="knn").model.voter.index.shortlisting is None


def test_an_explanation_has_all_its_neighbours_and_changes_no_answer(classifier):
    plain, explained = (classifier.predict(TEST_TEXTS, explain=flag) for flag in (False, True))
    assert [(a.label, a.confidence) for a in explained] == [(a.label, a.confidence) for a in plain]
    assert {len(answer.neighbours) for answer in explained} == {5}
    assert [classifier.predict(text) for text in TEST_TEXTS[:20]] == plain[:20]


def test_a_correction_wins_its_near_copies_against_a_sure_svm(classifier):
    own = [text for text, label in TEST if label == "类0"]
    texts = [first + second for first, second in zip(own[:30], own[30:], strict=False)]
    assert set(labels(classifier, texts)) == {"类0"}
    column = pa.array(texts)
    added = pa.table(
        {"text_hash": text_hashes(column), "id": texts, "label": ["类3"] * 30, "text": column}
    )
    corrected = textknn.Classifier(classifier.model.overlaid(added, []))
    assert set(labels(corrected, [text + "了" for text in texts])) == {"类3"}


def test_a_saved_model_keeps_its_own_rules(classifier, tmp_path, monkeypatch):
    classifier.save(tmp_path)
    monkeypatch.setattr("textknn.knn.shortlist.SHORTLISTING", replace(SHORTLISTING, champions=1))
    assert textknn.load(tmp_path).predict(TEST_TEXTS) == classifier.predict(TEST_TEXTS)
    assert textknn.train(TRAIN).predict(TEST_TEXTS) != classifier.predict(TEST_TEXTS)


def test_an_index_is_sent_to_workers_without_its_tables(classifier):
    index = replace(classifier.model.voter.index)
    before = pickle.dumps(index)
    index.prepare()
    assert len(pickle.dumps(index)) == len(before)


@given(seeds)
def test_tables_that_are_taken_over_find_what_new_ones_do(seed):
    random = np.random.default_rng(seed)
    train, added, queries = (random_dense(seed + n, 30, 8) for n in range(3))
    first, second = (
        Index.of(examples(rows, np.zeros(30, int), np.arange(30) + start), 8)
        for rows, start in ((train, 0), (added, 30))
    )
    stored = replace(first, shortlisting=replace(SHORTLISTING, champions=3))
    for _ in range(6):
        index = stored.hiding(random.integers(0, 30, random.integers(3)))
        index = index.extended(second) if random.integers(2) else index
        found, anew = (
            each.search(to_rows(queries), 3, quick=True).numbers.tolist()
            for each in (index, pickle.loads(pickle.dumps(index)))
        )
        assert found == anew


def test_a_new_corrected_text_leaves_the_models_own_tables_alone(classifier):
    texts = pa.array(TEST_TEXTS[:1])
    added = pa.table(
        {"text_hash": text_hashes(texts), "id": ["1"], "label": ["类3"], "text": texts}
    )
    before, after = classifier.model.voter.index, classifier.model.overlaid(added, []).voter.index
    assert after._tables[0] is before._tables[0]


def test_a_thorough_search_follows_only_a_quick_one(classifier, monkeypatch):
    model = classifier.model
    mixed = [first + last for first, last in zip(TEST_TEXTS[:50], TEST_TEXTS[::-1], strict=False)]
    rows = Queries.of(pa.array(TEST_TEXTS + mixed), model.analyzer, model.vocabulary).weighted
    votes = model.voter.votes(rows, 10)
    expected = model.voter.index.search(votes.vectors, 10, votes.scores.bonus).numbers
    heights, search = [], Index.search

    def counted(index, queries, *rest):
        heights.append(queries.height)
        return search(index, queries, *rest)

    monkeypatch.setattr(Index, "search", counted)
    assert model.voter.thorough(votes).found.numbers.tolist() == expected.tolist()
    assert heights == [votes.is_quick.sum()]
    assert 0 < heights[0] < rows.height


def test_past_its_limit_the_index_favours_small_classes(classifier, monkeypatch):
    monkeypatch.setattr("textknn.knn.subset.MOST_INDEXED", 1000)
    bounded = textknn.train(TRAIN, partitions=7)
    index = bounded.model.voter.index
    assert (index.size, len(bounded.model.text_hashes)) == (1000, len(TRAIN))
    sizes = Counter(index.labels.tolist())
    assert sizes[3] / 200 > 2 * sizes[0] / 2000
    assert np.mean(np.array(labels(bounded)) == labels(classifier)) >= 0.99
    assert textknn.train(TRAIN[::-1]).predict(TEST_TEXTS) == bounded.predict(TEST_TEXTS)


@pytest.mark.spark
def test_both_engines_keep_the_same_texts_and_give_the_same_answers(monkeypatch):
    monkeypatch.setattr("textknn.knn.subset.MOST_INDEXED", 1000)
    on_spark = textknn.train(TRAIN, engine="spark", partitions=3)
    assert on_spark.predict(TEST_TEXTS, engine="spark") == textknn.train(TRAIN).predict(TEST_TEXTS)


def test_a_text_that_the_svm_gets_wrong_is_less_dispensable(classifier):
    model = classifier.model
    rows = Queries.of(pa.array(TEST_TEXTS[:1] * 4), model.analyzer, model.vocabulary).weighted
    choice = Subset(model.voter.metric, singletons(4), np.full(4, 100))
    under_each_label = choice.dispensability(np.full(4, 1 << 15), np.arange(4), rows)
    # The hash draws 0.5, and the root of a class's size is 10.
    assert under_each_label.tolist() == [40 if f"类{n}" == TEST[0][1] else 5 for n in range(4)]
