"""Real browsers."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright
from selenium import webdriver

from buckets import find_tool
from conftest import require

expect.set_options(timeout=45_000)
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@contextmanager
def browser_page():
    program = require(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=QUIET)
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.route("**/nowhere", lambda route: route.abort())  # a first route takes a moment to begin intercepting
        faults, requests = [], []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: requests.append(request.url))
        yield page
        assert not faults, faults
        assert all(url.removeprefix("blob:").startswith("http://127.0.0.1:") for url in requests)


def enter_key(page, key):
    page.get_by_label("API key").press_sequentially(f"{key}\n")


def firefox():
    """Through Selenium, since Playwright drives only its own build."""
    options = webdriver.FirefoxOptions()
    options.binary_location = require(shutil.which("firefox-esr") or shutil.which("firefox"), "Firefox")
    options.add_argument("-headless")
    driver = webdriver.Firefox(options, webdriver.FirefoxService(require(find_tool("geckodriver"), "geckodriver")))
    driver.set_window_size(1280, 900)
    driver.implicitly_wait(45)
    return driver
