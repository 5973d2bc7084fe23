import csv
import io
import json
import os
import shutil
import subprocess
import sys
from functools import partial

import httpx
import pytest

import fracas
import media
from fracas.settings import Settings
from fracas.training.labels import read_label_sets
from servers import Process, begin_upload, eventually, problem
from servers import fracas as run


@pytest.fixture(scope="module")
def roots(tmp_path_factory, clip):
    folder = tmp_path_factory.mktemp("roots")
    shutil.copy(clip, folder / "mine.mp4")
    (folder / "way out.mp4").symlink_to(clip)
    return folder


@pytest.fixture(scope="module")
def server(tmp_path_factory, roots):
    process = Process(tmp_path_factory.mktemp("server"), media_roots=roots)
    yield process
    assert process.stop() == 0


@pytest.mark.parametrize("model", ["default", "mm2013", "mediaeval2014"])
def test_every_way_in_gives_the_same_report(server, clip, model):
    expected = fracas.analyze(clip, model).model_dump(mode="json")
    form = server.http.post("/v1/analyze", files={"file": ("clip.mp4", clip.read_bytes())}, params={"model": model})
    raw = server.http.post("/v1/analyze", content=clip.read_bytes(), params={"model": model, "name": "clip.mp4"})
    scanned = json.loads(run("scan", clip, "--model", model, "--format", "json").stdout)
    assert scanned["video"].pop("path") == str(clip)
    assert form.json() == raw.json() == scanned == expected


def test_skip_lists_are_the_same_as_scans(server, clip):
    job = server.ended(server.submit(clip))
    for format in ("edl", "mpv", "mcf", "vtt", "etf"):
        scanned = run("scan", clip, "--format", format, "--min-level", "low", model="mm2013").stdout
        assert server.report(job["id"], format=format, min_level="low").text == scanned


def test_a_waited_analysis_leaves_nothing_unless_it_answers_202(server, clip):
    def listed():
        return {job["id"] for job in server.http.get("/v1/jobs").json()["jobs"]}, set(server.data.glob("*/*"))

    before = listed()
    report = server.http.post("/v1/analyze?top=1", content=clip.read_bytes()).json()
    assert (len(report["shots"]), "windows" in report, listed()) == (1, False, before)
    later = server.http.post("/v1/analyze", content=clip.read_bytes(), headers={"Prefer": "wait=0"})
    assert (later.status_code, later.headers["location"]) == (202, f"/v1/jobs/{later.json()['id']}")
    assert server.ended(later.json()["id"])["summary"] == report["summary"]


def test_bad_input_gets_a_problem_that_names_the_cause(server, clip, tmp_path):
    def post(path="/v1/analyze", **request):
        return problem(server.http.post(path, **request))

    video = clip.read_bytes()
    assert post(content=b"") == post(files={"file": ("a.mp4", b"")}) == (422, "empty-file")
    assert post(content=b"text" * 500) == (415, "not-video")
    assert post(content=media.write(tmp_path / "a.wav", sound=media.tone(1)).read_bytes()) == (422, "no-picture")
    assert post(content=video, params={"model": "../models/default"}) == (422, "unknown-model")
    invalid = (422, "invalid-request")
    assert post(files={"video": ("a.mp4", video)}) == post(files=[("file", video), ("file", video)]) == invalid
    assert post(content=video, params={"top": 0}) == post(content=video, params={"format": "pdf"}) == invalid
    assert post(content=b"--x\r\nbroken", headers={"Content-Type": "multipart/form-data; boundary=x"}) == invalid
    assert post("/v1/jobs", json={}) == post("/v1/jobs", json={"url": "file:///etc/hostname"}) == invalid
    assert problem(server.http.get("/v1/jobs/unknown")) == problem(server.http.get("/nothing")) == (404, "not-found")
    assert server.videos_held() == []


def test_every_json_body_has_a_limit_and_its_errors_are_short(server, tiny):
    job = server.ended(server.submit(tiny))
    names = {f"{number:x}": 0 for number in range(40_000)}
    verdict = {"start": 0, "end": 0.1, "verdict": "violent"}
    wrong = [names, {"\ud800": 0}, {"x" * 400_000: 0}, {"decisions": names}, {"decisions": {"x" * 400_000: 0}}]
    wrong += [verdict | {"seen": [{}] * 120_000}, verdict | {"seen": [names]}]
    tried = 0
    for path, calls in server.http.get("/openapi.json").json()["paths"].items():
        address = path.format(id=job["title_id" if "titles" in path else "id"], index=0, number=0, verdict_id=0)
        for method, call in calls.items():
            if "application/json" in call.get("requestBody", {}).get("content", {}):
                send = partial(server.http.request, method, address, headers={"Content-Type": "application/json"})
                for content in (bytes(500_001), iter([bytes(500_000), b" "])):
                    assert problem(send(content=content)) == (413, "too-large")
                for answer in (send(content=json.dumps(body, separators=",:")) for body in wrong):
                    assert (problem(answer), len(answer.content) < 1000) == ((422, "invalid-request"), True)
                tried += 1
    assert tried >= 6
    server.judge(job["title_id"], **verdict, seen=[verdict] * 8000)


