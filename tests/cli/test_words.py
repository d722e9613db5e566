import pytest
from click.testing import CliRunner
from tests.fixtures.lake import cli
from tests.fixtures.records import NEW_WORD, labelled

from textknn.cli import textknn
from textknn.errors import InputError

pytestmark = pytest.mark.postgres


def words(*arguments):
    return (
        CliRunner().invoke(textknn, ["words", *map(str, arguments)], catch_exceptions=False).stdout
    )


@pytest.fixture
def news(new_corpus):
    corpus = new_corpus("news", discover=True, ranking="thresholds", min_cohesion=30)
    corpus.add("a.jsonl", labelled("a", word=NEW_WORD))
    return corpus


def test_decisions_outlast_retraining_and_are_explained(news):
    news.retrain()
    assert f"\n{NEW_WORD}\tyes\t" in words("list")
    words("reject", "常峙節")
    words("add", "乔大户", "--frequency", 50)
    for day in (2, 3):
        news.retrain(day, force=True)
        assert NEW_WORD not in news.dictionary()
        assert news.dictionary()["乔大户"] == 50
    explained = words("why", NEW_WORD)
    assert "left out of" in explained
    assert "2026-03-01: came with version 1, discovered" in explained
    assert "2026-03-02: went with version 2, rejected" in explained
    words("forget", NEW_WORD)
    news.retrain(day=4)
    assert NEW_WORD in news.dictionary()


def test_a_dropped_candidate_names_its_rule(news):
    news.retrain()
    assert "by the rule" in words("why", "比赛")
    assert "jieba's own" in words("why", "中國")
    assert "by the rule 'rare'" in words("why", "韩道国")


def test_a_corpus_can_use_accepted_words_only(news):
    news.configure(accepted_words_only=True)
    news.retrain()
    assert news.dictionary() == {}
    assert f"\n{NEW_WORD}\tno\t" in words("list", "--undecided")
    words("accept", NEW_WORD)
    news.retrain(day=2)
    assert list(news.dictionary()) == [NEW_WORD]


def test_jiebas_format_goes_in_and_out(tickets, tmp_path):
    (tmp_path / "in.txt").write_bytes("\ufeff乔大户 50 nr\r\n迈克尔·乔丹\r\n".encode())
    words("import", tmp_path / "in.txt")
    with pytest.raises(InputError, match="no champion"):
        words("export")
    tickets.add("a.jsonl", labelled("a"))
    tickets.retrain()
    words("export", "--out", tmp_path / "out.txt")
    assert (tmp_path / "out.txt").read_text("utf-8") == "乔大户 50\n迈克尔·乔丹\n"


@pytest.mark.parametrize(
    ("typed", "complaint"),
    [
        ("充电桩，世预赛", "several words"),
        ("充电桩、世预赛", "several words"),
        ("充电桩 世预赛", "several words"),
        ("云计算 5", "its frequency"),
        ("云计算　5 n", "its frequency"),
        ("。", "no letter"),
        (" ", "1 to 200"),
        ("充电\n桩", "on one line"),
        ("13800138000", "personal"),
    ],
)
def test_a_slip_is_refused_with_the_words_beside_it(tickets, typed, complaint):
    tickets.add("a.jsonl", labelled("a", 3))
    for command in ("add", "accept", "reject"):
        with pytest.raises(InputError, match=complaint):
            words(command, "乔大户", typed)
    assert words("decisions") == ""


def test_a_single_character_cannot_be_rejected(tickets):
    tickets.add("a.jsonl", labelled("a", 3))
    with pytest.raises(InputError, match="cannot be split"):
        words("reject", "的")


def test_words_with_symbols_and_latin_phrases_are_no_slips(tickets):
    tickets.add("a.jsonl", labelled("a", 3))
    given = ["*ST舜船", "迈克尔·乔丹", "Edu Trust认证", "iPhone 15", "C++", "12345"]
    assert "Words added: 6. This takes effect at the next" in words("add", *given)


def test_a_decision_under_a_hold_promises_nothing_until_it_ends(tickets):
    tickets.add("a.jsonl", labelled("a"))
    tickets.retrain()
    tickets.retrain(day=2, force=True)
    cli("rollback")
    assert "Promotion is on hold" in words("add", "乔大户")
    tickets.retrain(day=3)
    assert tickets.dictionary() == {}
    cli("rollback", "--resume")
    tickets.retrain(day=4)
    assert list(tickets.dictionary()) == ["乔大户"]
