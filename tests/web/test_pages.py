from pathlib import Path

import pytest
from tests.web.newsroom import NEW_WORD, SCRIPT
from tests.web.reading import figures, texts

from textknn.stages.report import run as write_run_report

pytestmark = [pytest.mark.postgres, pytest.mark.airflow]

SPORT = f"今天{NEW_WORD}感谢球队和教练，决赛进球拿到冠军。"


def link(users, node):
    return users.viewer.base_url.join(node.attributes["href"])


def test_airflow_lists_the_pages_in_its_menu(users):
    plugins = users.viewer.get(f"{users.url}/api/v2/plugins").json()["plugins"]
    [view] = next(plugin for plugin in plugins if plugin["name"] == "textknn")["external_views"]
    assert view["href"] == "/airflow/textknn/"


def test_overview_shows_the_champion_drift_and_runs(users, stored):
    page = users.viewer.page("")
    [[accuracy]] = stored.sql(
        f"SELECT avg((label = predicted)::int) FROM held_out_predictions "
        f"WHERE run_id = {stored.second}"
    )
    assert figures(page)["Accuracy"] == f"{accuracy:.1%}"
    assert "45 texts classified, over 3 days up to 2026-03-04" in " ".join(texts(page, "p"))
    assert f"体育, 2026-03-04: {1 / 3:.1%}" in texts(page, "svg title")
    assert texts(page, "#runs td:first-child") == [str(stored.second), str(stored.first)]


def test_each_cell_of_the_matrix_opens_its_documents(users, stored):
    ids = []
    for cell in users.viewer.page("news/model").css(".matrix a"):
        listed = texts(users.viewer.page(link(users, cell)), ".record-id")
        assert len(listed) == int(cell.text())
        ids += listed
    held_out = stored.sql(f"SELECT id FROM held_out_predictions WHERE run_id = {stored.second}")
    assert sorted(ids) == sorted(row[0] for row in held_out)


def test_the_stored_report_equals_the_download_and_holds_no_text(users, stored, beside_the_server):
    report = Path(write_run_report(stored.second)).read_text("utf-8")
    assert report == users.viewer.get("news/report", params={"version": stored.second}).text
    assert "Confusion matrix" in report and "Top features" in report
    assert not any(text[:10] in report for [text] in stored.sql("SELECT excerpt FROM texts"))
    assert write_run_report(10**9) is None


def test_markup_as_a_text_a_label_or_a_word_stays_text(users):
    added = users.editor.submit("news/words?show=accepted", word=SCRIPT, decision="added")
    version = users.editor.page("news/model").css_first("h1").text().split()[1]
    cell = {"version": version, "truth": SCRIPT, "predicted": SCRIPT}
    review = users.editor.page("news/review")
    pages = [
        added,
        users.editor.page("news/words", search=f'">{SCRIPT}'),
        users.editor.page("news/"),
        users.editor.page("news/model"),
        users.editor.page("news/documents", **cell),
        review,
        users.editor.page(link(users, review.css_first(".record-id"))),
        users.editor.page("news/records", q=SCRIPT, label=SCRIPT),
        users.editor.submit("news/try", text=f"电影导演</textarea>{SCRIPT}"),
    ]
    users.editor.submit("news/words", word=SCRIPT, decision="undecided")
    for page in pages:
        assert not page.css("body script")
        assert SCRIPT in page.css_first("main").text()


def test_a_corpus_with_no_model_says_what_to_do(users):
    for page in ("", "model", "try", "words", "review?show=suspect"):
        assert users.editor.page(f"waiting/{page}").css(".empty h2")


@pytest.mark.parametrize(
    "url",
    ["review?page=0", "review?show=x", "words?search=%00", f"model?version={2**70}", "documents"],
)
def test_a_bad_address_gets_a_message(users, url):
    answer = users.viewer.get(f"news/{url}")
    assert (answer.status_code, "didn't work" in answer.text) == (400, True)


def test_rollback_and_resume(users, stored):
    target = users.editor.page("news/model").css_first("[name=to]").attributes["value"]
    page = users.editor.submit("news/rollback", to=target)
    champion = "SELECT run_id, held FROM champions WHERE corpus = 'news'"
    assert stored.sql(champion) == [(stored.first, True)]
    assert texts(page, "#log .badge")[0] == "Rollback"
    assert figures(users.editor.submit("news/try", text=SPORT))["Model"] == str(stored.first)
    users.editor.submit("news/rollback", to=stored.second)
    users.editor.submit("news/resume")
    assert stored.sql(champion) == [(stored.second, False)]
