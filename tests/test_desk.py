"""A title's page, in a real browser. The clip's third shot, from 4 to 6 s, is its one scene at medium."""

import pytest
from playwright.sync_api import expect
from selenium.webdriver import ActionChains, Keys

import media
from browsers import enter_key, firefox
from ladders import ffmpeg
from servers import Process, eventually, outcomes


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    process = Process(tmp_path_factory.mktemp("desk"), api_keys="admin", reviewer_keys="first=a,second=b")
    yield process
    process.stop()


@pytest.fixture
def title(server, page, clip):
    """Its id, with its page open for a reviewer."""
    title_id = server.analysed(clip)
    page.goto(f"{server.url}/#/titles/{title_id}?level=medium")
    enter_key(page, "a")
    expect(page.locator("#scenes li")).to_have_count(1)
    expect(page.locator("#skipped")).to_contain_text("3.0 s")
    return title_id


def watch(page, seconds):
    """Which times of the film were on screen."""
    return page.evaluate(
        """async seconds => {
            const times = [], end = performance.now() + 1000 * seconds;
            while (performance.now() < end) {
                await new Promise(requestAnimationFrame);
                times.push(Number(document.getElementById("time").textContent.match(/:([\\d.]+)/)[1]));
            }
            return times;
        }""",
        seconds,
    )


def judged(page, key):
    page.keyboard.press(key)
    expect(page.locator("#saved")).to_have_text("Saved")


def point(page, seconds):
    """On the timeline, which shows the whole clip."""
    box = page.locator("#track").bounding_box()
    return box["x"] + box["width"] * seconds / 8, box["y"] + 0.42 * box["height"]


def drag(page, start, end):
    page.mouse.move(*point(page, start))
    page.mouse.down()
    page.mouse.move(*point(page, end), steps=3)
    page.mouse.up()


def download(page, name):
    page.get_by_text("Files").click()
    with page.expect_download() as started:
        page.get_by_role("button", name=name).click()
    return started.value.path().read_text()


def test_a_title_is_judged_without_its_file_and_signed_off(server, page, title, calm, tmp_path):
    following = server.analysed(media.damaged(calm, tmp_path / "cut.mkv", 0.7), name="following.mkv")
    video = page.locator("video")
    expect(video).to_be_visible()
    expect(video).to_have_css("filter", "blur(28px)")
    expect(page.locator("#source")).to_have_text("Preview clip")
    expect(page.get_by_role("button", name="Delete")).to_be_hidden()
    page.keyboard.press("p")
    expect(video).to_have_css("filter", "none")
    times = eventually(lambda: len(set(seen := watch(page, 3))) > 8 and seen != sorted(seen) and seen)
    assert (min(times) >= 4, max(times) <= 6, video.evaluate("video => video.muted")) == (True, True, False)
    judged(page, "h")
    expect(page.locator("#scenes li")).to_contain_text("saved by first")
    expect(page.locator("#skipped")).to_contain_text("0.0 s")
    page.get_by_role("button", name="Sign off").click()
    expect(page.locator("h1")).to_have_text("following.mkv")
    signed = server.title(title)
    assert (server.verdicts(title), signed["review"]["by"], outcomes(signed)) == (
        [(4, 6, "nonviolent")],
        "first",
        ["allow"] * 3,
    )
    server.http.delete(f"/v1/titles/{following}")


def test_the_main_path_in_firefox(server, clip):
    title = server.analysed(clip)
    with firefox() as browser:

        def find(selector):
            return browser.find_element("css selector", selector)

        def press(keys):
            ActionChains(browser).send_keys(keys).perform()

        browser.get(f"{server.url}/#/titles/{title}?level=medium")
        find("dialog[open] input").send_keys("a", Keys.ENTER)
        video = find("video:not([hidden])")
        press("p")
        assert eventually(lambda: video.get_property("currentTime") > 4.5) and video.get_property("mozHasAudio")
        find("#harmless").click()
        press("z ")  # Space must not click that button again
        eventually(lambda: find("#saved").text == "Saved" and video.get_property("paused"))
        assert server.verdicts(title) == []
        press("v")
        eventually(lambda: find("#saved").text == "Saved")
        find("#sign:enabled").click()
        eventually(lambda: server.title(title)["review"])
    assert server.verdicts(title) == [(4, 6, "violent")]


