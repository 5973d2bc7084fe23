"""The queue and uploads, in a real browser."""

import re

from playwright.sync_api import expect

import media
from browsers import enter_key
from servers import free_port


def drop(page, files):
    listed = [[name, list(content)] for name, content in files.items()]
    page.evaluate(
        """files => {
            const dataTransfer = new DataTransfer();
            for (const [name, bytes] of files) dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
            document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
        }""",
        listed,
    )


def test_every_dropped_file_is_sent_or_told_why_not(start, page, tiny):
    server, video, held = start(max_file_size="50kB"), tiny.read_bytes(), []
    page.goto(f"{server.url}/#/jobs/{server.ended(server.submit(tiny))['id']}")
    expect(page.locator("h1")).to_have_text("tiny.mp4")
    page.route("**/v1/jobs?name=slow*", lambda route: held.append(route))
    drop(page, {"slow.mp4": video, "a.mp4": video, "large.mp4": bytes(60_000), "empty.mp4": b""})
    drop(page, {"b.mp4": video})
    rows = page.locator("#uploads li")
    expect(rows.filter(has_text="large")).to_contain_text("the limit is")
    expect(rows.filter(has_text="empty")).to_contain_text("It is empty")
    for failed in page.locator("#uploads .fault").all():
        expect(failed).to_be_in_viewport(ratio=0.99)
    tray = page.locator("#uploads").bounding_box()
    assert tray["y"] + tray["height"] <= page.locator("h1").bounding_box()["y"]
    leaving = "!dispatchEvent(new Event('beforeunload', {cancelable: true}))"
    assert page.evaluate(leaving)
    rows.filter(has_text="slow").get_by_role("button", name="Cancel").click()
    expect(rows.get_by_role("link", name="Open")).to_have_count(2)
    assert not page.evaluate(leaving)
    assert [job["name"] for job in server.http.get("/v1/jobs").json()["jobs"]] == ["b.mp4", "a.mp4", "tiny.mp4"]


def test_a_key_that_expires_during_an_upload_is_asked_for(start, page, tiny):
    server = start(api_keys="the-key")
    page.goto(server.url)
    for key in ("wrong", "the-key"):
        enter_key(page, key)
        expect(page.locator("#key-note")).to_contain_text("not accepted")

    def expire(route):
        page.evaluate("sessionStorage.setItem('fracas-key', 'expired')")
        route.abort()

    page.route("**/v1/jobs?*", expire, times=1)
    page.get_by_label("Choose videos").set_input_files(tiny)
    expect(page.locator("#key-dialog")).to_be_visible()
    enter_key(page, "the-key")
    page.get_by_role("link", name="Open").click()
    expect(page.locator("#source")).to_have_text("Preview clip")


def test_the_view_is_in_the_address_and_stays_live_through_a_restart(start, page, calm, clip, tmp_path):
    port, name = free_port(), "<img src=x onerror=alert(1)><b>bold.mp4"
    server = start("serve", port=port)
    cut = server.analysed(media.damaged(clip, tmp_path / "cut.mp4", 0.9), name=name, reference="<i>Émile")
    server.http.put(f"/v1/titles/{cut}/review", json={"decisions": {"12-15": "block"}})
    server.analysed(calm)
    page.goto(server.url)
    rows = page.locator("#titles li")
    expect(rows.filter(has_text=name)).to_contain_text(re.compile("level (medium|high).*incomplete"))
    expect(rows.locator("img")).to_have_count(2)
    page.get_by_label("Search").press_sequentially("EMI")
    page.get_by_label("Decision").select_option("block")
    expect(rows).to_have_count(1)
    rows.get_by_role("link").click()
    expect(page.locator("h1")).to_have_text(name)
    expect(page.locator("#gaps")).to_contain_text("not analysed")
    page.go_back()
    page.reload()
    expect(page.get_by_label("Search")).to_have_value("EMI")
    expect(rows).to_have_count(1)

    server.stop()
    expect(page.locator("#problem")).to_contain_text("cannot be reached")
    page.get_by_label("Choose videos").set_input_files(calm)
    expect(page.locator("#uploads")).to_contain_text("Not sent. The service cannot be reached.")
    start("serve", port=port).submit(clip, name="émigré.mp4")
    expect(rows).to_have_count(2)
    expect(page.locator("#problem")).to_be_hidden()


def test_more_rows_come_once_and_back_returns_to_them(start, page, tiny):
    server = start("serve", "--no-worker")
    for number in range(110):
        server.submit(tiny, name=f"{number}.mp4")
    page.goto(server.url)
    page.get_by_role("button", name="Show more").dblclick()
    expect(page.locator("#titles li")).to_have_count(100)
    row = page.get_by_role("link", name=re.compile(r"^20\.mp4"))
    row.click()
    expect(page.locator("#job-state")).to_contain_text("not finished")
    page.go_back()
    expect(row).to_be_in_viewport()
    expect(page.locator("#titles li")).to_have_count(100)


def test_cancelled_and_failed_jobs_are_retried_or_deleted(start, page, calm, tmp_path):
    server = start("serve", "--no-worker", media_roots=calm.parent)
    page.on("dialog", lambda dialog: dialog.accept())
    (text := tmp_path / "text.mp4").write_text("text" * 500)
    failing, job = server.submit(text), server.http.post("/v1/jobs", json={"path": str(calm)}).json()
    page.goto(f"{server.url}/#/titles/{job['title_id']}")
    page.get_by_role("button", name="Cancel the job").click()
    expect(page.locator("#state")).to_have_text("cancelled: not analysed")
    page.get_by_role("button", name="Retry").click()
    start("worker", media_roots=calm.parent)
    expect(page.locator("#screen")).to_be_visible()
    page.get_by_role("button", name="Delete").click()
    page.get_by_role("link", name="text.mp4").click()
    expect(page.get_by_text("Send the file again")).to_be_visible()
    expect(page.get_by_role("button", name="Retry")).to_be_hidden()
    page.get_by_label("Send the file again").set_input_files(calm)
    expect(page.locator("#screen")).to_be_visible()
    assert [title["name"] for title in server.http.get("/v1/titles").json()["titles"]] == ["calm.mkv"]
    assert server.http.get(f"/v1/jobs/{failing}").status_code == 404
