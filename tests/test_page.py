"""The review page, in real Chromium."""

import re
import shutil
from urllib.parse import urlsplit

import pytest
from fastapi.staticfiles import StaticFiles
from fastapi.testclient import TestClient
from playwright.sync_api import expect, sync_playwright

import media
from conftest import ROOT, require
from servers import fracas as run

expect.set_options(timeout=60_000)
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture
def page():
    chromium = require(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=QUIET).new_page()
        faults, requests = [], []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: requests.append(request.url))
        yield page
        assert faults == []
        assert all(url.removeprefix("blob:").startswith("http://127.0.0.1:") for url in requests)


def download(page, button):
    with page.expect_download() as started:
        page.get_by_role("button", name=button).click()
    return started.value.path().read_text()


def played(page):
    """Play the video to its end, and give the edges of what was shown."""
    return page.locator("video").evaluate(
        """async video => {
            await video.play();
            await new Promise(resolve => video.addEventListener("ended", resolve));
            const {played} = video;
            return Array.from({length: played.length}, (_, i) => [played.start(i), played.end(i)]).flat();
        }"""
    )


def test_upload_review_and_play_with_skips(start, page, clip):
    page.goto(start(api_keys="the-key").url)
    for key in ("wrong", "the-key"):
        page.get_by_label("API key").fill(key)
        page.keyboard.press("Enter")
        expect(page.locator("#key-note")).to_contain_text("not accepted")
    page.get_by_label("Choose a video").set_input_files(clip)
    expect(page.locator(".shot")).to_have_count(4)
    expect(page.locator("video")).to_be_visible()
    picture = page.locator(".thumb img").first
    expect(picture).to_have_js_property("naturalWidth", 192)
    expect(picture).to_have_css("filter", "blur(9px)")
    expect(page.locator("#flagged")).to_have_text("2.0 s")
    assert download(page, "Kodi EDL") == "3.500 6.500 0\n"

    page.keyboard.press("j")
    expect(page.locator(".shot").first).to_have_attribute("aria-current", "true")
    assert page.locator("video").evaluate("video => video.currentTime") >= 4
    page.keyboard.press("p")
    expect(picture).to_have_css("filter", "none")
    page.keyboard.press("h")
    expect(page.locator("#flagged")).to_have_text("0.0 s")
    page.get_by_role("button", name="0:02.0 – 0:04.0").click()  # noqa: RUF001
    page.keyboard.press("v")
    expect(page.locator("#flagged")).to_have_text("2.0 s")
    assert download(page, "Kodi EDL") == "1.500 4.500 0\n"
    assert download(page, "Verdicts as labels").count("clip.mp4") == 2

    page.get_by_label("Open the video").set_input_files(clip)  # afresh, with nothing played yet
    page.get_by_label("Play with skips").check()
    assert played(page) == pytest.approx([0, 1.5, 4.5, 8], abs=0.9)
    assert "00:00:01.500 --> 00:00:04.500" in download(page, "WebVTT")


def test_the_html5_snippet_of_the_docs_skips(page, clip, tmp_path):
    manual = (ROOT / "docs/skip-lists.md").read_text()
    (tmp_path / "index.html").write_text(re.search(r"```html\n(.*?)```", manual, re.S)[1])
    shutil.copy(clip, tmp_path / "film.mp4")
    assert run("scan", tmp_path / "film.mp4", "--format", "vtt", "--sidecar", model="mm2013").returncode == 0
    site = TestClient(StaticFiles(directory=tmp_path))

    def serve(route):
        answer = site.get(urlsplit(route.request.url).path, headers=route.request.headers)
        route.fulfill(status=answer.status_code, headers=dict(answer.headers), body=answer.content)

    page.route("**/*.{html,mp4,vtt}", serve)
    page.goto("http://127.0.0.1:8000/index.html")
    page.wait_for_function("document.querySelector('track').readyState === HTMLTrackElement.LOADED")
    assert played(page) == pytest.approx([0, 3.5, 6.5, 8], abs=0.45)


def test_gaps_markup_an_unplayable_file_and_a_phone(start, page, clip, tmp_path):
    server, name = start(), "<img src=x onerror=alert(1)><b>bold.mp4"
    server.ended(server.submit(media.damaged(clip, tmp_path / "cut.mp4", 0.4), name=name, reference="<i>=1\n2"))
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(server.url)
    expect(page.locator("#jobs")).to_contain_text("incomplete")
    page.get_by_role("link", name=name).click()
    expect(page.locator("#gaps")).to_contain_text("not analysed")
    expect(page.locator("h1")).to_have_text(name)
    expect(page.locator("#facts")).to_contain_text("<i>=1")
    page.get_by_label("Open the video").set_input_files(media.write(tmp_path / "a.wmv", media.take(1, 1)))
    expect(page.locator("#player-note")).to_contain_text("cannot play")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_report_of_3000_shots_keeps_the_page_small(start, page, tmp_path):
    frames = [frame for seed in range(10) for frame in media.take(seed, 0.24, size=(64, 36))]
    server = start()
    job = server.ended(server.submit(media.looped(media.write(tmp_path / "a.mp4", frames), tmp_path / "long.mp4", 300)))
    page.goto(f"{server.url}/#/jobs/{job['id']}")
    expect(page.locator("#page")).to_contain_text("of 3000")
    page.locator("canvas").click()
    expect(page.locator(".shot[aria-current=true]")).to_have_count(1)
    page.locator("#levels").get_by_text("Low").click()
    scenes = server.report(job["id"], min_level="low").json()["scenes"]
    expect(page.locator("#scene-count")).to_have_text(str(len(scenes)))
    assert page.locator(".shot").count() == 25
