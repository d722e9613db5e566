"""What all pages share: the language, the login, times and scripts."""

from datetime import datetime
from urllib.parse import parse_qs, urlsplit
from zoneinfo import ZoneInfo

import pytest
from selectolax.lexbor import LexborHTMLParser
from tests.fixtures.records import labelled
from tests.languages import english
from tests.web.newsroom import MISLABELLED, SCRIPT
from tests.web.reading import said, texts

from textknn.stages import failure

pytestmark = [pytest.mark.postgres, pytest.mark.airflow]

CHINESE = {"Accept-Language": "zh-TW,en;q=0.5"}
# What the corpora themselves have in Latin letters.
CORPORA = ("news", "secret", "waiting", "visited")
OWN_WORDS = (*CORPORA, SCRIPT, MISLABELLED, "learned", ".jsonl", "Asia/Shanghai")


def kind_of(url):
    """Links that differ only in an id, a day or the like lead to the same kind of page."""
    query = parse_qs(url.query.decode())
    return url.path, tuple(sorted(query)), tuple(query.get("show", ()))


def pages_of(client, corpus):
    """One page of each kind that links lead to from a corpus's Overview, in Chinese."""
    start = client.base_url.join(f"{corpus}/")
    waiting, seen = [start], {kind_of(start)}
    while waiting:
        response = client.get(waiting.pop(), headers=CHINESE, follow_redirects=True)
        yield response
        for link in LexborHTMLParser(response.text).css("a[href]"):
            url = response.url.join(link.attributes["href"])
            if url.path.startswith(start.path) and kind_of(url) not in seen:
                seen.add(kind_of(url))
                waiting.append(url)


@pytest.mark.parametrize("corpus", ["news", "waiting"])
def test_no_page_has_english_in_chinese(users, corpus):
    pages = list(pages_of(users.editor, corpus))
    assert len(pages) >= 10
    for page in pages:
        assert page.status_code == 200, page.url
        assert '<html lang="zh-Hans">' in page.text
        assert english.in_html(page.text, OWN_WORDS) == [], page.url


def test_problems_and_held_files_are_explained_in_chinese(users, visited):
    visited.add("a.jsonl", labelled("a", 30))
    visited.add("乙.jsonl", [{"编号": "x", "备注": 1}])
    failure.record("visited", "classify", "noon", "classify failed: it was killed")
    page = users.editor.get("visited/", headers=CHINESE).text
    killed, held = texts(LexborHTMLParser(page), "#attention .excerpt")
    assert killed == "任务被终止"
    assert "文件的列与以往不同。现有的列：编号, 备注。" in held
    assert (
        english.in_html(page, (*OWN_WORDS, "text = text, label = label, id = id, date = (none)"))
        == []
    )


@pytest.mark.parametrize(
    ("url", "status"),
    [("news/nowhere", 404), ("absent/", 404), ("news/model?version=x", 400), ("news/resume", 405)],
)
def test_an_error_is_in_chinese(users, url, status):
    response = users.viewer.get(url, headers=CHINESE)
    assert response.status_code == status
    assert english.in_html(response.text, ["version"]) == []


def test_a_refusal_from_the_store_is_in_chinese(users):
    form = {"token": users.editor.token(), "to": 10**6}
    response = users.editor.post("news/rollback", data=form, headers=CHINESE)
    assert said(response).startswith("news 没有保存版本 1000000。")


def test_logging_in_again_leads_back_to_the_page(users):
    def after_login(response):
        assert response.status_code == 401
        link = LexborHTMLParser(response.text).css_first("#login").attributes["href"]
        return parse_qs(urlsplit(link).query)["next"]

    page = "/airflow/textknn/news/model?version=1"
    assert after_login(users.anonymous.get("news/model?version=1")) == [page]
    sent_from = {"Referer": str(users.anonymous.base_url.join(page))}
    assert after_login(users.anonymous.post("news/resume", headers=sent_from)) == [page]
    assert after_login(users.anonymous.post("news/resume")) == ["/airflow/textknn/"]


def test_the_root_needs_no_slash(users):
    browser = {"Accept": "text/html"}
    response = users.viewer.get(f"{users.url}/textknn", headers=browser, follow_redirects=True)
    assert texts(LexborHTMLParser(response.text), "h1") == ["Overview"]


def test_a_run_has_its_time_in_the_corpus_zone_and_a_link_to_its_logs(users, visited):
    visited.configure(time_zone="Asia/Kathmandu")
    failure.record("visited", "retrain", "manual__2026-03-01T00:00:00+00:00", "no file")
    started = visited.value("SELECT max(started_at) FROM runs")
    page = users.viewer.page("visited/")
    time = page.css_first("#runs time")
    assert time.text() == f"{started.astimezone(ZoneInfo('Asia/Kathmandu')):%Y-%m-%d %H:%M}"
    assert datetime.fromisoformat(time.attributes["datetime"]) == started.replace(microsecond=0)
    assert page.css_first("#runs [data-airflow]").attributes["href"] == (
        "/airflow/dags/textknn_visited_retrain/runs/manual__2026-03-01T00%3A00%3A00%2B00%3A00"
    )


def test_scripts_are_served_under_the_pages_nonce(users):
    response = users.viewer.get("news/")
    (script, *_) = LexborHTMLParser(response.text).css("script")
    assert f"'nonce-{script.attributes['nonce']}'" in response.headers["Content-Security-Policy"]
    url = response.url.join(script.attributes["src"])
    assert users.viewer.get(url).headers["Content-Type"].startswith("text/javascript")
    assert users.viewer.get(url.join("frame.css")).status_code == 404
