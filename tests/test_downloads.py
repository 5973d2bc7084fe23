"""Downloads, against loopback mocks only."""

import gzip
import io
import signal
import threading
import time

import av
import httpx
import pytest

import fracas
import media
from fracas.errors import ForbiddenError
from fracas.network.addresses import check_addresses, is_public
from servers import Process, eventually, mock_server


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1", "0.0.0.0", "224.0.0.1"),
        *("::1", "::", "fe80::1", "fd00::1", "::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::a00:1", "2002:7f00:1::"),
    ],
)
def test_addresses_that_are_not_public(address):
    assert not is_public(address)


def test_every_address_of_a_name_must_be_public_unless_it_is_allowed():
    url = httpx.URL("https://Media.example/film")
    check_addresses(url, ["93.184.216.34", "2606:2800:220:1::1"], [])
    for allowed in (["MEDIA.example"], ["media.example:443"]):
        check_addresses(url, ["10.0.0.1"], allowed)
    for allowed in ([], ["example"], ["media.example:80"]):
        with pytest.raises(ForbiddenError):
            check_addresses(url, ["93.184.216.34", "10.0.0.1"], allowed)


def test_downloads(start, clip):
    video, ranges, hidden_calls = clip.read_bytes(), [], []
    third = len(video) // 3 + 1

    def files(request):
        path = request.path.partition("?")[0]
        first = int(request.headers.get("Range", "bytes=0-")[6:-1])
        if path == "/moved.mp4":
            request.reply(302, headers={"Location": "/drops.mp4?signature=hush"})
        elif path == "/drops.mp4":
            ranges.append(first)
            headers = {"Content-Length": len(video) - first, "ETag": '"1"'}
            headers |= {"Content-Range": f"bytes {first}-{len(video) - 1}/{len(video)}"} if first else {}
            request.reply(206 if first else 200, video[first : first + third], headers)
        elif path == "/never-whole.mp4":
            request.reply(200, video[:third], {"Content-Length": len(video)})
        elif path == "/inward.mp4":
            request.reply(302, headers={"Location": f"http://{hidden}/"})
        else:
            request.reply(404)

    with mock_server(hidden_calls.append) as hidden, mock_server(files) as allowed:
        server = start(allowed_hosts=allowed, download_delays="0")

        def post(url):
            return server.http.post("/v1/jobs", json={"url": url})

        def outcome(path):
            return server.ended(post(f"http://{allowed}/{path}?signature=hush").json()["id"])

        job = outcome("moved.mp4")
        assert (job["name"], job["summary"]) == ("moved.mp4", fracas.analyze(clip, "mm2013").summary.model_dump())
        assert ranges == [0, third, 2 * third]
        error = outcome("never-whole.mp4")["error"]
        assert (error["type"], error["retryable"]) == ("urn:fracas:problem:download-failed", True)

        assert outcome("inward.mp4")["error"]["status"] == post(f"http://{hidden}/").status_code == 403
        by_name = post(f"http://127.1:{hidden.partition(':')[2]}/")  # only the resolver knows this for loopback
        assert server.ended(by_name.json()["id"])["error"]["status"] == 403
        assert hidden_calls == []
    assert "hush" not in server.log_path.read_text() + server.http.get("/v1/jobs").text
    eventually(lambda: not server.videos_held())


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    """A transport stream, which has no length of its own."""
    return media.write(tmp_path_factory.mktemp("ts") / "a.ts", media.take(1, 6), media.tone(6)).read_bytes()


@pytest.fixture
def download(start):
    """Runs a job on a server that gives these answers in turn, and keeps to the last."""

    def run(*answers, **settings):
        requests = []

        def handle(request):
            requests.append((time.monotonic(), request.headers))
            answers[min(len(requests), len(answers)) - 1](request)

        with mock_server(handle) as address:
            server = start(allowed_hosts=address, **{"download_delays": "0"} | settings)
            job_id = server.http.post("/v1/jobs", json={"url": f"http://{address}/a"}).json()["id"]
            job = server.ended(job_id)
        server.stop(signal.SIGKILL)
        return job, requests

    return run


def whole(video, **headers):
    return lambda request: request.reply(200, video, headers)


