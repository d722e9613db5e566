import pytest
from selectolax.lexbor import LexborHTMLParser
from tests.fixtures.commands import command
from tests.fixtures.records import NEW_WORD, labelled, unlabelled, wrongly_joined
from tests.languages.english import in_html
from tests.web.desks import desk
from tests.web.reading import send, texts

from textknn.report.rendering import environment
from textknn.word_reasons import Dropped, Part

pytestmark = [pytest.mark.postgres, pytest.mark.airflow]

JOIN = "这是"
ROWS = [*wrongly_joined("a", JOIN), *labelled("b", word=NEW_WORD), *unlabelled("u", 3)]


@pytest.fixture
def corpus(stored, beside_the_server, tmp_path):
    url = stored.env["TEXTKNN_POSTGRES"]
    with desk("desk", url, tmp_path, ROWS, discover=True, method="knn") as made:
        yield made


def row_of(page, word):
    return page.css_first(f'tr[data-word="{word}"]')


def send_by_script(client, word, decision):
    """As the script does. Gives the word's new row, and what is announced."""
    form = {"token": client.token(), "word": word, "decision": decision}
    answer = client.post("desk/words", data=form, headers={"X-Textknn-Script": "1"})
    parts = LexborHTMLParser(answer.raise_for_status().text)
    return parts.css_first("tr"), parts.css_first("#summary").text()


def test_words_and_removals_are_listed_apart_decided_on_and_undone(users, corpus):
    new, removals = (
        users.editor.page("desk/words", show=show) for show in ("undecided", "removals")
    )
    assert NEW_WORD in texts(new, "mark") and not row_of(new, JOIN)
    assert JOIN in texts(removals, "mark") and not row_of(removals, NEW_WORD)
    assert "function word" in texts(row_of(removals, JOIN), ".rule")[0]
    assert texts(row_of(removals, JOIN), "button:enabled") == ["Keep whole", "Split"]

    record = row_of(removals, JOIN).css_first(".excerpt a").attributes["href"]
    assert JOIN in users.editor.page(users.editor.base_url.join(record)).css_first("main").text()

    row, said = send_by_script(users.editor, JOIN, "accepted")
    assert said == f"“{JOIN}” is accepted. This applies from the next retraining."
    assert texts(row, ".standing") == ["Split Accepted by editor. Waits for the next retraining."]
    assert texts(row, "button:enabled") == ["Undo"]
    assert texts(users.editor.page("desk/words", show="accepted"), ".word") == [JOIN]
    row, _ = send_by_script(users.editor, JOIN, "undecided")
    assert texts(row, ".standing") == ["Split"]

    # Without the script, and twice, as by a double click.
    for _click in range(2):
        answer = send(users.editor, row_of(new, NEW_WORD).css_first("form"), decision="rejected")
    assert texts(LexborHTMLParser(answer.text), ".word") == [NEW_WORD]
    assert command("words", "decisions", "--corpus", "desk").split()[:3] == [
        NEW_WORD,
        "rejected",
        "editor",
    ]

    chinese = {"Accept-Language": "zh-CN"}
    for query in ("show=removals", "show=rejected", "show=all&search=峙节"):
        html = users.editor.get(f"desk/words?{query}", headers=chinese).text
        assert in_html(html, allowed=("desk", "editor", "jieba")) == []


def test_a_word_that_the_hmm_joins_is_found_rejected_and_then_split(users, corpus):
    def tokens():
        return texts(users.editor.submit("desk/try", text="最具"), "#segmentation .chip")

    assert tokens() == ["最具"]
    found = users.editor.page("desk/words", show="all", search="最具")
    send(users.editor, row_of(found, "最具").css_first("form"), decision="rejected")
    corpus.retrain(day=2)
    assert tokens() == ["最", "具"]
    rejected = users.editor.page("desk/words", show="rejected")
    assert texts(rejected, ".standing") == ["Split Rejected by editor."]

    command("rollback", "--corpus", "desk")
    page = users.editor.submit("desk/words", word="乔大户", decision="added")
    assert texts(page, ".notice") == [
        "“乔大户” is added. Promotion is on hold, so the live dictionary stays as it is."
    ]
    assert texts(page, ".decision") == ["Added by editor. Waits until promotion resumes."]
    assert page.css("#hold") and "next retraining" not in page.css_first("main").text()


@pytest.mark.parametrize(
    ("typed", "rule"),
    [("峙節", "fragment"), ("中國", "known"), ("韩道国", "rare"), ("%", "not a candidate")],
)
def test_any_search_gets_its_reason(users, typed, rule):
    page = users.viewer.page("news/words", show="all", search=typed)
    assert texts(page, "#why code") == [rule]


def test_a_search_is_folded(users):
    page = users.viewer.page("news/words", show="all", search="常峙節")
    assert texts(page, ".word") == [NEW_WORD] and not page.css("#why")


def test_a_bounded_count_is_not_given_as_the_verdict():
    dropped = Dropped("乔大户", "rare", 1, None, None, None, None, Part(120_000, 1_000_000))
    parts = environment("textknn.web", "en").get_template("word_parts.html")
    module = parts.make_module({"reasons": {"rare": "it occurs too seldom"}})
    said = " ".join(module.verdict(dropped).split())
    assert "Only the newest 120,000 of the 1,000,000 texts" in said
    assert "It occurs 1 time in those. By them alone" in said


@pytest.mark.parametrize(
    ("typed", "complaint"),
    [("充电桩，世预赛", "several words"), ("云计算 5", "its frequency"), ("。", "no letter")],
)
def test_a_slip_is_refused_and_stays_in_its_box(users, stored, typed, complaint):
    form = {"token": users.editor.token(), "word": typed, "decision": "added"}
    answer = users.editor.post("news/words", data=form)
    page = LexborHTMLParser(answer.text)
    assert answer.status_code == 400 and complaint in texts(page, "#refusal")[0]
    assert page.css_first("[aria-invalid]").attributes["value"] == typed
    assert stored.sql("SELECT word FROM word_decisions") == []
