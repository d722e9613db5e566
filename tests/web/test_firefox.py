"""The main steps of labelling once more, in Firefox, inside Airflow's frame."""

import pytest
from selenium.common.exceptions import WebDriverException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait
from tests.web.browsers import PATIENCE_MS, firefox
from tests.web.desks import desk_at, given, tickets

pytestmark = pytest.mark.slow


class Visitor:
    """Each step waits until it can be taken."""

    def __init__(self, driver, site):
        self.driver, self.site = driver, site
        wait = WebDriverWait(driver, PATIENCE_MS / 1000, 0.1, [WebDriverException])
        self.until = lambda condition, what: wait.until(lambda _: condition(), what)

    def find(self, selector):
        return self.until(lambda: self.driver.find_element(By.CSS_SELECTOR, selector), selector)

    def texts(self, selector):
        return [each.text for each in self.driver.find_elements(By.CSS_SELECTOR, selector)]

    def sees(self, selector, *texts):
        self.until(lambda: self.texts(selector) == list(texts), f"{texts} in {selector}")

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def log_in(self):
        self.find("[name=username]").send_keys("admin")
        self.find("[name=password]").send_keys(self.site.passwords["admin"])
        self.find("[type=submit]").click()

    def ids(self):
        """Those of the rows, once the script has put the focus on the first."""
        self.find(".record:first-of-type:focus")
        return self.texts(".record-id")


def test_finding_keys_undo_back_a_double_click_and_an_ended_login(site, tmp_path):
    with desk_at(site, tmp_path, tickets()) as corpus, firefox() as driver:
        me = Visitor(driver, site)
        driver.get(f"{site.url}/plugin/textknn/textknn/desk/records")
        me.log_in()
        driver.switch_to.frame(me.find("iframe"))
        me.find("[name=q]").send_keys("t-7", Keys.ENTER)
        me.sees(".record-id", "t-7")
        me.find(".record-id").click()
        me.sees("h1", "Record t-7")
        driver.execute_script("history.back()")
        me.sees("h1, .record-id", "Records", "t-7")

        me.find("header a[href$=review]").click()
        ids = me.ids()
        me.press("2", "/", "天气")
        me.sees("#found li", "＋ New class “天气”")
        me.press(Keys.ENTER)
        me.sees(".state .good", "✓ 健康", "✓ 天气")
        assert given(corpus) == {ids[0]: "健康", ids[1]: "天气"}
        me.press("u", "u")
        me.sees(".state .good")
        assert not given(corpus)

        ActionChains(driver).double_click(me.find(".record button[value=财经]")).perform()
        me.sees(".state .good", "✓ 财经")
        assert given(corpus) == {ids[0]: "财经"} and me.texts(".record-id") == ids

        driver.delete_all_cookies()
        me.press("j", "1")
        me.find("[data-cause=login]:not([hidden]) a").click()
        me.log_in()
        me.sees("#summary", "The label “体育” is saved.")
        assert given(corpus) == {ids[0]: "财经", ids[1]: "体育"}
