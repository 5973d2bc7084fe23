"""A bucket or a database that refuses, hangs or is slow loses no job, and holds up only the calls that need it."""

import json
import os
import re
import signal
import sqlite3
import ssl
import subprocess
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from buckets import aws_environment
from relays import HANG, Relay, s3_error
from servers import eventually, fracas, mock_server, problem

UNAVAILABLE = (503, "unavailable")
NEVER_SECONDS = 20  # the promise is 10 s, which benchmarks/hangs.py measures; a fault here would wait for ever


@pytest.fixture
def bucket(s3, monkeypatch):
    """The relay through which processes reach S3. Its `stored()` lists the service's files."""
    with closing(Relay(s3.port)) as relay:
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{relay.port}")
        monkeypatch.setenv("FRACAS_STORAGE_URL", f"s3://films/{(prefix := uuid.uuid4().hex)}")
        relay.stored = lambda: [key for key in s3.keys(prefix) if not key.endswith("database-id")]
        yield relay


def at_once(server, *calls):
    """The answers to calls such as `GET /readyz`."""
    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(lambda call: server.http.request(*call.split(), timeout=NEVER_SECONDS), calls))


def test_uploads_and_rescores_wait_for_a_bucket_that_refuses(bucket, start, tiny):
    api, worker = start("serve", "--no-worker"), start("worker")
    title_id = api.analysed(tiny)
    worker.stop()
    jobs = [api.submit(tiny), api.submit(tiny), api.http.post(f"/v1/titles/{title_id}/rescore").json()["id"]]
    with bucket.failing(s3_error(503, "ServiceUnavailable"), only=rb"(?!\w+ /films/\w+/database-id)\w+ /"):
        worker = start("worker", download_delays="0")
        assert problem(api.http.post("/v1/jobs", content=tiny.read_bytes())) == UNAVAILABLE
        assert list(api.data.glob("uploads/*")) == []

        def postponed():
            return [line["job_id"] for line in worker.log() if line["message"] == "job postponed"]

        eventually(lambda: all(postponed().count(job) > 1 for job in jobs))
    assert [api.ended(job)["status"] for job in jobs] == ["succeeded"] * 3
    assert "fracas_storage_failures_total 0.0" not in worker.http.get("/metrics").text
    eventually(lambda: not any("uploads/" in key for key in bucket.stored()))
    assert not any(re.search("x-amz-(sdk-)?checksum|x-amz-trailer|aws-chunked", head) for head in bucket.requests)


def test_a_finished_analysis_outlasts_every_refusal_of_its_bucket(bucket, start, tiny):
    server = start()
    refusals = [(400, "ExpiredToken"), (403, "AccessDenied"), (403, "InvalidAccessKeyId"), (404, "NoSuchBucket")]
    for refusal in refusals:
        with bucket.failing(s3_error(*refusal), only=rb"PUT \S+/measurements/"):
            job_id = server.submit(tiny)
            eventually(lambda: bucket.struck > 1)
        assert server.ended(job_id)["status"] == "succeeded"
    assert sum(line["message"] == "job started" for line in server.log()) == len(refusals)
    assert any("AccessDenied" in line.get("detail", "") for line in server.log())

    with bucket.failing(s3_error(403, "AccessDenied"), only=rb"DELETE \S+/thumbnails/"):
        for job in server.http.get("/v1/jobs").json()["jobs"]:
            server.http.delete(f"/v1/jobs/{job['id']}")
        assert {key.split("/")[1] for key in bucket.stored()} == {"thumbnails"}
    eventually(lambda: not bucket.stored())