def test_a_parameter_that_would_be_ignored_is_refused(server, tiny):
    job_id = server.ended(server.submit(tiny))["id"]
    refusals = {
        "minlevel": server.report(job_id, minlevel="low"),
        "min_level": server.report(job_id, min_level=["low", "high"]),
        "level": server.http.get("/v1/jobs?level=high"),
        "wait": server.http.post("/v1/jobs?wait=1", content=tiny.read_bytes()),
        "format": server.http.post("/v1/analyze", files={"file": tiny.read_bytes()}, data={"format": "edl"}),
        "name": server.http.post("/v1/jobs?name=a", files={"file": tiny.read_bytes()}, data={"name": "b"}),
        "reference": server.http.post("/v1/jobs", files={"file": tiny.read_bytes()}, data={"reference": ["a", "b"]}),
    }
    for name, response in refusals.items():
        assert (problem(response), response.json()["detail"].partition(":")[0]) == ((422, "invalid-request"), name)
    eventually(lambda: not server.videos_held())


def test_a_job_from_start_to_deletion(server, clip):
    form = {"reference": "title-1", "model": "mediaeval2014"}
    created = server.http.post("/v1/jobs", files={"file": ("C:\\films\\é.mp4", clip.read_bytes())}, data=form).json()
    job = server.ended(created["id"])
    report = server.report(job["id"]).json()
    assert (job["status"], job["progress"], job["reference"], job["error"]) == ("succeeded", 1, "title-1", None)
    assert (job["summary"], job["model"]["name"], report["video"]["name"]) == (
        report["summary"],
        "mediaeval2014",
        "é.mp4",
    )
    assert job["created_at"] <= job["started_at"] <= job["finished_at"]
    assert server.http.get(f"/v1/jobs/{job['id']}/shots/3/thumbnail").content.startswith(b"\xff\xd8")
    assert server.http.get(f"/v1/jobs/{job['id']}/shots/4/thumbnail").status_code == 404
    assert problem(server.http.post(f"/v1/jobs/{job['id']}/cancel")) == (409, "conflict")
    assert any(line.get("job_id") == job["id"] and "request_id" in line for line in server.log())
    assert server.http.delete(f"/v1/jobs/{job['id']}").status_code == 204
    assert server.report(job["id"]).status_code == 404
    assert list(server.data.rglob(f"{job['id']}*")) == []


def test_head_answers_as_get_does(server, tiny):
    job = server.ended(server.submit(tiny))
    for path, calls in server.http.get("/openapi.json").json()["paths"].items():
        if "get" in calls:
            address = path.format(id=job["title_id" if "titles" in path else "id"], index=0, number=0, verdict_id=0)
            head = server.http.head(address)
            assert (address, head.status_code, head.content) == (address, server.http.get(address).status_code, b"")


def test_listing_pages_and_filters(server, tiny):
    ids = [server.ended(server.submit(tiny, reference="paged"))["id"] for _ in range(3)]

    def page(**params):
        body = server.http.get("/v1/jobs", params={"reference": "paged"} | params).json()
        return [job["id"] for job in body["jobs"]], body["next_cursor"]

    first, cursor = page(limit=2)
    assert (first, page(limit=2, cursor=cursor)) == (ids[:0:-1], (ids[:1], None))
    assert page(status="failed")[0] == page(model_version="other")[0] == []
    assert page(status="succeeded", model_version=server.job(ids[0])["model"]["version"])[0] == ids[::-1]


def test_idempotency(server, clip, tiny):
    def post(video, **params):
        return server.http.post(
            "/v1/jobs", files={"file": video.read_bytes()}, headers={"Idempotency-Key": "k"}, params=params
        )

    assert post(tiny).json()["id"] == server.ended(post(tiny).json()["id"])["id"]
    assert problem(post(clip)) == problem(post(tiny, reference="other")) == (409, "conflict")
    eventually(lambda: not server.videos_held())


