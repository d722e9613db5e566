"""A removal's life: discovered, listed, explained, overruled, rolled back, exported and erased."""

import csv
import io
import json

import jieba
import pytest
from tests.fixtures.lake import cli, places_holding, stage_folder
from tests.fixtures.records import NEW_WORD, labelled, wrongly_joined

import textknn
from textknn.erasure.records import erase
from textknn.knn.saved import load_model

# jieba's dictionary has none of these, and its HMM joins each.
JOIN, TRADITIONAL_JOIN = "这是", "這是"
HMM_WORDS = ["最具", "时许"]
ROWS = [*wrongly_joined("a", JOIN), *labelled("b", 60, word=NEW_WORD)]


def words(*arguments):
    return cli("words", *arguments).stdout


def listed(*options):
    rows = csv.DictReader(io.StringIO(words("list", *options)), delimiter="\t")
    return {row["word"]: row for row in rows}


def cut(corpus, text):
    """The champion's tokens."""
    model = load_model(stage_folder(corpus, corpus.champion(), "build"))
    return model.analyzer.segmenter.cut(text)


def live_removals(corpus):
    return dict(corpus.sql("SELECT word, origin FROM live_removals"))


def history(corpus, word):
    columns = "model_version, change, reason"
    return corpus.sql(
        f"SELECT {columns} FROM removal_history WHERE word = '{word}' ORDER BY changed_at"
    )


@pytest.fixture
def news(new_corpus):
    corpus = new_corpus("news", discover=True, method="knn")
    corpus.add("a.jsonl", ROWS)
    return corpus


@pytest.fixture
def source(tmp_path):
    file = tmp_path / "rows.jsonl"
    file.write_text("".join(json.dumps(row) + "\n" for row in ROWS))
    return file


def test_discover_writes_and_explains_removals_and_jieba_follows_them(
    source, tmp_path, monkeypatch
):
    out, details = tmp_path / "words.txt", tmp_path / "details.csv"
    printed = cli("discover", source, "--out", out, "--details", details, "--why", TRADITIONAL_JOIN)
    assert f"\n{JOIN}: " in printed.stdout and "function word" in printed.stdout
    assert f"{JOIN} 0" in out.read_text("utf-8").splitlines()
    rows = {row["word"]: row for row in csv.DictReader(details.read_text("utf-8-sig").splitlines())}
    assert (rows[JOIN]["frequency"], rows[JOIN]["rule"]) == ("0", "function word")
    assert JOIN in rows[JOIN]["contexts"]

    monkeypatch.setattr(jieba.finalseg, "Force_Split_Words", set())
    tokenizer, texts = jieba.Tokenizer(), [row["text"] for row in ROWS]
    assert JOIN in tokenizer.lcut(texts[0])
    tokenizer.load_userdict(str(out))
    theirs = [tokenizer.lcut(text) for text in texts]
    assert textknn.segment(texts, out) == theirs
    assert not any(JOIN in tokens for tokens in theirs)


@pytest.mark.parametrize(("own", "tokens"), [({}, list(JOIN)), ({JOIN: None}, [JOIN])])
def test_training_takes_the_removals_unless_the_users_dictionary_overrules(own, tokens, tmp_path):
    textknn.train(ROWS, model=tmp_path, discover=True, dictionary=own, method="knn")
    assert load_model(tmp_path).analyzer.segmenter.cut(JOIN) == tokens


@pytest.mark.postgres
def test_an_added_word_beats_the_entries_inside_it(news):
    longer = f"一个{NEW_WORD}"
    words("add", longer)
    words("add", NEW_WORD, "--frequency", "100000")
    news.retrain()
    assert cut(news, longer) == [longer]


