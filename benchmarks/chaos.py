"""Kills and pauses the API, the workers, the database and the bucket, and checks that no accepted job is lost.

It uses the tests' helpers: PYTHONPATH=tests python benchmarks/chaos.py
"""

import argparse
import json
import os
import random
import signal
import sqlite3
import sys
import tempfile
import threading
import time
import uuid
from collections import Counter
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import httpx
import psutil

import fracas
import media
from buckets import S3Server, aws_environment
from fracas.storage.tables import ACTIVE
from postgres import Postgres, postgres_if
from relays import DROP, HANG, Relay, s3_error
from servers import SECRET, Process, eventually, mock_server

ROLES = {"api": ("serve", "--no-worker"), "worker 1": ("worker",), "worker 2": ("worker",)}
TIMEOUT_SECONDS = 2  # pauses fall on both sides of it
MAX_PAUSE_SECONDS = 4
MAX_OUTAGE_SECONDS = 12  # of the bucket, on both sides of the time that a call waits for it
BUCKET_FAULTS = (HANG, HANG, DROP, s3_error(503, "ServiceUnavailable"), s3_error(400, "ExpiredToken"))
SUBMIT_SECONDS = 1.5


class Cluster:
    def __init__(self, folder: Path, postgres: Postgres | None, storage_url: str, receiver: str) -> None:
        self.folder, self.postgres = folder, postgres
        self.settings = {
            "database_url": postgres.url if postgres else "",
            "storage_url": storage_url,
            "worker_timeout_seconds": TIMEOUT_SECONDS,
            "allowed_hosts": receiver,
            "webhook_secret": SECRET,
        }
        self.processes = {role: self._start(role) for role in ROLES}

    def _start(self, role: str) -> Process:
        return Process(self.folder, *ROLES[role], **self.settings)

    def kill(self, role: str) -> None:
        if role in ROLES:
            self.processes[role].stop(signal.SIGKILL)
            self.processes[role] = self._start(role)
        elif self.postgres:
            self.postgres.stop()
            self.postgres.start()
        else:  # SQLite lives in the processes, so it dies when they all do
            for process in self.processes.values():
                process.process.kill()
            for each in ROLES:
                self.kill(each)

    def pause(self, role: str, seconds: float) -> None:
        with ExitStack() as stack:
            if role in ROLES or self.postgres:
                for process in self._family(role):
                    with suppress(psutil.NoSuchProcess):
                        process.suspend()
                        stack.callback(_resume, process)
            else:
                database = sqlite3.connect(self.folder / "data/fracas.sqlite", timeout=60)
                stack.enter_context(closing(database)).execute("BEGIN EXCLUSIVE")
            time.sleep(seconds)

    def _family(self, role: str) -> list[psutil.Process]:
        if self.postgres and role not in ROLES:
            parent = psutil.Process(int((self.postgres.folder / "data/postmaster.pid").read_text().split()[0]))
        else:
            parent = psutil.Process(self.processes[role].process.pid)
        return [parent, *parent.children(recursive=True)]


def _resume(process: psutil.Process) -> None:
    with suppress(psutil.NoSuchProcess):
        process.resume()


def keep_submitting(cluster: Cluster, video: bytes, callback: str, accepted: list[str], stop: threading.Event) -> None:
    """As a careful client does: the same key until an answer comes."""
    key = uuid.uuid4().hex
    while not stop.wait(SUBMIT_SECONDS):
        with suppress(httpx.TransportError):
            options = {"params": {"callback_url": callback}, "headers": {"Idempotency-Key": key}}
            answer = cluster.processes["api"].http.post("/v1/jobs", content=video, **options)
            if answer.status_code == 202:
                accepted.append(answer.json()["id"])
                key = uuid.uuid4().hex
            elif not answer.json()["retryable"]:
                print("refused:", answer.text)


def run(folder: Path, postgres: Postgres | None, bucket: Relay | None, blows: int, seed: int) -> bool:
    video = media.write(folder / "clip.mp4", media.take(1, 10) + media.turmoil(2, 10), media.tone(20))
    right = fracas.analyze(video, "mm2013").model_dump(mode="json")["shots"]
    told, accepted, stop, chance = set(), [], threading.Event(), random.Random(seed)
    struck, retried = Counter(), []

    def receive(request) -> None:
        told.add(json.loads(request.body)["data"]["id"])  # of jobs, and of their titles
        request.reply(204)

    with mock_server(receive) as receiver, ExitStack() as stack:
        cluster = Cluster(folder, postgres, "s3://films/chaos" if bucket else "", receiver)
        stack.callback(lambda: [process.stop(signal.SIGKILL) for process in cluster.processes.values()])
        arguments = cluster, video.read_bytes(), f"http://{receiver}/", accepted, stop
        client = threading.Thread(target=keep_submitting, args=arguments, daemon=True)
        client.start()
        for _ in range(blows):
            time.sleep(chance.uniform(0, 0.5))
            role = chance.choice([*ROLES, "database", *(["bucket"] if bucket else [])])
            kills, share, struck[role] = chance.random() < 0.5, chance.random(), struck[role] + 1
            if bucket and role == "bucket":
                with bucket.failing(chance.choice(BUCKET_FAULTS)):
                    time.sleep(share * MAX_OUTAGE_SECONDS)
            else:
                cluster.kill(role) if kills else cluster.pause(role, share * MAX_PAUSE_SECONDS)
        stop.set()
        client.join()
        api = cluster.processes["api"]

        def is_over() -> bool:
            time.sleep(1)
            for job in api.http.get("/v1/jobs", params={"status": "failed"}).json().get("jobs", []):
                if job["error"]["retryable"] and api.http.post(f"/v1/jobs/{job['id']}/retry").is_success:
                    retried.append(job["error"]["type"])
            active = (api.http.get("/v1/jobs", params={"status": each}).json().get("jobs") for each in ACTIVE)
            return set(accepted) <= told and not any(active) and not any(api.data.glob("attempts/*"))

        with suppress(AssertionError):
            eventually(is_over, 600)
        jobs = [api.job(job_id) for job_id in accepted]
        outcomes = Counter((job.get("error") or {}).get("type") or job["status"] for job in jobs)
        good = sum(api.report(job_id).json().get("shots") == right for job_id in accepted)
    print(f"{blows} blows: {dict(struck)}")
    print(f"{len(accepted)} jobs accepted: {dict(outcomes)}; failed and retried first: {dict(Counter(retried))}")
    print(f"{good} have the right report; {len(told & set(accepted))} were told by webhook")
    return good == len(accepted) and set(accepted) <= told


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", choices=["sqlite", "postgresql"])
    parser.add_argument("--storage", choices=["bucket", "folder"], default="bucket")
    parser.add_argument("--blows", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as cleanup:
        server = cleanup.enter_context(postgres_if(chosen.database))
        relay = None
        if chosen.storage == "bucket":
            (folder := Path(scratch, "s3")).mkdir()
            cleanup.callback((s3 := S3Server(folder)).stop)
            relay = Relay(s3.port)
            os.environ.update(aws_environment(f"http://127.0.0.1:{relay.port}"))
        sys.exit(not run(Path(scratch), server, relay, chosen.blows, chosen.seed))