def test_paths_stay_under_the_media_roots(server, roots, clip):
    job = server.ended(server.http.post("/v1/jobs", json={"path": str(roots / "mine.mp4")}).json()["id"])
    assert server.report(job["id"]).json()["video"]["path"] == str(roots / "mine.mp4")
    server.http.delete(f"/v1/jobs/{job['id']}")
    assert (roots / "mine.mp4").read_bytes() == clip.read_bytes()
    for outside in (clip, roots / "way out.mp4", roots / os.path.relpath(clip, roots), f"{roots}-other/a.mp4"):
        assert problem(server.http.post("/v1/jobs", json={"path": str(outside)})) == (403, "forbidden")


@pytest.mark.parametrize("name", ["plain.mp4", '=cmd, "x"\n<b>.mp4'])
def test_verdicts_override_the_model_and_come_back_as_labels(server, clip, tmp_path, name):
    job_id = server.ended(server.submit(clip, name=name, reference=name))["id"]

    def judge(index, verdict):
        assert server.http.put(f"/v1/jobs/{job_id}/shots/{index}/verdict", json={"verdict": verdict}).is_success

    for index, verdict in [(0, "nonviolent"), (0, "violent"), (1, "violent"), (1, None), (2, "nonviolent")]:
        judge(index, verdict)
    assert server.report(job_id, format="edl").text == "0.000 2.500 0\n"
    assert (server.job(job_id)["summary"]["flagged_seconds"], server.job(job_id)["summary"]["level"]) == (2, "high")

    labels = server.http.get("/v1/labels", params={"job": job_id})
    assert labels.text == server.http.get("/v1/labels", params={"reference": name}).text
    assert not any(row[0].startswith("=") for row in csv.reader(io.StringIO(labels.text)))
    (tmp_path / "labels.csv").write_bytes(labels.content)
    shutil.copy(clip, tmp_path / name)
    (read,) = read_label_sets([tmp_path / "labels.csv"], Settings())
    assert [(row.path.name, row.span, row.violent) for row in read.rows] == [
        (name, (0, 2), True),
        (name, (4, 6), False),
    ]


def test_a_clip_does_not_wait_for_a_film_and_cancel_frees_the_processor(server, film, tiny):
    job_id = server.submit(film, model="default")
    server.under_way(job_id)
    assert server.http.post("/v1/analyze", content=tiny.read_bytes()).status_code == 200
    assert problem(server.report(job_id)) == (409, "conflict")
    assert server.http.post(f"/v1/jobs/{job_id}/cancel").json()["status"] == "cancelled"
    eventually(lambda: not server.busy_children() and not server.videos_held(), seconds=10)


def test_a_film_that_outlives_its_wait_leaves_the_slot_for_clips(server, clip, tiny):
    film = media.looped(clip, clip.with_name("long film.mp4"), 600).read_bytes()
    job_id = server.http.post("/v1/analyze?model=default", content=film, headers={"Prefer": "wait=1"}).json()["id"]
    assert server.http.post("/v1/analyze", content=tiny.read_bytes()).status_code == 200
    server.under_way(job_id)
    server.http.delete(f"/v1/jobs/{job_id}")
    eventually(lambda: not server.busy_children() and not server.videos_held())


def test_labels_keep_different_videos_of_one_name_apart(server, clip, tiny):
    ids = [server.ended(server.submit(video, name="master.mp4", reference="twins"))["id"] for video in (clip, tiny)]
    for job_id in ids:
        server.http.put(f"/v1/jobs/{job_id}/shots/0/verdict", json={"verdict": "violent"})
    rows = csv.DictReader(io.StringIO(server.http.get("/v1/labels?reference=twins").text))
    assert {row["file"] for row in rows} == {f"{job_id}/master.mp4" for job_id in ids}


