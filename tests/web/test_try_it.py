import pytest
from selectolax.lexbor import LexborHTMLParser
from tests.web.newsroom import NEW_WORD
from tests.web.reading import texts

from textknn.erasure.records import erase

pytestmark = [pytest.mark.postgres, pytest.mark.airflow]

SPORT = f"今天{NEW_WORD}感谢球队和教练，决赛进球拿到冠军。"


def label(page):
    return texts(page, "#answer dd")[0]


def test_try_it_explains_an_answer(users):
    page = users.viewer.submit("news/try", text=SPORT)
    assert label(page) == "体育"
    assert "".join(texts(page, "#segmentation .chip")) == SPORT
    assert NEW_WORD in texts(page, "#segmentation .new")
    assert {"球队", "教练", "冠军"} & set(texts(page, "#neighbours .chip"))
    assert page.css("#neighbours mark") and not page.css("#read")


def test_a_neighbour_opens_its_record_beside_the_answer_to_a_plain_form(users):
    link = users.viewer.submit("news/try", text=SPORT).css_first("#neighbours a")
    assert link.attributes["target"] == "_blank"
    record = users.viewer.page(users.viewer.base_url.join(link.attributes["href"]))
    assert texts(record, "h1") == [f"Record {link.text()}"]


def test_try_it_shows_what_was_read_of_a_long_text(users):
    page = users.viewer.submit("news/try", text=SPORT * 400)
    assert page.css_first("#text").text() == SPORT * 400 and page.css("#text .unread")
    read = sum(len(part.text()) for part in page.css("#text .read"))
    assert f"reads {read:,} of these {len(SPORT) * 400:,} characters" in texts(page, "#read p")[0]


@pytest.mark.parametrize("text", ["", "！！！", "\0"])
def test_try_it_says_why_there_is_no_answer(users, text):
    page = users.viewer.submit("news/try", text=text)
    assert label(page) == "no answer"
    assert "Reason:" in page.css_first("#answer").text()


@pytest.mark.parametrize(
    ("length", "kept"), [(100_001, 100_001), (300_000, 300_000), (2_000_000, 0)]
)
def test_a_text_that_is_too_long_gets_our_message_and_its_form(users, length, kept):
    form = {"token": users.viewer.token(), "text": "长" * length}
    answer = users.viewer.post("news/try", data=form)
    page = LexborHTMLParser(answer.text)
    assert answer.status_code == 400
    assert "takes up to 100,000 characters" in page.css_first("#result").text()
    assert len(page.css_first("textarea").text()) == kept


def test_an_erased_record_stops_being_a_neighbour_at_once(users, beside_the_server):
    nearest = texts(users.viewer.submit("secret/try", text=SPORT), "#neighbours a")[0]
    erase("secret", [nearest])
    assert nearest not in texts(users.viewer.submit("secret/try", text=SPORT), "#neighbours a")
