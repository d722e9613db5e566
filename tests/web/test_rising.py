import pytest
from tests.fixtures.dated import Tickets
from tests.fixtures.records import night
from tests.languages.english import in_html
from tests.web.desks import desk, texts

from textknn.errors import Skip
from textknn.stages import trends

pytestmark = [pytest.mark.postgres, pytest.mark.airflow]

NAME = "锦澜雅苑"
MARKUP = "<i>急</i>"


@pytest.fixture
def corpus(stored, beside_the_server, tmp_path):
    generated = Tickets(count=500)
    generated.about(NAME, "搅拌站", label=MARKUP, days_ago=1)
    generated.about(NAME, count=1, days_ago=20)
    url = stored.env["TEXTKNN_POSTGRES"]
    with desk("desk", url, tmp_path, generated.rows, train=False, trend_days=14) as made:
        yield made


def test_a_story_has_its_days_classes_and_examples_which_link_to_their_records(users, corpus):
    for day in (20, 31):
        trends.run("desk", night(day))
    page = users.viewer.page("desk/rising")
    [story] = page.css(".story")
    assert texts(story, "h2") == [f"1 {NAME}"] and texts(story, "summary") == ["搅拌站 8"]
    leader = story.css_first(".evidence")
    assert texts(leader, ".before") == ["2026-03-11: 1"]
    assert texts(leader, ".within") == ["2026-03-30: 8"]
    assert texts(leader, ".chip") == [f"{MARKUP} 100%"] and texts(leader, "mark") == [NAME] * 3
    for link in leader.css("a"):
        url = users.viewer.base_url.join(link.attributes["href"])
        assert NAME in users.viewer.page(url).css_first("main").text()

    chinese = users.viewer.get("desk/rising", headers={"Accept-Language": "zh-CN"})
    assert "本期" in chinese.text and in_html(chinese.text, ["desk"]) == []
    assert texts(users.viewer.page("desk/rising", until="2026-03-20"), "h2") == ["A quiet period"]
    assert users.viewer.get("desk/rising", params={"until": "2020-01-01"}).status_code == 404


def test_the_page_says_why_it_has_no_words(users, corpus):
    assert texts(users.viewer.page("desk/rising"), "h2") == ["No search yet"]
    corpus.configure(trend_days=400)
    with pytest.raises(Skip):
        trends.run("desk", night(31))
    assert "There is no time before" in texts(users.viewer.page("desk/rising"), ".empty")[0]
    chinese = users.viewer.get("desk/rising", headers={"Accept-Language": "zh-CN"})
    assert "之前没有可比较的文本" in chinese.text
