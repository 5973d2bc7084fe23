"""The history of a title, and each way in which a review must not be lost or land on what nobody saw."""

import hashlib
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import media
from servers import SECRET, Process, eventually, fracas, mock_server, outcomes, problem, receiver

ALLOWED, IN_DOUBT, BLOCKED = (["allow"] * 3, ["review"] * 3, ["block"] * 3)
CONFLICT = (409, "conflict")
NEVER_BLOCKS = "kids = {level='medium', allow.seconds_per_hour=1, block.seconds_per_hour=3600}"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    keys = {"api_keys": "admin", "reviewer_keys": "first=first,second=second"}
    process = Process(
        tmp_path_factory.mktemp("history"),
        media_roots=tmp_path_factory.getbasetemp(),
        allowed_hosts="127.0.0.1",
        **keys,
    )
    yield process
    process.stop()


def act(server, call, by="first", **body):
    return server.http.request(*call.split(), json=body or None, headers={"Authorization": f"Bearer {by}"})


def test_the_history_says_who_cleared_which_master(server, calm):
    def store(request):
        request.reply(200, calm.read_bytes(), {"ETag": '"v7"'})

    with mock_server(store) as host:
        body = {"url": f"http://user:hush@{host}/exp=1~hmac=hush/calm.mkv?signature=hush", "reference": "cleared"}
        job = server.ended(server.http.post("/v1/jobs", json=body).json()["id"])
    title = f"/v1/titles/{job['title_id']}"
    assert job["source"] == {"location": f"http://{host}/…/calm.mkv", "version": '"v7"'}
    act(server, f"POST {title}/verdicts", start=1, end=2, verdict="violent", note="a slap")
    signed = act(server, f"PUT {title}/review", "second", decisions={"7-11": "block"}, note="<b>too much").json()
    assert problem(act(server, f"DELETE {title}/review?revision={signed['revision'] - 1}")) == CONFLICT
    act(server, f"DELETE {title}/review?revision={signed['revision']}")
    upload = server.ended(server.submit(calm, reference="cleared"))
    assert upload["source"] == {"location": None, "version": f"sha256:{hashlib.sha256(calm.read_bytes()).hexdigest()}"}
    server.http.delete(f"/v1/jobs/{job['id']}")

    events, cursor = [], "0"
    while cursor:
        page = act(server, f"GET {title}/history?limit=3&cursor={cursor}").json()
        events, cursor = events + page["events"], page["next_cursor"]
    acts = [each for each in events if each["type"] != "decisions"]
    assert [(each["type"], each["by"], each["job_id"] == job["id"]) for each in acts] == [
        ("video", "api-key", True),
        ("analysis", None, True),
        ("verdict", "first", True),
        ("sign-off", "second", True),
        ("withdrawal", "first", True),
        ("video", "api-key", False),
        ("analysis", None, False),
        ("deletion", "api-key", True),
    ]
    assert (acts[1]["source"], acts[2]["note"], acts[3]["note"]) == (job["source"], "a slap", "<b>too much")
    assert (acts[4]["withdraws"], "hush" in str(events)) == (signed["review"]["revision"], False)
    decided = [each for each in events if each["type"] == "decisions"]
    assert [outcomes(each) for each in decided[:2]] + [outcomes(decided[-1])] == [
        IN_DOUBT,
        ALLOWED,
        outcomes(server.title(job["title_id"])),
    ]


def test_a_block_ends_only_when_it_is_named_or_withdrawn(server, calm, tiny, tmp_path):
    title_id = server.analysed(calm, reference="blocked")
    review, blocked = f"/v1/titles/{title_id}/review", ["block", "block", "allow"]
    assert problem(act(server, f"PUT {review}", decisions={"under-7": "allow", "7-11": "block"})) == (
        422,
        "invalid-request",
    )
    assert outcomes(act(server, f"PUT {review}", decisions={"7-11": "block"}).json()) == blocked
    assert problem(act(server, f"PUT {review}", "second", decisions={"under-7": "allow"})) == CONFLICT
    for call in ("PUT", "DELETE", "DELETE"):
        assert outcomes(act(server, f"{call} {review}", "second").json()) == blocked

    server.analysed(tiny, reference="blocked")
    assert outcomes(act(server, f"PUT {review}").json()) == ["review", "review", "allow"]
    assert outcomes(act(server, f"PUT {review}", decisions={"under-7": "allow", "7-11": None}).json()) == ALLOWED
    frames = [frame for seed in (1, 2, 5, 4) for frame in media.take(seed, 2)]
    for frame in frames:
        frame[:30, :50] = 255
    with_logo = media.write(tmp_path / "logo.mkv", frames, media.tone(8))
    assert outcomes(server.title(server.analysed(with_logo, reference="blocked"))) == ["review", "review", "allow"]
    assert outcomes(server.title(server.analysed(calm, reference="blocked"))) == blocked
    assert outcomes(act(server, f"DELETE {review}").json()) == ALLOWED
    act(server, f"PUT {review}", decisions={"7-11": "block"})
    assert problem(act(server, f"DELETE {review}", "second")) == CONFLICT  # it may be meant for their own


