"""How long calls take while the bucket or the database hangs.

It uses the tests' helpers: PYTHONPATH=tests python benchmarks/hangs.py
"""

import os
import signal
import sqlite3
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import httpx

import media
from buckets import S3Server, aws_environment
from postgres import Postgres
from relays import HANG, Relay
from servers import Process

CROWD = 45  # more than the API has threads
WAVES, WAVE_SECONDS = 4, 3


def measure(what: str, server: Process, video: Path, job: dict) -> None:
    title, content = f"/v1/titles/{job['title_id']}", video.read_bytes()
    calls = {"thumbnail": [f"GET /v1/jobs/{job['id']}/thumbnail"] * CROWD, "sign-off": [f"PUT {title}/review"] * 5}
    calls |= {"upload": ["POST /v1/jobs"], "title": [f"GET {title}"], "readyz": ["GET /readyz"]}
    calls |= {"metrics": ["GET /metrics"], "healthz": ["GET /healthz"]}
    statuses, longest = defaultdict(set), defaultdict(float)

    def send(name: str, call: str) -> None:
        started = time.monotonic()
        statuses[name].add(http.request(*call.split(), content=content if name == "upload" else None).status_code)
        longest[name] = max(longest[name], time.monotonic() - started)

    http = httpx.Client(base_url=server.url, timeout=60, limits=httpx.Limits(), trust_env=False)
    with http, ThreadPoolExecutor(500) as pool:
        sent = []
        for _ in range(WAVES):
            sent += [pool.submit(send, name, call) for name, each in calls.items() for call in each]
            time.sleep(WAVE_SECONDS)
        for each in sent:
            each.result()
    print(what, *(f"  {name}: {sorted(statuses[name])} within {longest[name]:.1f} s" for name in calls), sep="\n")


with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
    folder = Path(scratch)
    clip = media.write(folder / "clip.mp4", media.take(1, 2))
    stack.callback((s3 := S3Server(folder)).stop)
    stack.callback((postgres := Postgres()).remove)
    bucket, database = Relay(s3.port), Relay(postgres.port)
    os.environ.update(aws_environment(f"http://127.0.0.1:{bucket.port}"))
    url = postgres.url.replace(str(postgres.port), str(database.port))
    shared = Process(folder, database_url=url, storage_url="s3://films/hangs")
    alone = Process(folder, data_dir=folder / "alone")
    stack.callback(lambda: [each.stop(signal.SIGKILL) for each in (shared, alone)])
    for name, relay in (("The bucket hangs", bucket), ("PostgreSQL hangs", database)):
        time.sleep(2)
        done = shared.ended(shared.submit(clip))
        with relay.failing(HANG):
            measure(name, shared, clip, done)
    done = alone.ended(alone.submit(clip))
    with closing(sqlite3.connect(folder / "alone/fracas.sqlite", timeout=30)) as connection:
        connection.execute("BEGIN EXCLUSIVE")
        measure("Another program locks SQLite", alone, clip, done)