def test_a_client_that_goes_away_leaves_nothing(server, film):
    video = film.read_bytes()
    with begin_upload(server, "/v1/jobs", len(video)) as connection:
        connection.sendall(video[: len(video) // 2])
        eventually(server.videos_held)
    eventually(lambda: not server.videos_held())
    with begin_upload(server, "/v1/analyze?model=default", len(video)) as connection:
        connection.sendall(video)
        eventually(server.busy_children)
    eventually(lambda: not server.busy_children() and not server.videos_held(), seconds=10)


def test_models_and_metrics(server, tiny):
    models = {model["name"]: model["default"] for model in server.http.get("/v1/models").json()["models"]}
    assert models == {"default": False, "mediaeval2014": False, "mm2013": True}
    for body in (tiny.read_bytes(), b"text" * 500):
        server.http.post("/v1/analyze", content=body)
    server.http.get("/v1/jobs/some-id")
    eventually(lambda: 'fracas_failures_total{cause="not-video"}' in server.http.get("/metrics").text)
    text = server.http.get("/metrics").text
    assert 'fracas_http_requests_total{method="POST",route="/v1/analyze",status="200"}' in text
    assert 'fracas_stage_seconds_count{stage="decoding"}' in text
    assert 'fracas_queue_depth{queue="jobs"}' in text
    assert "fracas_video_seconds_total 0.0" not in text
    assert "some-id" not in text


def test_without_keys_only_local_pages_and_names_are_served(server, tmp_path):
    for headers in ({"Host": "fracas.example"}, {"Origin": "http://localhost:1"}, {"Sec-Fetch-Site": "cross-site"}):
        assert problem(server.http.get("/v1/jobs", headers=headers)) == (403, "forbidden")
    assert server.http.get("/v1/jobs", headers={"Origin": server.url}).is_success
    refused = run("serve", "--host", "0.0.0.0", data_dir=tmp_path)
    assert (refused.returncode, "FRACAS_API_KEYS" in refused.stderr) == (1, True)


def test_keys_and_limits_are_checked_before_the_body(start, tiny):
    server = start("serve", "--no-worker", api_keys="first-key, second-key", max_file_size="1MB", max_queued_jobs=1)
    key = "Authorization: Bearer second-key\r\n"

    def status(length, headers):
        with begin_upload(server, "/v1/jobs", length, headers) as connection:
            return connection.recv(4096).decode()

    assert " 401 " in status(100, "Authorization: Bearer wrong-key\r\n")
    assert " 413 " in status(10**7, key)
    assert problem(server.http.post("/v1/jobs", content=iter([bytes(10**6), b"x"]))) == (413, "too-large")
    server.submit(tiny)
    assert all(text in status(100, key) for text in (" 429 ", "retry-after"))
    assert problem(server.http.post("/v1/analyze", json={"path": "/"}))[0] == 422
    with httpx.Client(base_url=server.url, trust_env=False) as anonymous:
        assert all(anonymous.get(path).is_success for path in ("/", "/healthz", "/readyz", "/static/main.js"))
        assert {anonymous.get(path).status_code for path in ("/metrics", "/v1/jobs", "/v1/labels")} == {401}
    assert "-key" not in server.log_path.read_text()


def test_a_full_disk_and_no_media_roots(start, tiny):
    server = start("serve", "--no-worker", min_free_disk="900PB")
    assert problem(server.http.post("/v1/jobs", content=tiny.read_bytes())) == (507, "disk-full")
    assert problem(server.http.post("/v1/jobs", json={"path": str(tiny)})) == (403, "forbidden")


@pytest.mark.parametrize("limit", [{"max_analysis_memory": "10MB"}, {"max_analysis_hours": 0.00005}])
def test_an_analysis_over_its_limit_is_stopped(start, film, limit):
    server = start(**limit)
    assert server.ended(server.submit(film))["error"]["type"].endswith("analysis-limit")


def test_retention(start, tiny):
    server = start(retention_days=2 / 86400)
    job_id = server.ended(server.submit(tiny))["id"]
    eventually(lambda: server.http.get(f"/v1/jobs/{job_id}").status_code == 404)
    assert list(server.data.glob("*/*")) == []


def test_schemathesis_finds_no_server_error(start, database_url, tmp_path):
    # With no worker, no generated URL is ever fetched.
    server = start("serve", "--no-worker", database_url=database_url)
    command = [sys.executable, "-c", "from schemathesis.cli import schemathesis; schemathesis()", "run"]
    options = ["--checks", "not_a_server_error", "--max-examples", "25", "--seed", "1", "--header", "Prefer: wait=0"]
    result = subprocess.run(
        [*command, f"{server.url}/openapi.json", *options], cwd=tmp_path, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout[-5000:]
    statuses = {line.get("status") for line in server.log()}
    assert {200, 202, 422} <= statuses
    assert 500 not in statuses


@pytest.mark.parametrize("name", ["Mr. Robot S01E01", "Mr. Robot S01E01.MKV"])
def test_a_download_is_named_after_the_whole_title(server, tiny, name):
    job = server.ended(server.submit(tiny, name=name))
    assert server.report(job["id"], format="edl").headers["content-disposition"].endswith("Mr.%20Robot%20S01E01.edl")
