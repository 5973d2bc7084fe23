"""The desk, for people who work beside each other and sign titles off. The clip has one scene, from 4 to 6 s."""

import pytest
from playwright.sync_api import expect

from browsers import enter_key
from servers import Process, eventually, outcomes

POLICIES = """
young = {level="low", allow.seconds_per_hour=1, block.seconds_per_hour=3600}
old = {level="medium", allow.seconds_per_hour=1, block.seconds_per_hour=3600}
"""


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    (policies := tmp_path_factory.mktemp("reviewers") / "policies.toml").write_text(POLICIES)
    keys = {"api_keys": "admin", "reviewer_keys": "first=a,second=b"}
    process = Process(policies.parent, policies=policies, media_roots=tmp_path_factory.getbasetemp(), **keys)
    yield process
    process.stop()


@pytest.fixture
def server(shared_server):
    for each in shared_server.http.get("/v1/titles").json()["titles"]:
        shared_server.http.delete(f"/v1/titles/{each['id']}")
    return shared_server


@pytest.fixture
def title(server, page, clip):
    title_id = server.analysed(clip, reference="film")
    page.goto(f"{server.url}/#/titles/{title_id}?level=medium")
    enter_key(page, "a")
    expect(page.locator("#sign")).to_be_enabled()
    return title_id


def colleague_marks(server, title_id, start, end, verdict):
    body = {"start": start, "end": end, "verdict": verdict}
    server.http.post(f"/v1/titles/{title_id}/verdicts", json=body, headers={"Authorization": "Bearer b"})


def verdicts_become(server, page, title_id, expected):
    def stored():
        page.wait_for_timeout(50)
        listed = server.http.get(f"/v1/titles/{title_id}/verdicts").json()["verdicts"]
        return [(each["start"], each["end"], each["verdict"], each["by"]) for each in listed]

    eventually(lambda: stored() == expected, seconds=30)


def choose(page, policy, steps):
    """Down from "No change": allow, block, by policy."""
    page.get_by_label(f"Decision for {policy}").focus()
    for key in ("Home", *["ArrowDown"] * steps):
        page.keyboard.press(key)


def test_a_sign_off_says_its_result_and_asks_about_the_policys_scenes(server, page, title):
    after, asked = page.locator("#decisions .after"), []
    page.on("dialog", lambda dialog: (asked.append(dialog.message), dialog.accept()))
    expect(page.locator("#decisions .now")).to_have_text(["review", "review"])
    expect(after).to_have_text(["allow", "allow"])
    choose(page, "old", 2)
    expect(after).to_have_text(["block", "block"])
    choose(page, "young", 1)
    expect(page.locator("#refusal")).to_contain_text("young cannot be allowed while old is blocked")
    choose(page, "old", 0)
    page.keyboard.press("h")  # with the focus still on that choice
    expect(page.locator("#scene-count")).to_have_text("0 of 1 not judged")
    expect(page.locator("#saved")).to_have_text("Saved")
    page.get_by_label("Note on signing").press_sequentially("<b>a play fight")
    page.locator("#sign").click()
    expect(page.locator("h1")).to_have_text("Titles")
    assert (outcomes(server.title(title)), "are not judged: 1" in asked[0]) == (["allow"] * 2, True)

    page.go_back()
    page.get_by_text("History", exact=True).click()
    signed = page.locator("#events li", has_text="Signed off")
    expect(signed).to_contain_text("firstSigned off · young: allow · “<b>a play fight”")
    signed.get_by_role("button", name="Withdraw").click()
    expect(page.locator("#decisions .now")).to_have_text(["review", "allow"])


def test_a_sign_off_is_not_given_on_what_has_changed_unseen(server, page, title):
    page.on("dialog", lambda dialog: dialog.accept())
    page.route(f"**/v1/titles/{title}", lambda route: route.fulfill(json=before))
    before = server.title(title)
    colleague_marks(server, title, 1, 2, "violent")
    page.locator("#sign").click()
    expect(page.locator("#problem")).to_contain_text("has changed since")
    assert server.title(title)["review"] is None


def test_choices_outlast_a_rescore_but_an_allow_does_not_pass_to_another_video(server, page, title, calm):
    choose(page, "young", 2)
    choose(page, "old", 1)
    page.keyboard.press("ArrowLeft")  # moves the playhead, although a choice has the focus
    page.reload()
    expect(page.locator("#start")).to_have_value("0:04.00")
    page.get_by_label("Start", exact=True).click(click_count=3)
    page.keyboard.type("7\n")
    expect(page.locator("#end")).to_have_value("0:08.00")
    with page.expect_request("**/previews"):
        server.http.post(f"/v1/titles/{title}/rescore")
    expect(page.locator("#decisions .after")).to_have_text(["block", "allow"])
    expect(page.get_by_label("Decision for old")).to_have_value("allow")
    expect(page.locator("#sign")).to_be_enabled()
    expect(page.locator("#start")).to_have_value("0:07.00")
    server.analysed(calm, reference="film")
    expect(page.locator("#replaced")).to_be_visible()
    expect(page.locator("h1")).to_have_text("calm.mkv")
    expect(page.get_by_label("Decision for old")).to_have_value("")
    expect(page.get_by_label("Decision for young")).to_have_value("block")