def test_a_bucket_that_hangs_holds_up_only_the_calls_that_need_it(bucket, start, calm, tiny):
    server = start()
    job = server.ended(server.submit(calm, reference="film"))
    doomed, title = server.analysed(tiny), f"/v1/titles/{job['title_id']}"
    with bucket.failing(HANG, only=rb"GET \S+/likeness/"):
        copy = server.submit(calm, reference="film")
        eventually(lambda: bucket.struck)
        server.judge(job["title_id"], 1, 2, "violent")  # the comparison holds no lock
        assert bucket.struck == 1
    assert server.ended(copy)["summary"]["level"] == "high"

    with bucket.failing(HANG), ThreadPoolExecutor() as pool:
        upload = pool.submit(server.http.post, "/v1/jobs", content=tiny.read_bytes(), timeout=NEVER_SECONDS)
        needing = pool.submit(at_once, server, f"POST {title}/rescore", *[f"GET /v1/jobs/{job['id']}/thumbnail"] * 45)
        eventually(lambda: bucket.struck > 45)
        others = at_once(server, "GET /readyz", "GET /metrics", "GET /v1/titles", f"PUT {title}/review", "GET /")
        assert ({answer.status_code for answer in others}, needing.done()) == ({200}, False)
        assert {problem(answer) for answer in (upload.result(), *needing.result())} == {UNAVAILABLE}
        assert server.http.delete(f"/v1/titles/{doomed}", timeout=NEVER_SECONDS).status_code == 204
    eventually(lambda: server.http.get(f"/v1/jobs/{job['id']}/thumbnail").is_success)
    server.http.delete(title)
    eventually(lambda: not any("uploads/" not in key for key in bucket.stored()))


def test_a_postgresql_that_hangs_gives_503_and_loses_no_job(start, postgres, film, tiny):
    with closing(Relay(postgres.port)) as relay:
        server = start(database_url=postgres.url.replace(str(postgres.port), str(relay.port)))
        server.under_way(job_id := server.submit(film))
        with relay.failing(HANG):
            calls = "GET /metrics", "GET /healthz", "GET /", "GET /readyz", *["GET /v1/titles"] * 90
            metrics, health, page, *needing = at_once(server, *calls)
            assert ("fracas_database_up 0.0" in metrics.text, health.is_success, page.is_success) == (True,) * 3
            assert set(map(problem, needing)) == {UNAVAILABLE}
        assert server.ended(job_id)["status"] == server.ended(server.submit(tiny))["status"] == "succeeded"


def test_writers_that_wait_for_sqlite_leave_room_for_readers(start, tiny):
    server = start(worker_timeout_seconds=30)
    title = f"/v1/titles/{server.analysed(tiny)}"
    with closing(sqlite3.connect(server.data / "fracas.sqlite", timeout=30)) as connection:
        connection.execute("BEGIN EXCLUSIVE")
        *writers, ready, read = at_once(server, *[f"PUT {title}/review"] * 90, "GET /readyz", f"GET {title}")
        assert (set(map(problem, writers)), ready.is_success, read.is_success) == ({UNAVAILABLE}, True, True)
    eventually(lambda: server.http.put(f"{title}/review").is_success)


@pytest.mark.parametrize("worker_dies", [False, True])
def test_a_job_deleted_during_a_slow_store_leaves_nothing(bucket, start, tiny, worker_dies):
    patient = {"worker_timeout_seconds": 30}  # a worker that is only slow must not be taken for dead
    api, worker = start("serve", "--no-worker", **patient), start("worker", **patient)
    with ExitStack() as no_erasure:
        with bucket.failing(HANG, only=rb"PUT \S+/thumbnails/"):
            job_id = api.submit(tiny)
            eventually(lambda: bucket.struck)
            assert api.http.delete(f"/v1/jobs/{job_id}").status_code == 204
            # The worker can order none, and a janitor cannot repeat the deletion's own after the file has landed.
            database = no_erasure.enter_context(closing(sqlite3.connect(api.data / "fracas.sqlite", timeout=30)))
            database.execute("BEGIN IMMEDIATE")
            no_erasure.enter_context(bucket.failing(s3_error(503, "ServiceUnavailable"), only=b"DELETE "))
        eventually(lambda: any("thumbnails/" in key for key in bucket.stored()))
        if worker_dies:
            worker.stop(signal.SIGKILL)
    if worker_dies:
        start("worker", worker_timeout_seconds=2)
    eventually(lambda: not bucket.stored())


