"""Webhooks, against loopback mocks only."""

import base64
import json
import signal
import time

import pytest
from standardwebhooks import Webhook

from servers import SECRET, eventually, mock_server


def test_webhooks_are_signed_and_retried_across_a_restart(start, database_url, tiny, film, tmp_path):
    calls, accepting = [], []

    def receiver(request):
        if (event := Webhook(SECRET).verify(request.body, dict(request.headers)))["type"].startswith("job."):
            calls.append((request.headers["webhook-id"], event))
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


@pytest.mark.parametrize(
    ("answer", "attempts"),
    [
        (lambda request: request.reply(302, headers={"Location": "/elsewhere"}), 3),
        (lambda request: request.reply(302, headers={"Location": "app:login"}), 3),
        (lambda request: request.drip(b"HTTP/1.1 200 OK\r\nX-Slow: "), 3),
        (lambda request: request.reply(410), 1),
    ],
)
def test_a_webhook_gives_up_in_the_end(start, tiny, answer, attempts):
    with mock_server(answer) as address:
        server = start(allowed_hosts=address, webhook_secret=SECRET, webhook_delays="0,0", stall_seconds=2)
        job_id = server.submit(tiny, callback_url=f"http://{address}/")
        eventually(lambda: server.job(job_id)["webhook"]["status"] == "failed")
    assert (server.job(job_id)["status"], server.job(job_id)["webhook"]["attempts"]) == ("succeeded", attempts)


def test_retry_after_is_honoured_and_either_secret_verifies(start, tiny):
    secrets, times = [SECRET, "whsec_" + base64.b64encode(bytes(32)).decode()], []

    def receiver(request):
        first, second = (Webhook(secret).verify(request.body, dict(request.headers)) for secret in secrets)
        if first == second and first["type"] == "job.succeeded":
            times.append(time.monotonic())
        request.reply(204) if len(times) > 1 else request.reply(429, headers={"Retry-After": "3"})

    with mock_server(receiver) as address:
        server = start(allowed_hosts=address, webhook_secret=",".join(secrets), webhook_delays="0")
        job_id = server.submit(tiny, callback_url=f"http://{address}/")
        eventually(lambda: server.job(job_id)["webhook"]["status"] == "delivered")
    assert times[1] - times[0] >= 3


def test_a_dripping_receiver_holds_up_no_other(start, database_url, tiny):
    with (
        mock_server(lambda request: request.drip(b"HTTP/1.1 200 OK\r\nX-Slow: ")) as slow,
        mock_server(lambda request: request.reply(204)) as quick,
    ):
        settings = {"allowed_hosts": f"{slow},{quick}", "webhook_secret": SECRET, "stall_seconds": 1000}
        server = start(database_url=database_url, **settings)
        held = [server.submit(tiny, callback_url=f"http://{slow}/{number}") for number in range(12)]
        job_id = server.submit(tiny, callback_url=f"http://{quick}/")
        eventually(lambda: server.job(job_id)["webhook"]["status"] == "delivered")
        assert {server.job(each)["webhook"]["status"] for each in held} == {"pending"}
