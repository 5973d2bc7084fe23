"""Real browsers."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from conftest import require

expect.set_options(timeout=45_000)
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@contextmanager
def browser_page(name="Chromium"):
    with sync_playwright() as playwright:
        if name == "Chromium":
            program = require(shutil.which("chromium") or shutil.which("chromium-browser"), name)
            browser = playwright.chromium.launch(executable_path=program, args=QUIET)
        else:
            program = require(shutil.which("firefox-esr") or shutil.which("firefox"), name)
            browser = playwright.firefox.launch(channel="moz-firefox", executable_path=program)
        page = browser.new_context(viewport={"width": 1280, "height": 800}).new_page()
        faults, requests = [], []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: requests.append(request.url))
        yield page
        assert faults == []
        assert all(url.removeprefix("blob:").startswith("http://127.0.0.1:") for url in requests)