def test_ranges_by_dragging_by_keys_and_by_a_scenes_edges_with_undo(server, page, title):
    page.keyboard.press("Space")
    drag(page, 4, 5)
    expect(page.locator("#hint")).to_contain_text("marks the 1.0 s cut off harmless")
    judged(page, "v")
    edge = pytest.approx(5, abs=0.03)
    assert server.verdicts(title) == [(4, edge, "nonviolent"), (edge, 6, "violent")]
    judged(page, "Control+z")
    assert server.verdicts(title) == []

    drag(page, 3, 1)
    judged(page, "v")
    page.mouse.click(*point(page, 6.5))
    for key in ("i", "ArrowRight", "Shift+ArrowRight", "o"):
        page.keyboard.press(key)
    page.get_by_role("button", name="Violent V").dblclick()
    expect(page.locator("#saved")).to_have_text("Saved")
    assert [time for each in server.verdicts(title) for time in each[:2]] == pytest.approx([1, 3, 6.5, 7.6], abs=0.03)
    page.get_by_label("Start", exact=True).click()
    page.keyboard.press("Tab")
    page.keyboard.type("0:07\n")
    judged(page, "u")
    assert server.verdicts(title)[1] == (7, pytest.approx(7.6, abs=0.03), "violent")
    whole = page.locator("#frame").bounding_box()["width"]
    page.keyboard.press("+")
    assert page.locator("#frame").bounding_box()["width"] == pytest.approx(whole / 2, abs=2)


def test_a_key_judges_what_is_on_screen_on_any_layout(server, page, title):
    page.get_by_role("button", name="Play on").click()
    expect(page.locator("#start")).to_have_value("0:06.00")
    page.keyboard.press("Space")  # with the focus on that button
    assert len(set(paused := watch(page, 0.3))) == 1
    page.mouse.click(*point(page, 6.5))
    page.evaluate("dispatchEvent(new KeyboardEvent('keydown', {key: 'м', code: 'KeyV'}))")
    expect(page.locator("#saved")).to_have_text("Saved")
    assert (paused[0] >= 6, server.verdicts(title)) == (True, [(6, 8, "violent")])


def test_no_verdict_is_lost_to_a_failure_a_reload_or_leaving(server, page, title):
    page.route("**/verdicts", lambda route: route.abort() if route.request.method == "POST" else route.continue_())
    page.keyboard.press("h")
    expect(page.locator("#scenes li")).to_contain_text("failed")
    page.keyboard.press("Space")
    drag(page, 1, 2)
    page.keyboard.press("v")
    page.get_by_role("button", name="Sign off").click()
    expect(page.locator("#problem")).to_contain_text("not saved yet")
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    expect(page.locator("#scenes li")).to_contain_text("failed")
    page.get_by_role("link", name="Queue").click()
    expect(page.locator("#failures")).to_contain_text("is not saved")
    page.unroute("**/verdicts")
    expect(page.locator("#failures li")).to_have_count(0)
    assert eventually(lambda: [each[2] for each in server.verdicts(title)] == ["violent", "nonviolent"])
    expect(page.locator("#problem")).to_be_hidden()


def test_a_second_reviewers_verdict_is_shown_and_not_overwritten_unseen(server, page, title):
    def second(start, end):
        body = {"start": start, "end": end, "verdict": "violent"}
        server.http.post(f"/v1/titles/{title}/verdicts", json=body, headers={"Authorization": "Bearer b"})

    second(1, 2)
    expect(page.locator("#scenes li").last).to_contain_text("saved by second")
    page.route("**/verdicts", lambda route: route.abort() if route.request.method == "GET" else route.continue_())
    second(5, 5.5)
    page.keyboard.press("h")
    expect(page.locator("#failures")).to_contain_text("marked violent meanwhile, by second")
    page.keyboard.press("j")
    page.keyboard.press("u")
    eventually(lambda: page.wait_for_timeout(50) or server.verdicts(title) == [(5, 5.5, "violent")])
    expect(page.locator("#saved")).to_have_text("Failed to save")
    page.get_by_role("button", name="Save mine over it").click()
    expect(page.locator("#saved")).to_have_text("Saved")
    assert server.verdicts(title) == [(4, 6, "nonviolent")]


