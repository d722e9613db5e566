"""A person's visit, in a real browser, under `textknn up`."""

import re

import pytest
from playwright.sync_api import expect
from tests.fixtures.processes import until
from tests.web.browsers import chromium_tab, fill_in_login
from tests.web.newsroom import NEW_WORD, SCRIPT, write_source

from textknn.settings.site import dag_id

pytestmark = pytest.mark.slow

CORPUS = "browsed"
RETRAIN = dag_id(CORPUS, "retrain")


@pytest.fixture
def page():
    with chromium_tab() as page:
        yield page


def log_in(page, site):
    page.goto(site.url)
    fill_in_login(page, site)
    expect(page.get_by_role("link", name="Dags").first).to_be_visible()


def retrain_from_the_form(page, site):
    page.goto(f"{site.url}/dags/{RETRAIN}")
    page.get_by_test_id("trigger-dag-button").click()
    form = page.get_by_role("dialog")
    expect(form.get_by_text("Let the new model become the champion").first).to_be_visible()
    with page.expect_response(lambda answer: answer.request.method == "POST") as triggered:
        form.get_by_test_id("trigger-dag-submit").click()
    run = triggered.value.json()["dag_run_id"]
    page.goto("about:blank")  # Airflow's UI would poll throughout the run.
    assert site.wait(RETRAIN, run) == "success"


def open_pages(page, site):
    page.goto(site.url)
    page.get_by_role("link", name="textknn", exact=True).click()
    pages = page.frame_locator("iframe")
    expect(pages.get_by_role("heading", name="Overview")).to_be_visible()
    if (ours := pages.get_by_role("cell").get_by_role("link", name=CORPUS)).count():
        ours.click()
    expect(pages.locator("header b")).to_have_text(CORPUS)
    expect(pages.locator("#champion")).to_contain_text("Champion: Model")
    return pages


def try_it(pages, text):
    if not pages.locator("#try").count():
        pages.get_by_role("link", name="Try it").click()
    pages.get_by_label("Text", exact=True).fill(text)
    pages.get_by_role("button", name="Classify").click()
    expect(pages.locator("#segmentation")).to_contain_text(re.compile(r"\s*".join(text[:20])))
    return pages.locator("#answer dd").first.inner_text(), pages.locator("#segmentation .new")


def test_retrain_reject_a_word_and_correct_a_label(site, page, tmp_path):
    site.add_corpus(CORPUS, source=write_source(tmp_path / "source"), engine="local")
    log_in(page, site)
    retrain_from_the_form(page, site)
    answers = f"SELECT id, label FROM results WHERE corpus = '{CORPUS}' AND labelled_by = 'model'"
    predicted = dict(until(lambda: site.sql(answers), "classification", every=1))

    pages = open_pages(page, site)
    sentence = f"今天{NEW_WORD}感谢球队和教练。"
    assert NEW_WORD in try_it(pages, sentence)[1].all_inner_texts()
    pages.get_by_role("link", name="New words").click()
    row = pages.locator(f"tr[data-word={NEW_WORD}]")
    row.get_by_role("button", name="Reject").click()
    expect(pages.locator("#word-status")).to_contain_text("is rejected")

    pages.get_by_role("link", name="Review").click()
    row = pages.locator(".record").first
    expect(row.get_by_role("button", name=SCRIPT)).to_be_visible()
    record, text = row.locator(".record-id, .excerpt").all_inner_texts()
    label = "财经" if predicted[record] == "体育" else "体育"
    row.get_by_role("button", name=label).click()
    expect(pages.get_by_role("status")).to_contain_text("is saved")
    result = f"SELECT label, labelled_by FROM results WHERE corpus = '{CORPUS}' AND id = '{record}'"
    assert site.sql(result) == [(label, "person")]
    assert try_it(pages, text)[0] == label

    retrain_from_the_form(page, site)
    pages = open_pages(page, site)
    assert NEW_WORD not in try_it(pages, sentence)[1].all_inner_texts()
    assert try_it(pages, text)[0] == label

    pages.get_by_role("link", name="Overview").click()
    pages.locator("#runs").get_by_role("link", name="Logs").first.click()
    expect(page).to_have_url(re.compile(f"/dags/{RETRAIN}/runs/"))
    expect(page.locator("iframe")).to_have_count(0)


def test_the_form_sends_what_was_typed_and_the_first_task_names_what_is_wrong(site, page, tmp_path):
    dag = dag_id("typed", "retrain")
    site.add_corpus("typed", source=tmp_path, engine="local", schedule="0 2 29 2 *")
    log_in(page, site)
    page.goto(f"{site.url}/dags/{dag}")
    page.get_by_test_id("trigger-dag-button").click()
    form = page.get_by_role("dialog")
    form.get_by_text("Backfill", exact=True).click()
    # Once as Airflow's checkbox, and once in our notice, which must quote it rightly.
    expect(form.get_by_text("Override parameters on existing runs")).to_have_count(2)
    expect(form.get_by_text("In a backfill, tick")).to_be_visible()

    form.get_by_text("Single Run", exact=True).click()
    typed = {"max_features": "5,000", "k": "0", "stop_words": "/no/such.txt"}
    for name, value in typed.items():
        form.locator(f"[name=element_{name}]").press_sequentially(value)
    with page.expect_response(lambda answer: answer.request.method == "POST") as triggered:
        form.get_by_test_id("trigger-dag-submit").click()
    run = triggered.value.json()
    page.goto("about:blank")
    assert {name: run["conf"][name] for name in typed} == typed

    assert site.wait(dag, run["dag_run_id"]) == "failed"
    (alert,) = until(lambda: site.alerts(dag), "the alert")
    assert alert["task"] == "ingest" and "Features" not in alert["cause"]
    assert "Neighbours (k) is '0'" in alert["cause"] and "Stop words" in alert["cause"]
