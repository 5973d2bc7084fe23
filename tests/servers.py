"""Real Fracas processes, and loopback stand-ins for the servers that they call."""

import base64
import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
import uuid
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import psutil
from standardwebhooks import Webhook

SECRET = "whsec_" + base64.b64encode(bytes(range(32))).decode()
FRACAS = [sys.executable, "-m", "fracas"]


def eventually(check, seconds=90):
    deadline = time.monotonic() + seconds
    while True:
        with suppress(httpx.TransportError):
            if result := check():
                return result
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def environment(**settings):
    return os.environ | {f"FRACAS_{name.upper()}": str(value) for name, value in settings.items()}


def fracas(*arguments, cwd=None, **settings):
    command = [*FRACAS, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=environment(**settings), cwd=cwd, timeout=600)


class Process:
    def __init__(self, folder, *command, port=0, **settings):
        self.data = folder / "data"
        self.log_path = folder / f"{uuid.uuid4().hex}.log"
        defaults = {"data_dir": self.data, "model": "mm2013", "threads": 1, "worker_timeout_seconds": 5}
        defaults["policies"] = Path(__file__).with_name("policies.toml")
        with self.log_path.open("w") as log:
            arguments = [*FRACAS, *(command or ["serve"]), "--port", str(port)]
            self.process = subprocess.Popen(arguments, stderr=log, env=environment(**defaults | settings))
        self.url = eventually(self._announced_url)
        keys = settings.get("api_keys")
        headers = {"Authorization": f"Bearer {keys.split(',')[0]}"} if keys else {}
        self.http = httpx.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False)
        eventually(lambda: self.http.get("/readyz").is_success)

    def _announced_url(self):
        assert self.process.poll() is None, self.log_path.read_text()
        return next((line["url"] for line in self.log() if line["message"] == "listening"), None)

    def log(self):
        return [json.loads(line) for line in self.log_path.read_text().split("\n")[:-1] if line.startswith("{")]

    def submit(self, video, **params):
        response = self.http.post("/v1/jobs", files={"file": (video.name, video.read_bytes())}, params=params)
        assert response.status_code == 202, response.text
        return response.json()["id"]

    def job(self, job_id):
        return self.http.get(f"/v1/jobs/{job_id}").json()

    def ended(self, job_id):
        return eventually(lambda: (job := self.job(job_id)).get("finished_at") and job)

    def under_way(self, job_id):
        eventually(lambda: (job := self.job(job_id)).get("status") == "running" and job["progress"] > 0)

    def report(self, job_id, **params):
        return self.http.get(f"/v1/jobs/{job_id}/report", params=params)

    def title(self, title_id):
        return self.http.get(f"/v1/titles/{title_id}").json()

    def analysed(self, video, **params):
        """The id of its title, once its job has ended."""
        return self.ended(self.submit(video, **params))["title_id"]

    def judge(self, title_id, start, end, verdict, **more):
        body = {"start": start, "end": end, "verdict": verdict, **more}
        return self.http.post(f"/v1/titles/{title_id}/verdicts", json=body).raise_for_status().json()

    def verdicts(self, title_id, which="verdicts"):
        listed = self.http.get(f"/v1/titles/{title_id}/verdicts").json()[which]
        return [(each["start"], each["end"], each["verdict"]) for each in listed]

    def skips(self, title_id, **params):
        lines = self.http.get(f"/v1/titles/{title_id}/report", params={"format": "edl"} | params).text.splitlines()
        return [tuple(map(float, line.split()[:2])) for line in lines]

    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def busy_children(self):
        """Those with a video open."""
        busy = []
        for child in self.children():
            with suppress(psutil.Error):
                busy += [child] * any(file.path.startswith(str(self.data)) for file in child.open_files())
        return busy

    def videos_held(self):
        return [*self.data.glob("uploads/*"), *self.data.glob("attempts/*")]

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        return self.process.wait(60)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@contextmanager
def mock_server(handle, tls=None):
    """Yields its host and port. `handle(request)` answers with request.reply(status, body, headers)."""

    closed = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            with suppress(ConnectionError):
                handle(self)

        do_POST = do_PUT = do_DELETE = do_HEAD = do_CONNECT = do_GET

        def reply(self, status, body=b"", headers=None):
            self.send_response(status)
            for name, value in ({"Content-Length": len(body)} | (headers or {})).items():
                if value is not None:
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def drip(self, opening):
            self.wfile.write(opening)
            while not closed.wait(0.1):
                self.wfile.write(b"x")

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 128  # with the usual 5, a burst of connections waits a second

    with Server(("127.0.0.1", 0), Handler) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True) if tls else server.socket
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            closed.set()
            server.shutdown()


@contextmanager
def receiver():
    """Yields its host and port, and the list of the events that it has verified."""
    events = []

    def receive(request):
        events.append(Webhook(SECRET).verify(request.body, dict(request.headers)))
        request.reply(204)

    with mock_server(receive) as address:
        yield address, events


def outcomes(title):
    return [each["decision"] for each in title["decisions"].values()]


def problem(response):
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["detail"]
    return response.status_code, response.json()["type"].removeprefix("urn:fracas:problem:")


def begin_upload(server, path, length, headers=""):
    """A connection whose request has its headers sent and its body still to come."""
    url = httpx.URL(server.url)
    connection = socket.create_connection((url.host, url.port), timeout=30)
    connection.sendall(f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n{headers}\r\n".encode())
    return connection
