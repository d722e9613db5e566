"""The New words page's script, in Chromium."""

import pytest
from playwright.sync_api import expect
from tests.web.browsers import chromium_tab
from tests.web.newsroom import NEW_WORD

pytestmark = [pytest.mark.slow, pytest.mark.postgres, pytest.mark.airflow]

DECISIONS = "SELECT word, decision FROM word_decisions"


def test_a_decision_changes_its_row_in_place_and_is_undone_and_no_failure_is_silent(users, stored):
    with chromium_tab() as page:
        login = {"name": "_token", "value": users.editor.cookies["_token"], "url": users.url}
        page.context.add_cookies([login])
        page.goto(f"{users.url}/textknn/news/words")
        page.evaluate("window.stayed = true")
        row = page.locator(f"tr[data-word={NEW_WORD}]")
        reject, undo = (row.locator(f"[value={value}]") for value in ("rejected", "undecided"))

        # The second click comes after the answer, at the same spot.
        spot = reject.bounding_box()
        for _click in range(2):
            page.mouse.click(spot["x"] + spot["width"] / 2, spot["y"] + spot["height"] / 2)
            expect(row).to_contain_text("Rejected by editor")
        assert stored.sql(DECISIONS) == [(NEW_WORD, "rejected")]
        undo.click()
        expect(reject).to_be_enabled()
        assert stored.sql(DECISIONS) == [] and page.evaluate("window.stayed")

        page.context.set_offline(True)
        reject.click()
        expect(row).to_contain_text("Not saved")
        page.context.set_offline(False)
        page.context.clear_cookies()
        reject.click()
        expect(page.locator("#login")).to_be_visible()
        assert stored.sql(DECISIONS) == []
