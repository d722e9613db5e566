import pytest
from selectolax.lexbor import LexborHTMLParser
from tests.fixtures.records import document
from tests.web.desks import desk, edit, ids, tickets
from tests.web.newsroom import SCRIPT
from tests.web.reading import texts

from textknn.erasure.records import erase

pytestmark = [pytest.mark.postgres, pytest.mark.airflow]

ODD_ID = "工单/1?a=b&c#<i>"
LONG = "".join(document("体育", number) for number in range(100)) + "臺灣ＧＤＰ"


@pytest.fixture(scope="module")
def found(stored, tmp_path_factory):
    rows = tickets(12)
    rows += [rows[0] | {"id": ODD_ID, "text": LONG}, rows[1] | {"id": "twin"}]
    with pytest.MonkeyPatch.context() as patch:
        for name, value in stored.env.items():
            patch.setenv(name, value)
        url, folder = stored.env["TEXTKNN_POSTGRES"], tmp_path_factory.mktemp("found")
        with desk("found", url, folder, rows) as corpus:
            corpus.rows = rows
            yield corpus


def follow(client, link):
    return client.page(client.base_url.join("found/records").join(link.attributes["href"]))


def test_a_search_keeps_its_conditions_from_page_to_page(users, found):
    page = users.viewer.page("found/records", q="，", label="体育", since="", by="source")
    listed = ids(page)
    assert len(listed) == 20
    page = follow(users.viewer, page.css_first("[rel=next]"))
    assert page.css_first("[name=label]").attributes["value"] == "体育"
    assert texts(page, "option[selected]") == ["The source"] and not page.css("[rel=next]")
    wanted = [row["id"] for row in found.rows if row.get("label") == "体育"]
    assert sorted(listed + ids(page)) == sorted(wanted)


def test_records_are_found_by_day_by_id_and_by_who_labelled_them(users, found):
    waiting = {f"u-{number}" for number in range(12)}
    assert set(ids(users.viewer.page("found/records", since="2026-02-02"))) == waiting
    assert set(ids(users.viewer.page("found/records", by="model"))) == waiting
    page = users.editor.page("found/records", q="u-3")
    assert ids(page) == ["u-3"]
    users.editor.submit("found/labels", edit=edit(page.css_first(".record"), "财经"))
    page = users.viewer.page("found/records", by="person:editor")
    assert ids(page) == ["u-3"] and texts(page, "option[selected]") == ["editor"]
    assert texts(users.viewer.page("found/records", by="person:viewer"), ".empty h2")


@pytest.mark.parametrize(
    "query",
    [
        {"since": "3/4"},
        {"since": "2026-03-02", "until": "2026-03-01"},
        {"q": "a b c d e f g h i j k"},
    ],
)
def test_a_search_that_cannot_be_made_keeps_its_form(users, query):
    answer = users.viewer.get("news/records", params={"label": SCRIPT} | query)
    page = LexborHTMLParser(answer.text)
    assert answer.status_code == 400 and texts(page, "[role=alert]")[0]
    assert page.css_first("[name=label]").attributes["value"] == SCRIPT


def test_a_word_deep_in_a_text_leads_to_its_record_and_what_the_model_read(users, found):
    page = users.viewer.page("found/records", q="台湾gdp")
    assert ids(page) == [ODD_ID] and "Found further on in the text" in texts(page, ".badge")
    record = follow(users.viewer, page.css_first(".record-id"))
    assert texts(record, "h1") == [f"Record {ODD_ID}"]
    assert record.css_first("#text").text() == LONG and record.css("#text .unread")
    assert texts(record, "#text mark") == ["臺灣ＧＤＰ"]
    assert ids(follow(users.viewer, record.css_first("#back"))) == [ODD_ID]


def test_a_record_shows_its_labels_over_time_its_answer_and_its_neighbours(users, found):
    row = users.editor.page("found/records", q="t-1").css_first(".record")
    page = users.editor.submit("found/labels", edit=edit(row, "健康"))
    events = [texts(line, "td")[1:] for line in page.css("#history tr")]
    assert events == [["From the source", "财经", "all.jsonl"], ["Given", "健康", "editor"]]
    page = users.editor.page("found/record", id="twin")
    assert texts(page, "#duplicates a") == ["t-1"] and texts(page, ".state .good") == ["✓ 健康"]

    page = users.viewer.page("found/record", id="u-0")
    assert f"Model {found.champion()} answered 体育" in texts(page, "#answer p")[0]
    assert texts(page, "#answer .label")[0] == "体育"
    assert set(texts(page, "#neighbours b.chip")) == {"体育"}
    assert "t-0" not in texts(users.viewer.page("found/record", id="t-0"), "#neighbours a")


def test_a_link_to_a_replaced_text_shows_that_text_and_says_so(users, found):
    link = users.viewer.page("found/records", q="t-5").css_first(".record-id")
    found.add("later.jsonl", [found.rows[5] | {"text": "改过的文本"}], day=2)
    assert texts(users.viewer.page("found/record", id="t-5"), "#text") == ["改过的文本"]
    earlier = follow(users.viewer, link)
    assert texts(earlier, "#text") == [found.rows[5]["text"]]
    assert "no longer has this text" in texts(earlier, "p.warn")[0]


def test_an_erased_record_is_on_no_page(users, found):
    text = found.rows[8]["text"]
    link = users.viewer.page("found/records", q=text).css_first(".record-id")
    erase("found", ["t-8"])
    assert not ids(users.viewer.page("found/records", q=text))
    assert not ids(users.viewer.page("found/records", q="t-8"))
    assert users.viewer.get(users.viewer.base_url.join(link.attributes["href"])).status_code == 404
    assert users.viewer.get("found/record", params={"id": "t-8"}).status_code == 404


def test_the_way_back_leads_only_to_a_list(users):
    for back, status in (("review?show=suspect", 200), ("../secret/", 400), ("//elsewhere", 400)):
        answer = users.viewer.get("news/record", params={"id": "u0", "back": back})
        assert answer.status_code == status