def first_half(video, **headers):
    return lambda request: request.reply(200, video[: len(video) // 2], {"Content-Length": len(video)} | headers)


def as_asked(video, **headers):
    def answer(request):
        first = int(request.headers.get("Range", "bytes=0-")[6:-1])
        part = {"Content-Range": f"bytes {first}-{len(video) - 1}/{len(video)}"}
        request.reply(206, video[first:], part | headers) if first else request.reply(200, video, headers)

    return answer


def seconds_if_complete(job):
    return job["summary"]["complete"] and round(sum(job["summary"]["seconds_by_level"].values()))


def test_a_download_without_a_length_is_complete_only_if_the_file_shows_it(download, recording, clip):
    unsized = {"Content-Length": None}
    with av.open(io.BytesIO(recording)) as container:
        cut = [packet.pos for packet in container.demux(video=0) if packet.pos][70]  # between two pictures
    assert download(whole(recording[:cut], **unsized))[0]["summary"]["level"] == "unknown"
    assert seconds_if_complete(download(whole(clip.read_bytes(), **unsized))[0]) == 8


DATE = {"Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({}, {}),
        ({"ETag": 'W/"1"'}, {}),
        ({"ETag": '"1"'}, {"ETag": '"2"'}),
        (DATE | {"ETag": 'W/"1"'}, DATE | {"ETag": 'W/"2"'}),
    ],
)
def test_parts_of_two_files_are_never_joined(download, recording, before, after):
    job, requests = download(first_half(bytes(len(recording)), **before), as_asked(recording, **after))
    assert (seconds_if_complete(job), requests[-1][1]["Range"]) == (6, None)


def test_a_part_need_not_repeat_last_modified(download, recording):
    job, requests = download(first_half(recording, **DATE), as_asked(recording))
    assert (seconds_if_complete(job), len(requests), requests[1][1]["If-Range"]) == (6, 2, DATE["Last-Modified"])


@pytest.mark.parametrize("seconds", [2, 11])
def test_retry_after_is_honoured(download, recording, seconds):
    job, requests = download(lambda request: request.reply(429, headers={"Retry-After": seconds}), whole(recording))
    assert (job["status"], requests[1][0] - requests[0][0] >= seconds) == ("succeeded", True)


@pytest.mark.parametrize("status", [403, 404])
def test_a_refusal_is_final(download, status):
    job, requests = download(lambda request: request.reply(status))
    assert (job["error"]["retryable"], str(status) in job["error"]["detail"], len(requests)) == (False, True, 1)


def test_a_failed_download_is_tried_again_later(download, recording):
    job, requests = download(*[lambda request: request.reply(503)] * 5, whole(recording), download_delays="2")
    assert (job["status"], requests[5][0] - requests[4][0] >= 2) == ("succeeded", True)


def test_a_compressed_answer_is_unpacked(download, recording):
    assert seconds_if_complete(download(whole(gzip.compress(recording), **{"Content-Encoding": "gzip"}))[0]) == 6


def test_a_link_that_is_signed_again_during_its_download_is_used(start, recording):
    asked, signed_again = threading.Event(), threading.Event()

    def files(request):
        asked.set()
        signed_again.wait(60)
        request.reply(200, recording) if "new" in request.path else request.reply(403)

    def post(signature):
        body = {"url": f"http://{address}/a.ts?sig={signature}"}
        return server.http.post("/v1/jobs", json=body, headers={"Idempotency-Key": "k"}).json()["id"]

    with mock_server(files) as address:
        server = start(allowed_hosts=address)
        job_id = post("old")
        assert asked.wait(60) and post("new") == job_id
        signed_again.set()
        assert server.ended(job_id)["status"] == "succeeded"


DRIPS = [b"HTTP/1.1 200 OK\r\nX-Slow: ", b'HTTP/1.1 200 OK\r\nETag: "1"\r\nContent-Length: 9999999\r\n\r\n']


@pytest.mark.parametrize("opening", DRIPS)
def test_a_dripping_server_is_given_up(download, opening):
    job, _ = download(lambda request: request.drip(opening), stall_seconds=1)
    assert "FRACAS_MIN_TRANSFER_RATE" in job["error"]["detail"]


@pytest.mark.parametrize("opening", DRIPS)
def test_deleting_a_job_frees_its_slot_from_a_dripping_server(start, tiny, opening):
    requests = []
    with mock_server(lambda request: requests.append(request) or request.drip(opening)) as address:
        server = start(allowed_hosts=address, stall_seconds=1000)
        job_id = server.http.post("/v1/jobs", json={"url": f"http://{address}/a"}).json()["id"]
        eventually(lambda: requests)
        server.http.delete(f"/v1/jobs/{job_id}")
        assert server.ended(server.submit(tiny))["status"] == "succeeded"


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("X-Amz-Date=1&X-Amz-Signature=a&versionId=1", "versionId=1&X-Amz-Date=2&X-Amz-Signature=b", True),
        ("X-Amz-Signature=a&versionId=1", "X-Amz-Signature=a&versionId=2", False),
        ("Expires=1&Signature=a&Key-Pair-Id=k", "Expires=2&Signature=b&Key-Pair-Id=l", True),
        ("sv=1&se=1&sp=r&sig=a", "sv=1&se=2&sp=r&sig=b", True),
        ("token=a&expires=1", "token=b&expires=2", False),
        ("ss=0&se=60&sig=a", "ss=60&se=120&sig=b", False),
        ("hdnea=a", "hdnea=b", True),
        ("token=a", "token=b", False),
    ],
)
def test_a_link_that_is_signed_again_is_the_same_request(queue_only, first, second, same):
    def post(query):
        body, headers = {"url": f"http://127.0.0.1:1/a.mp4?{query}"}, {"Idempotency-Key": first}
        return queue_only.http.post("/v1/jobs", json=body, headers=headers).json()

    job_id, again = post(first)["id"], post(second)
    assert again["id"] == job_id if same else again["status"] == 409


@pytest.fixture(scope="module")
def queue_only(tmp_path_factory):
    server = Process(tmp_path_factory.mktemp("queue"), "serve", "--no-worker", allowed_hosts="127.0.0.1:1")
    yield server
    server.stop()