def test_an_allow_does_not_land_on_what_a_retry_fetches(server, calm):
    everyone = dict.fromkeys(["under-7", "7-11", "12-15"], "allow")
    with mock_server(lambda request: request.reply(404)) as host:
        job = server.ended(server.http.post("/v1/jobs", json={"url": f"http://{host}/a%00b/a.mp4"}).json()["id"])
        review = f"PUT /v1/titles/{job['title_id']}/review"
        assert outcomes(act(server, review, decisions=everyone, job_id=job["id"]).json()) == ALLOWED
        server.http.post(f"/v1/jobs/{job['id']}/retry", json={"url": f"http://{host}/b.mp4"})
        title = server.title(server.ended(job["id"])["title_id"])
    assert (outcomes(title), problem(act(server, review, decisions=everyone, job_id=job["id"]))) == (IN_DOUBT, CONFLICT)
    assert act(server, review, decisions=everyone, job_id=job["id"], revision=title["revision"]).is_success


def test_a_block_follows_a_policy_that_is_renamed_and_loosened(start, calm, tmp_path):
    def under(**rates):
        lines = (
            f"{name} = {{level='high', allow.seconds_per_hour={rate}, block.seconds_per_hour=3600}}"
            for name, rate in rates.items()
        )
        (tmp_path / "policies.toml").write_text("\n".join(lines))
        return start("serve", "--no-worker", policies=tmp_path / "policies.toml")

    server = start()
    title_id = server.analysed(calm)
    server.http.put(f"/v1/titles/{title_id}/review", json={"decisions": {"12-15": "block"}})
    assert outcomes(under(toddlers=0, teens=6.4, adults=900).title(title_id)) == ["block", "block", "allow"]
    server = under(teens=600, adults=900)
    assert outcomes(server.title(title_id)) == ["review", "review"]
    for name, expected in (("adults", ["review", "allow"]), ("teens", ["allow", "allow"])):
        assert (
            outcomes(server.http.put(f"/v1/titles/{title_id}/review", json={"decisions": {name: None}}).json())
            == expected
        )


def test_a_sign_off_outlasts_reading_the_same_file_again_with_its_gap(server, calm, tmp_path):
    def read_again(model):
        job = server.ended(server.http.post(f"/v1/titles/{title_id}/rescore", json={"model": model}).json()["id"])
        assert (job["rescoring"], job["summary"]["complete"]) == (True, False)
        return server.title(title_id)

    path = media.settled(media.damaged(calm, tmp_path / "cut.mkv", 0.7))
    title_id = server.ended(server.http.post("/v1/jobs", json={"path": str(path)}).json()["id"])["title_id"]
    signed = act(
        server, f"PUT /v1/titles/{title_id}/review", decisions=dict.fromkeys(["under-7", "7-11", "12-15"], "allow")
    ).json()
    again = read_again("default")
    assert (outcomes(again), again["review"], again["video_id"]) == (ALLOWED, signed["review"], signed["video_id"])
    media.settled(Path(shutil.copy(shutil.copy(path, tmp_path / "other.mkv"), path)))  # its gap may hide anything
    replaced = read_again("mediaeval2014")
    assert (replaced["review"], "allow" in outcomes(replaced)) == (None, False)


def test_a_sign_off_does_not_settle_what_a_new_soundtrack_raises(start, tmp_path):
    def version(name, loud_shots):
        sound = np.concatenate([(media.bangs if shot in loud_shots else media.tone)(2) for shot in range(4)])
        return media.write(tmp_path / name, frames, sound)

    frames = media.turmoil(3, 2) + media.take(2, 2) + media.turmoil(5, 2) + media.take(4, 2, 4)
    (tmp_path / "policies.toml").write_text(NEVER_BLOCKS)
    server = start(policies=tmp_path / "policies.toml")
    first = server.ended(server.submit(version("a.mkv", {0}), reference="film"))
    review = f"/v1/titles/{first['title_id']}/review"
    assert (outcomes(server.title(first["title_id"])), outcomes(server.http.put(review).json())) == (
        ["review"],
        ["allow"],
    )
    assert outcomes(server.title(server.analysed(version("copy.mp4", {0}), reference="film"))) == ["allow"]
    server.http.delete(f"/v1/jobs/{first['id']}")
    dubbed = server.title(server.analysed(version("dub.mkv", {0, 1, 2, 3}), reference="film"))
    assert (outcomes(dubbed), dubbed["review"] is not None) == (
        ["review"],
        True,
    )
    assert outcomes(server.http.put(review).json()) == ["allow"]


