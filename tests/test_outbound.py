"""Downloads and webhooks, against loopback mocks only."""

import json
import signal

import httpx
import pytest
from standardwebhooks import Webhook

import fracas
from fracas.errors import ForbiddenError
from fracas.jobs.outbound import check_addresses, is_public
from servers import SECRET, eventually, mock_server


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
        server = start(allowed_hosts=allowed)

        def post(url):
            return server.http.post("/v1/jobs", json={"url": url})

        def outcome(path):
            return server.ended(post(f"http://{allowed}/{path}?signature=hush").json()["id"])

        job = outcome("moved.mp4")
        assert (job["name"], job["summary"]) == ("moved.mp4", fracas.analyze(clip, "mm2013").summary.model_dump())
        assert ranges == [0, third, 2 * third]
        for path in ("never-whole.mp4", "absent.mp4"):
            error = outcome(path)["error"]
            assert (error["type"], error["retryable"]) == ("urn:fracas:problem:download-failed", True)

        assert outcome("inward.mp4")["error"]["status"] == post(f"http://{hidden}/").status_code == 403
        by_name = post(f"http://127.1:{hidden.partition(':')[2]}/")  # only the resolver knows this for loopback
        assert server.ended(by_name.json()["id"])["error"]["status"] == 403
        assert hidden_calls == []
    assert "hush" not in server.log_path.read_text() + server.http.get("/v1/jobs").text
    eventually(lambda: not server.videos_held())


def test_webhooks_are_signed_and_retried_across_a_restart(start, database_url, tiny, film, tmp_path):
    calls, accepting = [], []

    def receiver(request):
        calls.append((request.headers["webhook-id"], Webhook(SECRET).verify(request.body, dict(request.headers))))
        request.reply(204 if accepting else 500)

    with mock_server(receiver) as address:
        settings = {"allowed_hosts": address, "webhook_secret": SECRET, "webhook_delays": "0.1" + ",1" * 30}
        server, url = start(database_url=database_url, **settings), f"http://{address}/hook?token=hush"
        job_id = server.submit(tiny, callback_url=url)
        eventually(lambda: server.job(job_id)["webhook"]["attempts"] >= 2)
        assert server.job(job_id)["webhook"]["last_error"] == "The receiver answered 500."
        server.stop(signal.SIGKILL)
        accepting.append(True)
        server = start(database_url=database_url, **settings)
        eventually(lambda: server.job(job_id)["webhook"]["status"] == "delivered")
        assert len({message_id for message_id, _ in calls}) == 1
        assert (calls[-1][1]["type"], calls[-1][1]["data"]["summary"]) == (
            "job.succeeded",
            server.job(job_id)["summary"],
        )

        (tmp_path / "text.mp4").write_text("text" * 500)
        server.submit(tmp_path / "text.mp4", callback_url=url)
        server.http.post(f"/v1/jobs/{server.submit(film, callback_url=url)}/cancel")
        eventually(lambda: {event["type"] for _, event in calls} == {"job.succeeded", "job.failed", "job.cancelled"})
    assert "hush" not in server.log_path.read_text() + json.dumps(calls)


def test_a_webhook_gives_up_in_the_end(start, tiny):
    with mock_server(lambda request: request.reply(302, headers={"Location": "/elsewhere"})) as address:
        server = start(allowed_hosts=address, webhook_secret=SECRET, webhook_delays="0,0")
        job_id = server.submit(tiny, callback_url=f"http://{address}/")
        eventually(lambda: server.job(job_id)["webhook"]["status"] == "failed")
    assert (server.job(job_id)["status"], server.job(job_id)["webhook"]["attempts"]) == ("succeeded", 3)
