import random

import jieba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import NearestCentroid, NearestNeighbors
from tests.fixtures.hotline import METHODS, ROWS, TEST, TEST_TEXTS, TRAIN

import textknn
from textknn.text.folding import fold_text
from textknn.text.stopwords import stop_words

PAIRS = [("路灯坏了需要维修", "市政"), ("路灯不亮道路很黑", "市政"), ("学校作业太多", "教育")]


def scikit_vectors():
    def words(text):
        return [w for w in jieba.cut(fold_text(text)) if len(w) > 1 and w not in stop_words()]

    tfidf = TfidfVectorizer(analyzer=words, sublinear_tf=True)
    train = tfidf.fit_transform([row["text"] for row in TRAIN])
    texts = [text for text in TEST_TEXTS if tfidf.transform([text]).nnz]
    return train, tfidf.transform(texts), texts


def test_knn_finds_the_neighbours_of_a_jieba_and_scikit_learn_pipeline():
    train, test, texts = scikit_vectors()
    distances, numbers = NearestNeighbors(metric="cosine").fit(train).kneighbors(test, 1)
    answers = textknn.train(TRAIN, method="knn").predict(texts, explain=True)
    assert [a.neighbours[0]["id"] for a in answers] == [TRAIN[n]["id"] for n in numbers[:, 0]]
    similarities = [answer.neighbours[0]["similarity"] for answer in answers]
    assert similarities == pytest.approx(1 - distances[:, 0], abs=1e-4)


def test_one_group_a_class_is_nearest_centroid_and_groups_of_one_are_knn():
    def labels(**settings):
        model = textknn.train(TRAIN, selection="df", k=1, **settings)
        return [answer.label for answer in model.predict(texts)]

    train, test, texts = scikit_vectors()
    oracle = NearestCentroid().fit(train.toarray(), [row["label"] for row in TRAIN])
    cosines = test @ oracle.centroids_.T / np.linalg.norm(oracle.centroids_, axis=1)
    assert labels(method="centroids", group_size=999) == oracle.classes_[cosines.argmax(1)].tolist()
    assert labels(method="centroids", group_size=1) == labels(method="knn")


@pytest.mark.parametrize("method", METHODS)
def test_each_method_learns_and_ignores_row_order_and_partitions(method):
    model = textknn.train(TRAIN, method=method)
    assert model.evaluate(TEST).accuracy > 0.6  # Chance is one in six.
    shuffled = textknn.train(
        random.Random(0).sample(TRAIN, len(TRAIN)), method=method, partitions=7
    )
    assert shuffled.predict(TEST_TEXTS, explain=True) == model.predict(TEST_TEXTS, explain=True)


@pytest.mark.spark
@pytest.mark.parametrize(
    ("method", "partitions"), [*((method, 7) for method in METHODS), ("knn", 1), ("learned", 1)]
)
def test_spark_gives_the_local_answers(method, partitions):
    spark = {"engine": "spark", "partitions": partitions}
    answers = textknn.train(TRAIN, method=method, **spark).predict(
        TEST_TEXTS, explain=True, **spark
    )
    assert answers == textknn.train(TRAIN, method=method).predict(TEST_TEXTS, explain=True)


def test_a_corpus_too_large_to_fit_on_is_sampled_but_all_of_it_is_indexed(monkeypatch):
    monkeypatch.setattr("textknn.pipeline.sampling.SAMPLE_ENTRIES", 12_000)
    monkeypatch.setattr("textknn.pipeline.sampling.SAMPLE_CLASS_TEXTS", 5)
    monkeypatch.setattr("textknn.pipeline.indexing.SHARD_ROWS", 50)
    model = textknn.train(TRAIN, partitions=3)
    assert model.predict(TEST_TEXTS) == textknn.train(TRAIN[::-1]).predict(TEST_TEXTS)
    assert model.model.tuning.validation_texts < len(TRAIN) * 0.8
    nearest = [
        a.neighbours[0]["id"] for a in model.predict([r["text"] for r in TRAIN], explain=True)
    ]
    assert nearest == [row["id"] for row in TRAIN]


@pytest.mark.parametrize("method", METHODS)
def test_nothing_to_go_on_gives_no_label_and_a_reason(method):
    texts = ["", "！！！", "，。", " \n", "xyzzy plugh", "魑魅魍魉"]
    model = textknn.train(TRAIN, method=method)
    for answer in [*model.predict(texts, explain=True), *map(model.predict, texts)]:
        assert (answer.label, answer.confidence) == (None, None)
        assert answer.reason
        assert not answer.neighbours


