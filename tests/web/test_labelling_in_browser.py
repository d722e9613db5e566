"""Finding and labelling in Chromium, inside Airflow's frame, under `textknn up`."""

import re
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect
from selectolax.lexbor import LexborHTMLParser
from tests.fixtures.records import document, labelled, unlabelled
from tests.fixtures.tagged import tagged
from tests.web.browsers import chromium_tab, fill_in_login
from tests.web.desks import desk_at, given, tickets
from tests.web.reading import texts

from textknn.store import corrections
from textknn.store.corrections import Edit

pytestmark = pytest.mark.slow

# In the order of their keys.
CLASSES = ["体育", "健康", "财经"]


@pytest.fixture
def new_desk(site, tmp_path):
    with ExitStack() as stack:
        yield lambda rows, **how: stack.enter_context(desk_at(site, tmp_path, rows, **how))


@pytest.fixture
def page():
    with chromium_tab() as page:
        yield page


def open_in_frame(page, site, path):
    """Log in on the way to one of the corpus's pages, as a bookmark of Airflow's address does."""
    page.goto(f"{site.url}/plugin/textknn/textknn/desk/{path}")
    fill_in_login(page, site)
    frame = page.frame_locator("iframe")
    expect(frame.locator("main h1")).to_be_visible()
    return frame


def rows_of(frame):
    """The rows and their ids, once the script has put the focus on the first."""
    rows = frame.locator(".record")
    expect(rows.first).to_be_focused()
    return rows, rows.locator(".record-id").all_inner_texts()


def settle(frame):
    expect(frame.locator(".record[data-sent]")).to_have_count(0)


def expect_label(row, label):
    expect(row.locator(".state .good")).to_have_text([f"✓ {label}"] if label else [])


def find_and_go_back(page, frame, corpus):
    frame.get_by_role("link", name="Records").click()
    frame.get_by_label("Words or an id").fill("臺灣")
    frame.get_by_label("Last day").fill("2026-02-01")
    frame.get_by_role("button", name="Search").click()
    expect(frame.locator(".record mark")).to_have_text(["台湾"])
    frame.get_by_role("link", name="island").click()
    expect(frame.get_by_role("heading", name="Record island")).to_be_visible()
    frame.get_by_role("button", name="健康").click()
    expect(frame.locator("#history tr")).to_have_count(2)

    page.evaluate("history.back()")
    expect(frame.get_by_label("Words or an id")).to_have_value("臺灣")
    expect_label(frame.locator(".record"), "健康")
    expect(page).to_have_url(re.compile(r"/records\?q="))
    page.reload()
    expect(frame.locator(".record-id")).to_have_text(["island"])

    frame.get_by_role("link", name="Try it").click()
    frame.get_by_label("Text", exact=True).fill("球队和教练")
    frame.get_by_role("button", name="Classify").click()
    neighbour = frame.locator("#neighbours a").first
    record = neighbour.inner_text()
    neighbour.click()
    expect(frame.get_by_role("heading", name=f"Record {record}")).to_be_visible()
    page.evaluate("history.back()")
    expect(frame.get_by_label("Text", exact=True)).to_have_value("球队和教练")
    expect(neighbour).to_have_text(record)


def label_by_keyboard_and_undo(page, frame, corpus):
    frame.get_by_role("link", name="Review").click()
    frame.get_by_role("link", name="Least confident").click()
    expect(frame.locator(".tabs [aria-current]")).to_contain_text("Least confident")
    rows, ids = rows_of(frame)
    answers = corpus.results()
    # Faster than the server answers: the first row is labelled, and at once labelled again.
    for key in ("1", "k", "2", "3", "j", "Enter"):
        page.keyboard.press(key)
    expect(rows.nth(4)).to_be_focused()
    settle(frame)
    assert given(corpus) == {ids[0]: "健康", ids[1]: "财经", ids[3]: answers[ids[3]][0]}

    for key in "uuu":
        page.keyboard.press(key)
    expect_label(rows.first, "体育")
    expect(rows.first).to_be_focused()
    assert given(corpus) == {ids[0]: "体育"}
    rows.first.get_by_role("button", name="Undo").click()
    expect_label(rows.first, None)
    assert corpus.results() == answers