def serve_object(request, content):
    first, last = map(int, re.findall(r"\d+", request.headers.get("Range", f"0-{len(content)}")))
    part = content[first : last + 1]
    stated = {"ETag": '"1"', "Content-Range": f"bytes {first}-{first + len(part) - 1}/{len(content)}"}
    request.reply(206 if "Range" in request.headers else 200, part, stated)


def test_a_source_is_read_through_a_failed_refresh_and_an_expired_token(start, tiny, tmp_path, monkeypatch):
    keys = {"Version": 1, "AccessKeyId": "a", "SecretAccessKey": "a"}
    (tmp_path / "keys.sh").write_text(f"mkdir {tmp_path}/asked && exit 1; echo '{json.dumps(keys)}'")
    (tmp_path / "config").write_text(f"[default]\ncredential_process = sh {tmp_path}/keys.sh")
    calls = []

    def store(request):
        calls.append(request.path)
        if 1 < len(calls) < 5:  # after the video's only block, so at the last check that it is unchanged
            return request.reply(400, b"<Error><Code>ExpiredToken</Code></Error>")
        return serve_object(request, tiny.read_bytes())

    with mock_server(store) as address:
        for name, value in aws_environment(f"http://{address}").items():
            monkeypatch.delenv(name, raising=False) if "KEY" in name else monkeypatch.setenv(name, value)
        monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
        result = fracas("scan", "s3://films/a.mp4", model="mm2013")
    assert (result.returncode, len(calls), (tmp_path / "asked").exists()) == (0, 5, True), result.stderr


@pytest.mark.parametrize("scheme", ["s3", "https"])
def test_a_damaged_tls_record_is_read_again(tiny, tmp_path, monkeypatch, scheme):
    pem, calls = tmp_path / "server.pem", []
    subject = ["-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(
        ["openssl", "req", "-x509", "-nodes", "-newkey", "rsa:2048", *subject, "-keyout", pem, "-out", pem], check=True
    )
    (tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(pem)

    def store(request):
        calls.append(request.path)
        if len(calls) > 1:
            return serve_object(request, tiny.read_bytes())
        size = tiny.stat().st_size
        stated = {"Content-Length": size, "Content-Range": f"bytes 0-{size - 1}/{size}"}
        request.reply(206 if scheme == "s3" else 200, b"x", stated)
        time.sleep(0.2)  # so that it comes in the body
        return os.write(request.connection.fileno(), b"\x17\x03\x03\x00\x40" + bytes(64))

    with mock_server(store, tls) as address:
        for name, value in (
            aws_environment(f"https://{address}") | {"AWS_CA_BUNDLE": pem, "SSL_CERT_FILE": pem}
        ).items():
            monkeypatch.setenv(name, str(value))
        url = "s3://films/a.mp4" if scheme == "s3" else f"https://{address}/a.mp4"
        result = fracas("scan", url, model="mm2013", allowed_hosts=address)
    assert (result.returncode, len(calls) > 1) == (0, True), result.stderr


@pytest.mark.parametrize(
    ("status", "code", "message", "named"),
    [
        (403, "AccessDenied", "User: worker is not authorized to perform: kms:Decrypt", "kms:Decrypt"),
        (400, "KMS.DisabledException", "The key is disabled.", "KMS.DisabledException: The key is disabled"),
        (403, "AccessDenied", "Access Denied", "requester-pays"),
    ],
)
def test_a_refusal_names_its_cause(monkeypatch, status, code, message, named):
    answer = s3_error(status, code, message)
    with mock_server(lambda request: request.wfile.write(answer)) as address:
        for name, value in aws_environment(f"http://{address}").items():
            monkeypatch.setenv(name, value)
        assert named in fracas("scan", "s3://films/a.mp4", model="mm2013").stderr