def test_an_allow_chosen_while_a_master_waits_does_not_land_on_it(start, page, tiny):
    server = start("serve", "--no-worker")
    page.goto(f"{server.url}/#/titles/{server.job(server.submit(tiny))['title_id']}")
    choose(page, "12-15", 1)
    expect(page.locator("#refusal")).to_contain_text("can only be blocked")
    start("worker")
    expect(page.locator("#screen")).to_be_visible()
    expect(page.get_by_label("Decision for 12-15")).to_have_value("")


def test_agreeing_with_a_colleague_is_a_verdict_of_ones_own(server, page, title):
    colleague_marks(server, title, 4, 6, "violent")
    expect(page.locator("#scenes li")).to_contain_text("by second")
    page.get_by_label("Note on the next verdict").press_sequentially("a kick\nv")
    expect(page.locator("#scenes li")).to_contain_text("saved by firsta kick")


def test_a_cancelled_rescore_is_no_cancelled_video(start, page, tiny):
    server = start()
    title_id = server.analysed(tiny)
    server.stop()
    server = start("serve", "--no-worker")
    server.http.post(f"/v1/titles/{title_id}/rescore")
    page.goto(f"{server.url}/#/titles/{title_id}")
    page.get_by_role("button", name="Cancel the job").click()
    expect(page.locator("#job-state")).to_have_text("A re-score was cancelled. The analysis before it stands.")
    expect(page.locator("#state")).not_to_contain_text("not analysed")


def test_each_goes_on_to_a_title_that_nobody_has_open(server, page, clip, tmp_path):
    for name in "cba":
        server.analysed(clip, name=name)
    (text := tmp_path / "failed.mp4").write_text("text" * 500)
    server.analysed(text)
    other = page.context.browser.new_page()
    for each, key, name in ((page, "a", "a"), (other, "b", "b")):
        each.goto(server.url)
        enter_key(each, key)
        each.get_by_role("button", name="Start reviewing").click()
        expect(each.locator("h1")).to_have_text(name)
    for name in ("c", "Titles"):
        page.get_by_role("button", name="Skip", exact=True).click()
        expect(page.locator("h1")).to_have_text(name)
    page.goto(other.url)
    expect(page.locator("#others")).to_have_text("Also open for second")


def test_verdicts_given_offline_ask_before_they_undo_a_colleagues(server, page, title):
    page.context.set_offline(True)
    colleague_marks(server, title, 4, 6, "violent")
    for key in "vh":
        page.keyboard.press(key)
    page.context.set_offline(False)
    expect(page.locator("#failures")).to_contain_text("marked violent meanwhile, by second")
    assert server.verdicts(title) == [(4, 6, "violent")]


def test_trimming_and_undoing_leave_a_colleagues_verdict_under_their_name(server, page, title):
    colleague_marks(server, title, 4, 4.5, "violent")
    theirs = (4, 4.5, "violent", "second")
    expect(page.locator("#scenes li")).to_contain_text("by second")
    page.get_by_label("Start", exact=True).click()
    page.keyboard.press("Control+a")
    page.keyboard.type("5\nv")
    verdicts_become(server, page, title, [theirs, (4.5, 5, "nonviolent", "first"), (5, 6, "violent", "first")])
    page.locator("#scenes li").click()
    page.keyboard.press("h")
    verdicts_become(server, page, title, [(4, 6, "nonviolent", "first")])
    for key in "zz":
        page.keyboard.press(key)
    verdicts_become(server, page, title, [theirs])

    page.keyboard.press("h")
    page.route("**/verdicts/*", lambda route: route.fulfill(status=403, json={"detail": "No."}))
    page.keyboard.press("z")
    expect(page.locator("#failures")).to_contain_text("Undoing")
    expect(page.locator("#saved")).to_have_text("Failed to save")


def test_a_verdict_waits_for_the_key_of_whoever_gave_it(server, page, title):
    def change_key(name, key):
        page.get_by_role("button", name=f"Key: {name}").click()
        enter_key(page, key)

    page.route("**/verdicts", lambda route: route.abort() if route.request.method == "POST" else route.continue_())
    page.keyboard.press("h")
    expect(page.locator("#saved")).to_have_text("Failed to save")
    change_key("first", "b")
    expect(page.locator("#failures")).to_contain_text("waits for the key of first")
    page.unroute("**/verdicts")
    page.wait_for_timeout(1500)  # past the next try
    assert server.verdicts(title) == []
    change_key("second", "a")
    verdicts_become(server, page, title, [(4, 6, "nonviolent", "first")])