@pytest.mark.postgres
def test_a_removal_is_versioned_overruled_and_rolled_back(news):
    first = news.retrain()
    assert cut(news, JOIN) == list(JOIN)
    assert live_removals(news)[JOIN] == "discovered"
    assert JOIN not in news.dictionary() and JOIN not in listed()
    assert listed("--removals")[JOIN]["split"] == "yes"
    assert f"{JOIN} 0" in words("export").splitlines()
    explained = words("why", TRADITIONAL_JOIN)
    assert "which splits it (discovered)" in explained and "'function word'" in explained
    removals = len(live_removals(news))
    counts = "dictionary_words, removals, removals_came, removals_went"
    assert news.sql(f"SELECT {counts} FROM runs") == [
        (len(news.dictionary()), removals, removals, 0)
    ]

    words("accept", JOIN)
    second = news.retrain(day=2)
    assert cut(news, JOIN) == [JOIN]
    assert JOIN in news.dictionary() and JOIN not in live_removals(news)
    assert listed("--removals")[JOIN]["split"] == "no"
    assert JOIN not in listed("--removals", "--undecided")
    assert news.sql(f"SELECT removals_came, removals_went FROM runs WHERE id = {second}") == [
        (0, 1)
    ]

    cli("rollback")
    assert cut(news, JOIN) == list(JOIN)
    assert history(news, JOIN) == [
        (first, "came", "discovered"),
        (second, "went", "accepted"),
        (first, "came", "rollback"),
    ]
    as_a_word = f"SELECT change, reason FROM word_history WHERE word = '{JOIN}' ORDER BY changed_at"
    assert news.sql(as_a_word) == [("came", "accepted"), ("went", "rollback")]
    assert f"its removal went with version {second}, accepted" in words("why", JOIN)


@pytest.mark.postgres
def test_a_rejected_word_is_split_wherever_it_came_from(tickets):
    tickets.add("a.jsonl", labelled("a"))
    tickets.retrain()
    rejected = [*HMM_WORDS, "比赛", "T恤"]
    assert [cut(tickets, word) for word in rejected] == [[word] for word in rejected]
    words("reject", *rejected)
    second = tickets.retrain(day=2)
    assert [cut(tickets, word) for word in rejected] == [list(word) for word in rejected]
    assert (tickets.dictionary(), set(live_removals(tickets).values())) == ({}, {"rejected"})

    words("forget", "最具")
    third = tickets.retrain(day=3)
    assert cut(tickets, "最具") == ["最具"]
    assert history(tickets, "最具") == [
        (second, "came", "rejected"),
        (third, "went", "decision withdrawn"),
    ]


@pytest.mark.postgres
def test_a_decision_reaches_a_word_that_the_texts_spell_otherwise(new_corpus):
    corpus = new_corpus("news", discover=True, ranking="thresholds", min_cohesion=30)
    corpus.add("a.jsonl", labelled("a", word="常峙節"))
    corpus.retrain()
    assert "常峙節 is in dictionary" in words("why", NEW_WORD)
    words("reject", NEW_WORD)
    corpus.retrain(day=2)
    assert "常峙節" not in corpus.dictionary()
    assert listed()["常峙節"]["decision"] == "rejected"
    assert len(cut(corpus, NEW_WORD)) > 1


@pytest.mark.postgres
def test_with_accepted_words_only_a_removal_waits_for_a_person(news):
    news.configure(accepted_words_only=True)
    news.retrain()
    assert (cut(news, JOIN), live_removals(news)) == ([JOIN], {})
    assert listed("--removals", "--undecided")[JOIN]["split"] == "no"
    words("reject", JOIN)
    news.retrain(day=2)
    assert live_removals(news) == {JOIN: "rejected"}


@pytest.mark.postgres
def test_an_imported_frequency_of_zero_is_a_rejection(tickets, tmp_path):
    tickets.add("a.jsonl", labelled("a"))
    (tmp_path / "in.txt").write_text("乔大户 50\n最具 0\n", "utf-8")
    assert "Words added: 1. Words rejected: 1." in words("import", tmp_path / "in.txt")
    tickets.retrain()
    assert words("export") == "乔大户 50\n最具 0\n"
    assert (tickets.dictionary(), live_removals(tickets)) == ({"乔大户": 50}, {"最具": "rejected"})


@pytest.mark.postgres
def test_removals_go_with_the_last_text_that_has_them_in_any_spelling(new_corpus):
    corpus = new_corpus("news", discover=True, method="knn")
    rows = [*wrongly_joined("a", TRADITIONAL_JOIN), *labelled("b", 60)]
    rows[0]["text"] += "请问歐陽霽川"
    corpus.add("a.jsonl", rows)
    words("reject", "欧阳霁川")
    corpus.retrain()
    assert live_removals(corpus).keys() >= {TRADITIONAL_JOIN, "欧阳霁川"}

    erase("news", ["a-0"])
    assert places_holding(corpus, "霁川") == places_holding(corpus, "霽川") == set()
    assert places_holding(corpus, TRADITIONAL_JOIN) >= {"dictionary_words", "word_changes", "model"}
    erase("news", [row["id"] for row in rows[1:] if TRADITIONAL_JOIN in row["text"]])
    assert places_holding(corpus, TRADITIONAL_JOIN) == places_holding(corpus, JOIN) == set()
    assert cli("check").exit_code == 0