@pytest.mark.parametrize("method", ["learned", "knn", "relatedness", "centroids"])
def test_k_above_the_number_of_texts_and_a_class_of_one(method):
    model = textknn.train(PAIRS, method=method, k=50)
    assert [a.label for a in model.predict(["作业太多了", "路灯坏了"])] == ["教育", "市政"]


def test_bad_training_input_is_named():
    with pytest.raises(textknn.InputError, match="only one class, '市政'"):
        textknn.train(PAIRS[:2])
    with pytest.raises(textknn.InputError, match="min-df"):
        textknn.train(PAIRS, method="ig")
    with pytest.raises(textknn.InputError, match="methd: no such setting"):
        textknn.train(PAIRS, methd="knn")
    with pytest.raises(textknn.InputError, match="2 texts but 1 labels"):
        textknn.train(["甲", "乙"], ["丙"])


def test_it_abstains_below_the_least_confidence(classifier):
    answers = classifier.predict(TEST_TEXTS)
    least = float(np.median([answer.confidence for answer in answers]))
    for before, after in zip(
        answers, classifier.predict(TEST_TEXTS, min_confidence=least), strict=True
    ):
        assert after.confidence == before.confidence
        assert after.label == (before.label if before.confidence >= least else None)
        assert bool(after.reason) == (after.label is None)


def test_an_explanation_names_real_texts_and_words_that_both_have(classifier):
    by_id = {row["id"]: row for row in TRAIN}
    for text, answer in zip(TEST_TEXTS, classifier.predict(TEST_TEXTS, explain=True), strict=True):
        chances = [entry["confidence"] for entry in answer.classes]
        assert answer.classes[0] == {"label": answer.label, "confidence": answer.confidence}
        assert chances == sorted(chances, reverse=True)
        assert sum(chances) <= 1.001
        assert answer.label in [neighbour["label"] for neighbour in answer.neighbours]
        assert answer.neighbours[0]["words"]
        for neighbour in answer.neighbours:
            other = by_id[neighbour["id"]]
            assert neighbour["label"] == other["label"]
            assert all(
                w in fold_text(text) and w in fold_text(other["text"]) for w in neighbour["words"]
            )


@given(st.lists(st.text(st.characters(), max_size=20) | st.sampled_from(TEST_TEXTS), max_size=5))
def test_an_answer_does_not_depend_on_the_texts_around_it(classifier, texts):
    together = classifier.predict([*TEST_TEXTS[:6], *texts])[6:]
    alone = [classifier.predict(text) for text in texts]
    assert [(a.label, a.confidence) for a in together] == [(a.label, a.confidence) for a in alone]


def test_evaluate_says_when_its_score_would_mislead(classifier, caplog):
    classifier.evaluate([*TEST, *TRAIN[:3], {**TEST[0], "label": "天气"}])
    assert "trained on 3 of these texts" in caplog.text
    assert "count as wrong: 天气" in caplog.text


def test_classify_does_not_write_over_its_source(classifier, tmp_path):
    file = tmp_path / "new.csv"
    file.write_text("text\n路灯坏了\n", "utf-8")
    with pytest.raises(textknn.InputError, match="source itself"):
        classifier.classify(file, file)
    assert file.read_text("utf-8") == "text\n路灯坏了\n"


def test_learned_is_more_accurate_than_plain_knn():
    def right_answers(method):
        right = 0
        for fold in range(5):
            model = textknn.train([r for n, r in enumerate(ROWS) if n % 5 != fold], method=method)
            right += model.evaluate(ROWS[fold::5]).accuracy * len(ROWS[fold::5])
        return right

    assert right_answers("learned") > right_answers("knn")


@pytest.mark.corpora
def test_learned_leads_plain_knn_by_points_on_a_public_corpus(corpora):
    train, test = corpora / "lihkg/train.jsonl", corpora / "lihkg/test.jsonl"
    learned, knn = (textknn.train(train, method=m).evaluate(test) for m in ("learned", "knn"))
    assert learned.accuracy > knn.accuracy + 0.08


@pytest.mark.parametrize("pattern", ["^【分类】", ["^【分类】"]])
def test_lines_to_drop_are_one_pattern_or_several(classifier, pattern):
    texts = [f"【分类】学校老师作业\n{text}" for text in TEST_TEXTS]
    expected = classifier.predict(TEST_TEXTS)
    assert classifier.predict(texts, drop_lines=pattern) == expected
    assert classifier.predict(texts[0], drop_lines=pattern) == expected[0]


def test_a_dictionary_is_checked_and_can_be_a_list():
    model = textknn.train(TRAIN, method="knn", dictionary=["充电桩"])
    assert model.predict("充电桩", explain=True).neighbours[0]["words"] == ["充电桩"]
    with pytest.raises(textknn.InputError, match="not a count"):
        textknn.train(TRAIN, dictionary={"充电桩": -1})
