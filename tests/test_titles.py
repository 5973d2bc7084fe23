"""Titles through the API: decisions, verdicts, sign-offs, new masters and re-scoring."""

import csv
import io
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import media
from fracas.model.folder import SHIPPED
from servers import SECRET, Process, eventually, fracas, outcomes, problem, receiver

ALLOWED, IN_DOUBT = ["allow"] * 3, ["review"] * 3


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    process = Process(tmp_path_factory.mktemp("titles"), api_keys="admin", reviewer_keys="night shift=a=, day=b")
    yield process
    assert process.stop() == 0


@pytest.fixture(scope="module")
def rendition(calm):
    """The same picture, larger, letterboxed and at another rate."""
    frames = [frame for seed in (1, 2, 5, 4) for frame in media.take(seed, 2)]
    frames = [media.letterboxed(frames[index * 25 // 30], (384, 288)) for index in range(240)]
    return media.write(calm.with_name("rendition.mp4"), frames, media.tone(8), rate=30)


@pytest.fixture
def models(tmp_path):
    """A folder with one more model, which needs the same measurements as mm2013."""
    shutil.copytree(SHIPPED / "mm2013", newer := tmp_path / "models/newer")
    manifest = (newer / "manifest.json").read_text()
    (newer / "manifest.json").write_text(manifest.replace('"credits": [', '"credits": ["Newer",', 1))
    return newer.parent


def test_a_title_from_submission_to_a_new_master(start, database_url, models, calm, clip):
    def told(check):
        return eventually(lambda: [e["data"] for e in events if e["type"] == "title.updated" and check(e["data"])])[-1]

    with receiver() as (address, events):
        server = start(database_url=database_url, allowed_hosts=address, webhook_secret=SECRET, models_dir=models)
        title_id = server.analysed(calm, reference="film", callback_url=f"http://{address}/")
        first = told(lambda title: outcomes(title) == ALLOWED)
        assert (first["id"], first["advisory"]["text"]) == (title_id, "Possible violence")

        server.judge(title_id, 0.5, 1.25, "violent")
        server.judge(title_id, 4, 6, "nonviolent")
        judged = told(lambda title: title["summary"]["flagged_seconds"] == 0.75)
        assert (outcomes(judged)[0], judged["updated_at"] > first["updated_at"]) == ("review", True)
        signed = server.http.put(f"/v1/titles/{title_id}/review", json={"decisions": {"under-7": "allow"}}).json()
        assert (outcomes(signed), signed["review"]["by"]) == (ALLOWED, "local")

        rescoring = server.http.post(f"/v1/titles/{title_id}/rescore", json={"model": "newer"})
        assert (rescoring.status_code, server.ended(rescoring.json()["id"])["status"]) == (202, "succeeded")
        title = server.title(title_id)
        assert (title["model"]["name"], title["review"], outcomes(title)) == ("newer", signed["review"], ALLOWED)
        assert server.skips(title_id, padding=0) == [(0.5, 1.25)]

        assert server.analysed(clip, reference="film") == title_id
        replaced = told(lambda title: title["name"] == "clip.mp4" and title["status"] == "succeeded")
    assert (replaced["review"], replaced["unapplied_verdicts"], outcomes(replaced)[:2]) == (None, 1, ["block"] * 2)
    assert "same picture" in replaced["lapsed_review"]["because"]
    assert server.verdicts(title_id) == [(0.5, 1.25, "violent")]
    assert server.verdicts(title_id, "unapplied") == [(4, 6, "nonviolent")]
    assert server.skips(title_id, padding=0) == [(0.5, 1.25), (4, 6)]
    assert server.http.delete(f"/v1/titles/{title_id}").status_code == 204
    assert (server.http.get("/v1/jobs").json()["jobs"], list(server.data.glob("*/*"))) == ([], [])


def test_the_latest_verdict_stands_where_they_overlap(server, calm):
    job = server.ended(server.submit(calm))
    title_id, reviewer = job["title_id"], {"Authorization": "Bearer a="}
    server.judge(title_id, 1, 7, "violent")
    server.judge(title_id, 2.5, 3, "nonviolent")
    server.judge(title_id, 6.5, 8.4, None)
    server.http.put(f"/v1/jobs/{job['id']}/shots/0/verdict", json={"verdict": "nonviolent"}, headers=reviewer)
    expected = [(0, 2, "nonviolent"), (2, 2.5, "violent"), (2.5, 3, "nonviolent"), (3, 6.5, "violent")]
    assert server.verdicts(title_id) == expected
    assert [each["by"] for each in server.http.get(f"/v1/titles/{title_id}/verdicts").json()["verdicts"][:2]] == [
        "night shift",
        "api-key",
    ]
    assert server.skips(title_id, policy="under-7") == [(2, 2.5), (3, 7)]
    report = server.report(job["id"]).json()
    assert report["summary"] == server.job(job["id"])["summary"] == server.title(title_id)["summary"]
    assert {shot["index"]: shot["verdict"] for shot in report["shots"] if "verdict" in shot} == {
        0: "nonviolent",
        2: "violent",
    }
    rows = csv.DictReader(io.StringIO(server.http.get("/v1/labels", params={"title": title_id}).text))
    assert [(float(row["start"]), float(row["end"]), row["label"]) for row in rows] == expected


@pytest.mark.parametrize("span", [(3, 3), (3, 2), (-1, 2), (9, 10), (0, 8000), (1, 1.0001), ("1", 2)])
def test_a_range_outside_the_video_is_refused(server, calm, span):
    title_id = server.analysed(calm, reference="ranges")
    body = {"start": span[0], "end": span[1], "verdict": "violent"}
    assert problem(server.http.post(f"/v1/titles/{title_id}/verdicts", json=body)) == (422, "invalid-request")


def test_verdicts_and_sign_off_follow_the_picture_and_outlive_their_job(server, calm, rendition):
    first = server.ended(server.submit(calm, reference="encodes"))
    title_id = first["title_id"]
    server.judge(title_id, 0, 3, "nonviolent")
    server.judge(title_id, 5, 6, "violent")
    server.http.put(f"/v1/titles/{title_id}/review").raise_for_status()
    for video, model in ((rendition, "mediaeval2014"), (calm, "mm2013")):
        job = server.ended(server.submit(video, reference="encodes", model=model))
        assert server.verdicts(title_id) == [(0, 3, "nonviolent"), (5, 6, "violent")]
        assert (bool(server.title(title_id)["review"]), job["summary"]["level"]) == (True, "high")
        server.http.delete(f"/v1/jobs/{first['id']}")
    assert [path.parent.name for path in server.data.glob(f"*/{first['id']}*")] == ["likeness"]


def test_a_deleted_title_leaves_no_likeness_of_a_video_whose_sign_off_was_replaced(start, calm):
    server = start()
    first = server.ended(server.submit(calm, reference="film"))
    title = f"/v1/titles/{first['title_id']}"
    server.http.put(f"{title}/review")
    server.analysed(calm, reference="film")
    for call in (f"DELETE /v1/jobs/{first['id']}", f"PUT {title}/review", f"DELETE {title}"):
        server.http.request(*call.split()).raise_for_status()
    assert list(server.data.glob("*/*")) == []


@pytest.mark.parametrize("edit", ["five frames", "a small object", "a longer end"])
def test_a_harmless_verdict_clears_nothing_that_nobody_saw(server, calm, tmp_path, edit):
    frames = [frame for seed in (1, 2, 5, 4) for frame in media.take(seed, 2)]
    if edit == "five frames":
        frames[75:80] = media.take(9, 0.2)
    elif edit == "a small object":
        for frame in frames[60:95]:
            frame[40:60, 80:110] = 255
    else:
        frames += media.take(9, 1)
    title_id, unseen = server.analysed(calm, reference=edit), 8.5 if edit == "a longer end" else 3.1
    first = server.title(title_id)["job_id"]
    server.judge(title_id, 0, 8, "nonviolent")
    server.http.put(f"/v1/titles/{title_id}/review")
    server.analysed(media.write(tmp_path / "edit.mkv", frames, media.tone(len(frames) / 25)), reference=edit)
    applied = server.verdicts(title_id)
    assert [any(start < time < end for start, end, _ in applied) for time in (1, unseen, 6)] == [True, False, True]
    assert server.title(title_id)["review"] is None
    server.judge(title_id, 2, 4, "violent", job_id=first)
    assert ((2, 4, "violent") in server.verdicts(title_id)) == (edit != "a small object")


def test_a_verdict_goes_to_the_video_that_the_reviewer_saw(server, calm, clip):
    seen = server.ended(server.submit(calm, reference="overtaken"))
    title_id = server.analysed(clip, reference="overtaken")
    server.judge(title_id, 4.5, 5.5, "nonviolent", job_id=seen["id"])
    assert (server.verdicts(title_id), server.skips(title_id, padding=0)) == ([], [(4, 6)])
    assert problem(server.http.put(f"/v1/titles/{title_id}/review", json={"job_id": seen["id"]})) == (409, "conflict")


def test_what_was_not_analysed_is_allowed_only_by_a_sign_off_of_that_video(server, calm, tmp_path):
    def sign(**body):
        return server.http.put(f"/v1/titles/{title_id}/review", json=body)

    cut = media.damaged(calm, tmp_path / "cut.mkv", 0.7)
    title_id = server.analysed(cut, reference="unseen")
    assert outcomes(server.judge(title_id, 0, 8, "nonviolent")) == IN_DOUBT
    assert server.skips(title_id)
    assert outcomes(sign().json()) == ALLOWED
    assert outcomes(server.title(server.analysed(cut, reference="unseen"))) == IN_DOUBT

    (text := tmp_path / "text.mp4").write_text("text" * 500)
    assert outcomes(server.title(server.analysed(calm, reference="unseen"))) == ALLOWED
    failed = server.title(server.analysed(text, reference="unseen"))
    assert (outcomes(failed), failed["status"], failed["advisory"]) == (IN_DOUBT, "failed", None)
    rescored = server.ended(server.http.post(f"/v1/titles/{title_id}/rescore").json()["id"])
    assert (rescored["status"], server.title(title_id)["status"]) == ("succeeded", "failed")
    assert problem(sign()) == (409, "conflict")
    assert problem(sign(decisions={"adults": "allow"})) == (422, "invalid-request")
    assert outcomes(sign(decisions={"12-15": "allow"}).json()) == ["review", "review", "allow"]
    assert outcomes(server.http.delete(f"/v1/titles/{title_id}/review").json()) == IN_DOUBT


def test_violence_marked_after_a_sign_off_ends_it(server, calm):
    title_id = server.analysed(calm)
    server.http.put(f"/v1/titles/{title_id}/review", json={"decisions": {"under-7": "block", "7-11": "allow"}})
    title = server.judge(title_id, 1, 1.6, "violent")
    assert (title["review"], outcomes(title)) == (None, ["block", "review", "review"])
    assert outcomes(server.judge(title_id, 1, 1.6, None)) == ["block", "allow", "allow"]


def test_labels_keep_videos_of_one_name_and_length_apart(server, calm, clip):
    def labelled(**params):
        rows = csv.DictReader(io.StringIO(server.http.get("/v1/labels", params=params).text))
        return {(row["file"], row["label"]) for row in rows if row["file"].endswith("twin.mp4")}

    jobs = [server.ended(server.submit(video, name="twin.mp4")) for video in (calm, calm, clip)]
    for job, verdict in zip(jobs, ("violent", "nonviolent", "violent"), strict=True):
        server.judge(job["title_id"], 4.5, 5.5, verdict)
    assert labelled() == {(f"{jobs[1]['id']}/twin.mp4", "nonviolent"), (f"{jobs[2]['id']}/twin.mp4", "violent")}
    assert labelled(job=jobs[0]["id"]) == {("twin.mp4", "violent")}

    old = server.ended(server.submit(calm, name="twin.mp4", reference="twin"))
    server.judge(old["title_id"], 4.5, 5.5, "nonviolent")
    server.analysed(clip, name="twin.mp4", reference="twin")
    assert labelled(reference="twin") == {(f"{old['id']}/twin.mp4", "nonviolent")}


def test_a_reviewers_key_only_reads_and_reviews(server, calm):
    job = server.ended(server.submit(calm))
    title, key = f"/v1/titles/{job['title_id']}", {"Authorization": "Bearer b"}

    def status(call):
        return server.http.request(*call.split(), headers=key).status_code

    assert {status(call) for call in (f"GET {title}/report", f"PUT {title}/review", f"DELETE {title}/review")} == {200}
    refused = [f"DELETE {title}", f"POST {title}/rescore", "POST /v1/jobs", "POST /v1/analyze", "GET /metrics"]
    refused += [f"DELETE /v1/jobs/{job['id']}", *(f"POST /v1/jobs/{job['id']}/{act}" for act in ("cancel", "retry"))]
    assert {status(call) for call in refused} == {403}


@pytest.mark.parametrize(
    "keys",
    [
        {"reviewer_keys": "a=b"},
        {"api_keys": "b", "reviewer_keys": "a=b"},
        {"api_keys": "k", "reviewer_keys": "c2VjcmV0=="},
    ],
)
def test_reviewer_keys_that_would_give_too_much_stop_start_up(keys, tmp_path):
    assert "FRACAS_REVIEWER_KEYS" in fracas("serve", "--port", 0, data_dir=tmp_path, **keys).stderr


def test_listing(start, database_url, calm, clip, tiny):
    server = start(database_url=database_url)
    ids = [server.analysed(calm, name="The_Étoile 100%.mkv", reference="A-1"), server.analysed(clip, name="brawl.mp4")]
    server.http.put(f"/v1/titles/{ids[1]}/review")
    server.stop()
    server = start("serve", "--no-worker", database_url=database_url)
    with ThreadPoolExecutor(6) as pool:
        (waiting,) = {
            server.job(job)["title_id"] for job in pool.map(lambda _: server.submit(tiny, reference="z"), range(6))
        }
    ids.append(waiting)

    def found(**params):
        page = server.http.get("/v1/titles", params={"limit": 1} | params).raise_for_status().json()
        later = found(**params | {"cursor": page["next_cursor"]}) if page["next_cursor"] else []
        return [ids.index(title["id"]) for title in page["titles"]] + later

    assert (found(), found(sort="oldest"), found(sort="name")[0]) == ([2, 1, 0], [0, 1, 2], 1)
    assert found(sort="updated") == found(sort="attention") == [2, 1, 0]
    assert found(sort="flagged") == [1, 2, 0]
    assert (
        found(q="éTOILE")
        == found(q="the etoile,")
        == found(q="the-etoile")
        == found(q="%")
        == found(q="a-1")
        == found(reference="A-1")
        == [0]
    )
    assert found(policy="under-7", decision="block") == found(reviewed=True) == [1]
    assert found(status="queued") == found(decision="review") == [2]
    assert found(model_version="other") == found(q="__") == []
    for params in ({"policy": "adults", "decision": "allow"}, {"policy": "under-7"}, {"cursor": "e30="}):
        assert problem(server.http.get("/v1/titles", params=params)) == (422, "invalid-request")


def test_reviewers_at_once_lose_no_verdict_and_send_one_event(start, database_url, calm):
    with receiver() as (address, events):
        server = start(database_url=database_url, allowed_hosts=address, webhook_secret=SECRET)
        title_id = server.analysed(calm, callback_url=f"http://{address}/?token=hush")
        eventually(lambda: server.title(title_id)["webhook"]["status"] == "delivered")
        assert server.judge(title_id, 7, 8, None)["updated_at"] == events[-1]["data"]["updated_at"]
        with ThreadPoolExecutor(10) as pool:
            list(pool.map(lambda step: server.judge(title_id, step / 4, step / 4 + 0.1, "violent"), range(20)))
        eventually(lambda: server.title(title_id)["webhook"]["status"] == "delivered")
    assert [e["data"]["summary"]["flagged_seconds"] for e in events if e["type"] == "title.updated"] == [0, 2]
    server.http.delete(f"/v1/titles/{title_id}")
    eventually(lambda: b"hush" not in b"".join(path.read_bytes() for path in server.data.glob("fracas.sqlite*")))


def test_new_policies_decide_again_and_tell_the_catalogue(start, clip, tmp_path):
    (policies := tmp_path / "policies.toml").write_text(
        '[teens]\nlevel = "High"\nallow.seconds_per_hour = 3600\nblock.seconds_per_hour = 3600'
    )
    with receiver() as (address, events):
        settings = {"allowed_hosts": address, "webhook_secret": SECRET}
        server = start(**settings)
        title_id = server.analysed(clip, callback_url=f"http://{address}/")
        server.stop()
        server = start("serve", "--no-worker", policies=policies, **settings)
        start("worker", **settings)
        eventually(lambda: any(list(event["data"].get("decisions", [])) == ["teens"] for event in events))
    assert outcomes(server.title(title_id)) == ["allow"]
    assert [each["name"] for each in server.http.get("/v1/policies").json()["policies"]] == ["teens"]


def test_rescoring_a_catalogue(start, models, calm, clip):
    settings = {"models_dir": models, "media_roots": calm.parent}
    server = start(**settings)
    uploaded = server.analysed(clip, reference="uploaded")
    on_disk = server.ended(server.http.post("/v1/jobs", json={"path": str(calm)}).json()["id"])["title_id"]
    server.judge(on_disk, 1, 2, "violent")
    before = server.http.get(f"/v1/titles/{on_disk}/report").json()

    def rescore(*options):
        return fracas("rescore", "--model", *options, data_dir=server.data, **settings)

    assert "2 scored from measurements" in rescore("newer", "--dry-run").stderr
    assert (server.title(on_disk)["model"]["name"], rescore("newer").returncode) == ("mm2013", 0)
    after = server.http.get(f"/v1/titles/{on_disk}/report").json()
    assert (after["model"]["name"], after | {"model": None}) == ("newer", before | {"model": None})
    assert server.http.get(f"/v1/jobs/{server.title(uploaded)['job_id']}/shots/0/thumbnail").is_success
    assert "none is on another model" in rescore("newer").stderr

    other = rescore("mediaeval2014")
    assert (other.returncode, other.stdout) == (1, f"{uploaded}\tuploaded\tclip.mp4\n")
    refused = server.http.post(f"/v1/titles/{uploaded}/rescore", json={"model": "mediaeval2014"})
    assert problem(refused) == (409, "conflict")
    eventually(lambda: server.title(on_disk)["model"]["name"] == "mediaeval2014")
    assert server.verdicts(on_disk) == [(1, 2, "violent")]


def test_adapt_learns_from_verdicts_without_the_videos(start, tmp_path):
    server = start()
    for seed in range(5):
        video = media.write(tmp_path / "video.mp4", media.take(seed, 3) + media.turmoil(seed + 9, 3), media.tone(6))
        title_id = server.analysed(video)
        server.judge(title_id, 0, 3, "nonviolent")
        server.judge(title_id, 3, 6, "violent")
    video.unlink()
    result = fracas("adapt", "--verdicts", "--out", tmp_path / "mine", model="mm2013", data_dir=server.data)
    assert (result.returncode, "cross-validated" in result.stdout) == (0, True), result.stderr
    assert '"name": "verdicts"' in (tmp_path / "mine/manifest.json").read_text()


def test_a_sign_off_settles_neither_a_later_policy_nor_a_file_that_was_read_again(start, calm, tmp_path):
    server, path = start(media_roots=tmp_path), media.settled(Path(shutil.copy(calm, tmp_path)))
    job = server.ended(server.http.post("/v1/jobs", json={"path": str(path)}).json()["id"])
    title = f"/v1/titles/{job['title_id']}"
    media.damaged(path, path, 0.7)
    server.ended(server.http.post(f"{title}/rescore", json={"model": "default"}).json()["id"])
    assert problem(server.http.put(f"{title}/review", json={"job_id": job["id"]})) == (409, "conflict")
    assert outcomes(server.http.put(f"{title}/review").json()) == ALLOWED
    server.stop()
    assert outcomes(start(policies="").title(job["title_id"])) == ALLOWED
    (policies := tmp_path / "p.toml").write_text(
        "new = {level='high', allow.seconds_per_hour=9, block.seconds_per_hour=9}"
    )
    assert outcomes(start(policies=policies).title(job["title_id"])) == ["review"]


def test_a_withdrawn_verdict_does_not_come_back_in_a_flash(server, calm, tmp_path):
    frames = [frame for seed in (1, 2, 5, 4) for frame in media.take(seed, 2)]
    frames[60:65] = media.take(9, 0.2)
    title_id = server.analysed(calm, reference="flash")
    for span in ((1, 5, "violent"), (0, 3, None), (3, 6, None)):
        server.judge(title_id, *span)
    server.analysed(media.write(tmp_path / "a.mkv", frames, media.tone(8)), reference="flash")
    assert server.verdicts(title_id) == []


def test_a_jump_of_the_clock_costs_a_job_no_memory(server, tmp_path):
    times = [index / 25 + 50_000 * (index >= 50) for index in range(100)]
    assert server.ended(server.submit(media.write(tmp_path / "a.mkv", media.take(1, 4), times=times)))["summary"]