def test_a_verdict_is_refused_rather_than_undo_one_that_its_reviewer_has_not_seen(server, calm):
    title_id = server.analysed(calm)
    post, seen = (
        f"POST /v1/titles/{title_id}/verdicts",
        {"start": 1, "end": 3, "revision": server.title(title_id)["revision"]},
    )
    act(server, post, "second", start=2, end=4, verdict="violent")
    assert act(server, post, id="v", verdict="violent", **seen).is_success
    assert "by second" in act(server, post, id="h", verdict="nonviolent", after=["v"], **seen).json()["detail"]
    assert act(server, post, id="h", verdict="nonviolent", after=["v"], **seen | {"end": 2}).is_success


def test_an_id_names_one_verdict_and_an_undoing_counts_as_news(server, calm):
    title_id = server.analysed(calm)
    path, harmless = f"/v1/titles/{title_id}/verdicts", {"start": 3, "end": 5, "verdict": "nonviolent"}
    act(server, f"POST {path}", "second", **harmless | {"verdict": "violent"})
    seen = act(server, f"POST {path}", "second", id="1", **harmless).json()["revision"]
    assert problem(act(server, f"POST {path}", id="1", **harmless)) == CONFLICT
    act(server, f"DELETE {path}/1", "second")
    assert problem(act(server, f"POST {path}", revision=seen, **harmless)) == CONFLICT


def test_the_scenes_to_review(server, clip, tmp_path):
    title_id = server.analysed(media.damaged(clip, tmp_path / "cut.mp4", 0.95))
    (gap,) = server.http.get(f"/v1/titles/{title_id}/report").json()["gaps"]
    for verdict in ((3, 5, "violent"), (gap["start"], gap["end"], "violent"), (0, 1, "nonviolent")):
        server.judge(title_id, *verdict)
    scenes = server.http.get(f"/v1/titles/{title_id}/scenes").json()["scenes"]
    assert [(each["start"], each["kind"], each["judged"]) for each in scenes] == [
        (3, "marked", True),
        (4, "flagged", False),
        (gap["start"], "gap", True),
    ]


def test_desks_that_ask_at_once_get_a_title_each(start, database_url, tiny, tmp_path):
    def next_for(desk, *passed):
        return server.http.post(f"/v1/desks/{desk}/next", json={"passed": passed}).raise_for_status().json()["title_id"]

    server = start(database_url=database_url)
    (text := tmp_path / "text.mp4").write_text("text" * 500)
    server.analysed(text)
    waiting = {server.analysed(tiny, expected_duration=9) for _ in range(5)}
    with ThreadPoolExecutor(6) as pool:
        given = dict(enumerate(pool.map(next_for, range(6))))
    assert sorted(given.values(), key=str) == sorted([*waiting, None], key=str)
    desk, title_id = next((desk, title_id) for desk, title_id in given.items() if title_id)
    assert server.http.put("/v1/desks/late", json={"title_id": title_id}).json()["others"] == ["local"]
    assert (next_for(desk, title_id), next_for("late")) == (None, title_id)


def test_the_operators_callback_gets_the_titles_that_have_none(start, tiny):
    with receiver() as (operators, events), receiver() as (own, own_events):
        server = start()
        earlier = server.analysed(tiny)
        server.stop()
        server = start(callback_url=f"http://{operators}/", webhook_secret=SECRET, allowed_hosts=own)
        elsewhere, plain = server.analysed(tiny, callback_url=f"http://{own}/"), server.ended(server.submit(tiny))
        server.judge(earlier, 0, 0.2, "violent")
        eventually(lambda: len(events) >= 3 and len(own_events) >= 2)
    told = {(event["type"], event["data"]["id"]) for event in events}
    assert told == {("title.updated", earlier), ("title.updated", plain["title_id"]), ("job.succeeded", plain["id"])}
    assert elsewhere in {event["data"]["id"] for event in own_events}
    assert problem(server.http.post("/v1/jobs", json={"url": f"http://{operators}/a.mp4"})) == (403, "forbidden")
    assert "FRACAS_WEBHOOK_SECRET" in fracas("serve", "--port", 0, callback_url="http://127.0.0.1:1/").stderr
