"""Real browsers, which reach nothing but the site under test."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright
from selenium import webdriver

from textknn.conda_forge import from_conda_forge

PATIENCE_MS = 120_000
WIDTH, HEIGHT = 1440, 1000
GECKODRIVER = "0.36"
QUIET_CHROMIUM = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
QUIET_FIREFOX = {
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.region.network.url": "",
    "browser.safebrowsing.blockedURIs.enabled": False,
    "browser.safebrowsing.downloads.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    # No name is looked up. The site's address is a number.
    "network.dns.disabled": True,
    "network.trr.mode": 5,
}


def _installed(*names):
    for name in names:
        if program := shutil.which(name):
            return program
    pytest.skip(f"{names[0]} is not on the PATH")


@contextmanager
def chromium_tab():
    """A Playwright page. A dialog, our scripts' error or a breach of the policy fails the test."""
    program, complaints = _installed("chromium", "chromium-browser"), []
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=QUIET_CHROMIUM)
        page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT}, locale="en-US")
        page.set_default_timeout(PATIENCE_MS)
        page.on("dialog", lambda dialog: complaints.append(dialog.message))
        page.on("console", lambda line: "Security Policy" in line.text and complaints.append(line))
        page.on("pageerror", lambda error: "/scripts." in error.stack and complaints.append(error))
        yield page
        browser.close()
    assert not complaints


@contextmanager
def firefox():
    """A Selenium driver. Playwright drives only its own build of Firefox."""
    options = webdriver.FirefoxOptions()
    options.binary_location = _installed("firefox-esr", "firefox")
    options.add_argument("-headless")
    for name, value in QUIET_FIREFOX.items():
        options.set_preference(name, value)
    options.set_preference("intl.accept_languages", "en-US")
    program = shutil.which("geckodriver")
    program = program or from_conda_forge("geckodriver", GECKODRIVER) / "bin/geckodriver"
    with webdriver.Firefox(options, webdriver.FirefoxService(str(program))) as driver:
        driver.set_window_size(WIDTH, HEIGHT)
        yield driver


def fill_in_login(page, site):
    """On the login form of a page or a frame."""
    page.locator("[name=username]").fill("admin")
    page.locator("[name=password]").fill(site.passwords["admin"])
    page.locator("[type=submit]").click()