def test_play_with_skips_stays_on_and_ends_on_no_flagged_frame(server, page, title, clip):
    server.judge(title, 7, 8, "violent")
    server.judge(title, 0, 2.5, "nonviolent")
    expect(page.locator("#skipped")).to_contain_text("4.5 s")
    page.get_by_label("Play your own copy").set_input_files(clip)
    page.keyboard.press("Space")
    page.get_by_role("button", name="Play with skips").click()
    page.mouse.click(*point(page, 2.5))
    expect(page.get_by_role("button", name="Play with skips")).to_have_attribute("aria-pressed", "true")
    expect(page.locator("#source")).to_have_text("Your copy")
    page.keyboard.press("Space")
    assert [time for time in watch(page, 2.5) if 3.5 < time < 8] == []
    expect(page.locator("#source")).to_have_text("The end")
    expect(page.locator("#screen video:visible, #screen img:visible")).to_have_count(0)


def test_the_level_outlasts_a_reload_and_a_failed_request(server, page, title):
    page.get_by_role("button", name="Low", exact=True).click()
    page.route("**/report", lambda route: route.fulfill(status=503, body="down"), times=2)
    page.reload()
    expect(page.locator("#problem")).to_contain_text("503")
    expect(page.get_by_role("button", name="Low", exact=True)).to_have_attribute("aria-pressed", "true")
    expect(page.locator("#problem")).to_be_hidden()
    assert download(page, "Kodi EDL") == "0.000 8.000 0\n"


def test_a_copy_that_the_browser_cannot_play_or_hear_says_so(page, title, clip, tmp_path):
    ffmpeg("-i", clip, "-c:v", "copy", "-c:a", "ac3", dolby := tmp_path / "dolby.mp4")
    for copy, words in (
        (dolby, "that file's sound"),
        (media.write(tmp_path / "a.wmv", media.take(1, 1)), "that file's format"),
    ):
        page.get_by_label("Play your own copy").set_input_files(copy)
        expect(page.locator("#player-note")).to_contain_text(words)
    page.get_by_label("Play your own copy").set_input_files(clip)
    expect(page.locator("video")).to_be_visible()
    expect(page.locator("#player-note")).to_be_hidden()


@pytest.mark.parametrize("size", [(1280, 800), (360, 700)])
def test_the_player_is_always_in_view(page, title, size):
    page.set_viewport_size({"width": size[0], "height": size[1]})
    page.get_by_text("Files").click()
    page.get_by_role("button", name="Verdicts as labels").scroll_into_view_if_needed()
    expect(page.locator("#screen")).to_be_in_viewport(ratio=0.95)
    assert page.locator("#screen").bounding_box()["width"] > 0.6 * size[0]
    assert page.evaluate("document.documentElement.scrollWidth") == size[0]


def test_stills_stand_in_where_there_are_no_clips(start, page, clip):
    server = start(previews="stills")
    page.goto(f"{server.url}/#/titles/{server.analysed(clip)}")
    expect(page.locator("#still")).to_have_js_property("naturalWidth", 384)
    expect(page.locator("#source")).to_have_text("Stills only here")
    assert len(set(watch(page, 1))) > 1


@pytest.mark.parametrize("mode", ["Play on", "Play with skips"])
def test_a_range_stays_selected_and_is_not_skipped_over(server, page, title, mode):
    page.keyboard.press("Space")
    page.get_by_role("button", name=mode).click()
    page.mouse.click(*point(page, 3))
    for key in ("i", "ArrowRight", "ArrowRight", "o", "Space"):
        page.keyboard.press(key)
    assert max(watch(page, 1)) <= 5.1
    judged(page, "h")
    assert server.verdicts(title) == [(pytest.approx(3, abs=0.03), pytest.approx(5, abs=0.03), "nonviolent")]


def test_a_preview_that_cannot_be_loaded_says_so_and_comes_later(page, title):
    page.route("**/previews/*/*", lambda route: route.abort())
    page.reload()
    expect(page.locator("#source")).to_contain_text("could not be loaded")
    page.keyboard.press("Space")
    page.unroute("**/previews/*/*")
    expect(page.locator("video")).to_be_visible()


