"""Reading from S3, and keeping the service's files there."""

import re
import signal

import pytest

from buckets import aws_environment
from ladders import package
from servers import eventually, fracas, mock_server, problem


def job_for(server, url):
    return server.ended(server.http.post("/v1/jobs", json={"url": url}).json()["id"])


def test_objects_and_ladders_in_a_bucket(s3, start, clip, tmp_path):
    (odd := tmp_path / "a b+c=é?.mp4").write_bytes(clip.read_bytes())
    folder, ladder = s3.put(odd), s3.put(package(clip, tmp_path / "dash", "DASH in one file each").parent)
    server = start(s3_buckets=f"{folder},{ladder.removeprefix('s3://')}/")
    job = job_for(server, f"{folder}/{odd.name}")
    assert (job["name"], job["summary"]) == (odd.name, server.ended(server.submit(clip))["summary"])
    assert job_for(server, f"{ladder}/master.mpd")["summary"]["complete"]
    rescoring = server.http.post(f"/v1/titles/{job['title_id']}/rescore", json={"model": "mediaeval2014"})
    assert server.ended(rescoring.json()["id"])["status"] == "succeeded"

    missing = job_for(server, f"{folder}/other.mp4")["error"]
    assert (missing["retryable"], "no such object" in missing["detail"]) == (False, True)
    for url in ("s3://films/probe", f"{folder}0/a.mp4", "s3://other/a.mp4"):
        assert problem(server.http.post("/v1/jobs", json={"url": url})) == (403, "forbidden")
    assert problem(server.http.post("/v1/jobs", json={"url": f"{folder}/../probe"})) == (422, "invalid-request")


def test_a_forbidden_object_names_its_cause(s3, clip, monkeypatch):
    address = f"{s3.put(clip)}/clip.mp4"
    assert fracas("scan", address, model="mm2013").returncode == 0
    for name, value in aws_environment(s3.url, "outsider").items():
        monkeypatch.setenv(name, value)
    assert "access is denied" in fracas("scan", address, model="mm2013").stderr


@pytest.mark.parametrize(
    ("trouble", "status"), [("SlowDown", "succeeded"), ("replaced", "succeeded"), ("InvalidObjectState", "failed")]
)
def test_what_a_test_server_cannot_be_made_to_do(start, clip, tiny, monkeypatch, trouble, status):
    """Throttling, an archive, and a replacement at the right moment."""
    old, new = (each.read_bytes() + bytes(2**22) for each in (tiny, clip))
    calls = []

    def store(request):
        calls.append(request.path)
        if trouble == "InvalidObjectState" or (trouble == "SlowDown" and len(calls) < 5):
            return request.reply(
                503 if trouble == "SlowDown" else 403, f"<Error><Code>{trouble}</Code></Error>".encode()
            )
        video, tag = (old, '"old"') if len(calls) == 1 else (new, '"new"')
        first, last = map(int, re.findall(r"\d+", request.headers["Range"]))
        part = video[first : last + 1]
        return request.reply(
            206, part, {"ETag": tag, "Content-Range": f"bytes {first}-{first + len(part) - 1}/{len(video)}"}
        )

    with mock_server(store) as address:
        for name, value in aws_environment(f"http://{address}").items():
            monkeypatch.setenv(name, value)
        server = start(s3_buckets="films", download_delays="0")
        job = job_for(server, "s3://films/a.mp4")
    assert job["status"] == status
    if job["error"]:
        assert ("archived" in job["error"]["detail"], job["error"]["retryable"], len(calls)) == (True, False, 1)
    else:
        assert job["summary"] == server.ended(server.submit(clip))["summary"]


def test_workers_with_no_common_folder_finish_a_queue_through_a_kill(s3, start, postgres, film, calm, tmp_path):
    def machine(name, *command):
        return start(
            *command,
            data_dir=tmp_path / name,
            database_url=postgres.url,
            storage_url="s3://films/service",
            s3_buckets="films",
        )

    api, doomed = machine("api", "serve", "--no-worker"), machine("first", "worker")
    jobs = [api.submit(video, reference=video.name) for video in (film, calm)]
    api.under_way(jobs[0])
    own = api.http.post("/v1/jobs", json={"url": f"s3://films/service/uploads/{jobs[1]}.accepted"})
    assert problem(own) == (403, "forbidden")
    doomed.stop(signal.SIGKILL)
    machine("second", "worker")
    ended = [api.ended(job) for job in jobs]
    assert [job["summary"]["complete"] for job in ended] == [True, True]
    title_id = ended[1]["title_id"]
    api.judge(title_id, 1, 2, "violent")
    assert api.verdicts(api.analysed(calm, reference=calm.name)) == [(1, 2, "violent")]
    rescored = api.ended(api.http.post(f"/v1/titles/{title_id}/rescore").json()["id"])
    assert api.http.get(f"/v1/jobs/{rescored['id']}/shots/1/thumbnail").content.startswith(b"\xff\xd8")
    for job in ended:
        api.http.delete(f"/v1/titles/{job['title_id']}")
    eventually(lambda: s3.keys("service/") == ["service/database-id"])
    assert [path for name in ("api", "second") for path in (tmp_path / name).glob("*/*")] == []
    elsewhere = fracas("serve", "--port", 0, data_dir=tmp_path / "other", storage_url="s3://films/service")
    assert "does not belong to this database" in elsewhere.stderr