def click_twice(page, frame, corpus):
    rows, ids = rows_of(frame)
    button = rows.nth(12).get_by_role("button", name="财经")
    button.hover()
    box = button.bounding_box()
    middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.dblclick(*middle)
    expect_label(rows.nth(12), "财经")
    # A slow second click, after the answer has come.
    page.mouse.click(*middle)
    settle(frame)
    assert button.bounding_box() == box
    assert given(corpus) == {ids[12]: "财经"}

    rows.nth(12).get_by_role("button", name="体育").click()
    expect_label(rows.nth(12), "体育")
    rows.nth(12).get_by_role("button", name="Undo").dblclick(delay=150)
    expect_label(rows.nth(12), "财经")
    assert given(corpus) == {ids[12]: "财经"}


def meet_an_outage_and_another_editor(page, frame, corpus):
    rows = frame.locator(".record")
    record, text_hash = (
        rows.first.locator(".record-id").inner_text(),
        rows.first.get_attribute("data-hash"),
    )
    corpus.call(corrections.save, [Edit(int(text_hash), "财经")], "ann")
    page.route("**/labels", lambda route: route.abort(), times=1)
    rows.first.get_by_role("button", name="健康").click()
    frame.get_by_role("button", name="Try again").click()
    expect(rows.first.locator(".state")).to_contain_text(re.compile("Changed meanwhile.*ann", re.S))
    assert given(corpus)[record] == "财经"
    rows.first.get_by_role("button", name="健康").click()
    expect_label(rows.first, "健康")
    assert given(corpus)[record] == "健康"


def outlast_the_login(page, frame, corpus, site):
    page.reload()
    rows, ids = rows_of(frame)
    before = given(corpus)
    # As when the user logs out in another tab.
    page.request.get(f"{site.url}/api/v2/auth/logout")
    for key in "23":
        page.keyboard.press(key)
    expect(frame.get_by_role("alert")).to_contain_text("Your login has ended")
    assert given(corpus) == before
    frame.get_by_role("link", name="Log in").click()
    fill_in_login(frame, site)
    expect(frame.locator(".tabs [aria-current]")).to_contain_text("Least confident")
    expect_label(rows.nth(1), "财经")
    assert given(corpus) == before | {ids[0]: "健康", ids[1]: "财经"}
    expect(frame.locator("iframe")).to_have_count(0)


def turn_the_page_of_a_search(page, frame, site, query, keys):
    """Label the first rows by these keys. The next page must start with the row after the last."""
    url = f"{site.url}/textknn/desk/records?{query}"
    second_page = LexborHTMLParser(page.request.get(f"{url}&page=2").text())
    following = texts(second_page, ".record-id")[0]
    page.goto(f"{site.url}/plugin/textknn/textknn/desk/records?{query}")
    frame.locator(".record").first.focus()
    for key in keys:
        page.keyboard.press(key)
    settle(frame)
    frame.get_by_role("link", name="Next").click()
    expect(frame.locator(".record-id").first).to_have_text(following)


def test_a_day_of_finding_and_labelling(site, page, new_desk):
    island = labelled("t", 1, date="2026-02-01")[0] | {"id": "island", "text": "台湾的球队"}
    corpus = new_desk([*tickets(), island])
    frame = open_in_frame(page, site, "review")
    find_and_go_back(page, frame, corpus)
    label_by_keyboard_and_undo(page, frame, corpus)
    click_twice(page, frame, corpus)
    meet_an_outage_and_another_editor(page, frame, corpus)
    outlast_the_login(page, frame, corpus, site)
    turn_the_page_of_a_search(page, frame, site, "by=source", keys="123")
    # Those that keep the class stay in this list, and the others leave it.
    turn_the_page_of_a_search(page, frame, site, "label=体育&until=2026-02-01", keys="1213")