def test_a_copy_that_starts_late_shows_the_films_time(page, title, clip, tmp_path):
    ffmpeg("-i", clip, "-c", "copy", "-output_ts_offset", 1.8, late := tmp_path / "late.mkv")
    page.keyboard.press("Space")
    page.mouse.click(*point(page, 4.5))
    page.get_by_label("Play your own copy").set_input_files(late)
    expect(page.locator("#source")).to_have_text("Your copy")
    expect(page.locator("video")).to_be_visible()
    assert page.locator("video").evaluate("video => video.currentTime") == pytest.approx(6.3, abs=0.1)


def test_what_a_closed_tab_left_unsaved_is_sent_by_another(server, page, title):
    entry = {
        "id": "1",
        "order": 0,
        "titleId": title,
        "name": "clip.mp4",
        "body": {"start": 1, "end": 2, "verdict": "violent"},
    }
    page.evaluate("entry => localStorage.setItem('fracas-verdict-1', JSON.stringify(entry))", entry)
    assert eventually(lambda: server.verdicts(title)) == [(1, 2, "violent")]


def test_a_range_is_typed_with_tab_between_its_edges(server, page, title):
    for start, end, problem in (("soon", "6", "is not a time"), ("0:06,5", "7.5", "")):
        page.get_by_label("Start", exact=True).click(click_count=3)
        page.keyboard.type(start)
        page.keyboard.press("Tab")
        expect(page.locator("#problem")).to_contain_text(problem)
        page.keyboard.type(f"{end}\n")
    judged(page, "v")
    assert server.verdicts(title) == [(6.5, 7.5, "violent")]


def test_no_key_leaves_a_sliver_of_a_verdict(server, page, title):
    page.keyboard.press("Space")
    drag(page, 1, 3)
    judged(page, "v")
    for key in "oh":
        page.keyboard.press(key)
    eventually(lambda: page.wait_for_timeout(50) or [each[2] for each in server.verdicts(title)] == ["nonviolent"])


def test_j_passes_every_row_once(server, page, title, clip, tmp_path):
    title_id = server.analysed(media.damaged(clip, tmp_path / "cut.mp4", 0.95))
    (gap,) = server.http.get(f"/v1/titles/{title_id}/report").json()["gaps"]
    for span in ((gap["start"], gap["end"]), (3, 4.5)):
        server.judge(title_id, *span, "violent")
    page.goto(f"{server.url}/#/titles/{title_id}?level=medium")
    expect(page.locator("#scenes li")).to_contain_text(["marked by a reviewer", "0:04.0", "not analysed"])
    for row, key in ((0, "j"), (1, "j"), (2, "k"), (1, "k")):
        expect(page.locator("#scenes li").nth(row)).to_have_attribute("aria-current", "true")
        page.keyboard.press(key)
    server.http.delete(f"/v1/titles/{title_id}")


def test_the_filmstrip_steps_through_the_stills(page, title):
    page.keyboard.press("Space")
    page.keyboard.press("PageUp")
    page.keyboard.press("PageUp")
    cells = page.locator("#stills li")
    expect(cells.first).to_have_attribute("aria-current", "true")
    expect(cells.locator("img").first).to_have_css("filter", "blur(6px)")
    page.keyboard.press(".")
    expect(cells.nth(1)).to_have_attribute("aria-current", "true")
    cells.nth(3).click()
    expect(page.locator("#time")).to_contain_text(cells.nth(3).inner_text())


def test_five_scenes_and_the_sign_off_fit_on_a_small_laptop(server, page, title):
    for second in range(4):
        server.judge(title, second, second + 0.5, "violent")
    page.set_viewport_size({"width": 1366, "height": 650})
    expect(page.locator("#scenes li")).to_have_count(5)
    for part in (*page.locator("#scenes li").all(), page.locator("#sign"), page.locator("#violent")):
        expect(part).to_be_in_viewport(ratio=0.99)


def test_a_title_that_is_left_while_its_clip_loads_does_no_more(page, title):
    held, later = [], []
    page.route("**/previews/*/*", lambda route: held.append(route))
    page.reload()
    eventually(lambda: page.wait_for_timeout(50) or any("clips" in route.request.url for route in held))
    page.get_by_role("link", name="Queue").click()
    expect(page.locator("#titles li").first).to_be_visible()
    page.on("request", lambda request: title in request.url and later.append(request.url))
    for route in held:
        route.continue_()
    page.wait_for_timeout(3500)  # past every timer of the title's
    assert (page.locator("#problem").is_hidden(), later) == (True, [])