def test_classes_are_made_and_found_by_typing_with_no_model(site, page, new_desk):
    corpus = new_desk(unlabelled("u", 45), train=False)
    frame = open_in_frame(page, site, "review")
    rows, ids = rows_of(frame)

    # With Pinyin, digits and Enter choose among the input method's candidates.
    page.keyboard.press("/")
    devtools = page.context.new_cdp_session(page)
    devtools.send(
        "Input.imeSetComposition", {"text": "gong", "selectionStart": 4, "selectionEnd": 4}
    )
    for key in ("1", "Enter"):
        composing = {"type": "rawKeyDown", "key": key, "windowsVirtualKeyCode": 229}
        devtools.send("Input.dispatchKeyEvent", composing)
    devtools.send("Input.insertText", {"text": "供水"})
    expect(frame.get_by_role("option")).to_have_text(["＋ New class “供水”"])
    page.keyboard.press("Enter")
    expect(rows.nth(1).get_by_role("button")).to_have_text(["供水"])
    page.keyboard.press("1")
    expect(frame.locator("#progress")).to_contain_text("2 texts are labelled")
    assert given(corpus) == {ids[0]: "供水", ids[1]: "供水"}

    for key in ("x", "j", "x"):
        page.keyboard.press(key)
    frame.get_by_label("Give the selected a class").fill("水")
    frame.get_by_role("option", name="供水").click()
    expect(frame.get_by_role("status")).to_have_text("2 labels are saved.")
    assert given(corpus) == dict.fromkeys(ids[:4], "供水")

    # The next page starts right after this one, although four rows have left the list.
    frame.get_by_role("link", name="Next").click()
    expect(page).to_have_url(re.compile("page=1&skip=16"))
    assert not set(rows_of(frame)[1]) & set(ids)


def test_a_class_is_found_among_hundreds_and_rows_stack_in_a_narrow_window(site, page, new_desk):
    rows = [
        {
            "id": f"t{number}",
            "text": document("体育", number),
            "top": f"部门{number // 30}",
            "label": f"事项{number}",
        }
        for number in range(300)
    ]
    corpus = new_desk([*rows, *unlabelled("u", 3)], train=False, label_column=["top", "label"])
    frame = open_in_frame(page, site, "review")
    rows, ids = rows_of(frame)
    page.keyboard.press("/")
    page.keyboard.insert_text("部门7 ２１")
    expect(frame.get_by_role("option").first).to_have_text("部门7 > 事项210")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect_label(rows.first, "部门7 > 事项211")
    assert given(corpus) == {ids[0]: "部门7 > 事项211"}

    for width in (800, 390):
        page.set_viewport_size({"width": width, "height": 800})
        row, text, choosing = (
            each.bounding_box()
            for each in (
                rows.first,
                rows.first.locator(".excerpt"),
                rows.first.locator(".choosing"),
            )
        )
        assert text["width"] > 0.75 * row["width"] and choosing["y"] >= text["y"] + text["height"]
        assert frame.locator("html").evaluate("page => page.scrollWidth <= page.clientWidth")


def test_sets_are_ticked_by_key_and_confirmed_together(site, page, new_desk):
    corpus = new_desk([*tagged("a", 120), *(row | {"label": []} for row in tagged("u", 3))])
    frame = open_in_frame(page, site, "review")
    rows, ids = rows_of(frame)
    answers = corpus.results()
    own = answers[ids[0]][0]
    other = next(name for name in CLASSES if name != own)
    page.keyboard.press(str(CLASSES.index(other) + 1))
    page.keyboard.press("Enter")
    expect_label(rows.first, " | ".join(sorted([own, other])))

    frame.get_by_label("Select all").check()
    frame.get_by_role("button", name="Confirm the selected").dblclick()
    expect(frame.get_by_role("status")).to_have_text("2 labels are saved.")
    assert [given(corpus)[id] for id in ids[1:]] == [answers[id][0] for id in ids[1:]]
    frame.get_by_role("button", name="Undo the last").click()
    expect(frame.get_by_role("status")).to_have_text("2 changes are undone.")
    assert list(given(corpus)) == ids[:1]
