"""Times pages of titles and verdicts on a catalogue of made-up reports, with many reviewers at once.

It uses the tests' helpers: PYTHONPATH=tests python benchmarks/catalogue.py sqlite
"""

import argparse
import random
import tempfile
import time
import uuid
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import httpx
import numpy as np

from fracas.analysis.report import Report
from fracas.jobs.catching_up import open_store
from fracas.jobs.job import NewJob
from fracas.jobs.result import Result
from fracas.settings import Settings
from postgres import postgres_if
from reports import report_of
from servers import SECRET, Process, mock_server

FILM_SECONDS, FILMS_PER_REVIEWER = 7200, 3
PAGES = [
    {},
    {"q": "TITLE-1234"},
    {"q": "nothing like it"},
    {"policy": "under-7", "decision": "review"},
    {"policy": "12-15", "decision": "block", "q": "7", "sort": "name"},
    {"status": "failed"},
    {"reviewed": "false", "sort": "attention"},
    {"model_version": "0", "sort": "flagged"},
    {"reference": "title-77"},
]


def made_up(seconds: int, chance: random.Random) -> Report:
    flagged = chance.choice([0, 0.02, 0.1, 0.3])
    return report_of([(2, chance.random() if chance.random() < flagged else 0.1) for _ in range(seconds // 2)])


def fill(settings: Settings, count: int, films: int, callback: str) -> list[str]:
    """Returns the films' title ids. The other titles are short, since a page reads no report."""
    jobs, chance = open_store(settings), random.Random(0)
    shorts, film_ids = [made_up(60, chance) for _ in range(100)], []
    for number in range(count):
        is_film = number >= count - films
        names = {"name": f"Film {chance.random()}.mkv", "reference": f"title-{number}", "model_name": "made-up"}
        source = {"source_kind": "upload", "source": "", "callback_url": callback if is_film else None}
        new = NewJob(id=uuid.uuid4().hex, model_version="0", **names, **source)
        job = jobs.create(new, Result(report=made_up(FILM_SECONDS, chance) if is_film else chance.choice(shorts)))
        if is_film:
            film_ids.append(job.title_id)
    return film_ids


def review(url: str, titles: list[str], pause: float, seconds: float) -> list[tuple[str, float, int]]:
    """One reviewer: a page of the queue after every four verdicts."""
    chance, calls = random.Random(titles[0]), []

    def call(kind: str, method: str, path: str, **request: object) -> None:
        time.sleep(chance.uniform(0, 2 * pause))
        started = time.perf_counter()
        status = http.request(method, path, **request).status_code
        calls.append((kind, time.perf_counter() - started, status))

    with httpx.Client(base_url=url, trust_env=False, timeout=60, verify=False) as http:
        for title in titles:
            deadline = time.monotonic() + seconds / len(titles)
            while time.monotonic() < deadline:
                for _ in range(4):
                    start, verdict = chance.uniform(0, FILM_SECONDS - 20), chance.choice(["violent", "nonviolent"])
                    body = {"start": start, "end": start + chance.uniform(1, 20), "verdict": verdict}
                    call("verdict", "POST", f"/v1/titles/{title}/verdicts", json=body)
                call("page", "GET", "/v1/titles", params=chance.choice(PAGES))
    return calls


def main(folder: Path, database_url: str, receiver: str, chosen: argparse.Namespace) -> None:
    settings, films = (
        Settings(data_dir=folder / "data", database_url=database_url),
        FILMS_PER_REVIEWER * chosen.reviewers,
    )
    film_ids = fill(settings, chosen.titles, films, f"http://{receiver}/")
    server = Process(folder, database_url=database_url, allowed_hosts=receiver, webhook_secret=SECRET)
    shares = [film_ids[number :: chosen.reviewers] for number in range(chosen.reviewers)]
    try:
        print("| Mean pause, s | Call | Calls | Median ms | 99th percentile | Slowest | Statuses |")
        for pause in chosen.pauses:
            by_kind = defaultdict(list)
            with ThreadPoolExecutor(chosen.reviewers) as pool:
                for calls in pool.map(lambda own, p=pause: review(server.url, own, p, chosen.seconds), shares):
                    for kind, seconds, status in calls:
                        by_kind[kind].append((seconds, status))
            for kind, calls in by_kind.items():
                seconds, statuses = zip(*calls, strict=True)
                times = " | ".join(f"{1000 * each:.0f}" for each in np.percentile(seconds, [50, 99, 100]))
                print(f"| {pause:g} | {kind} | {len(calls)} | {times} | {dict(Counter(statuses))} |", flush=True)
    finally:
        server.stop()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", choices=["sqlite", "postgresql"])
    parser.add_argument("--titles", type=int, default=20_000)
    parser.add_argument("--reviewers", type=int, default=20)
    parser.add_argument("--pauses", type=float, nargs="+", default=[1, 0], help="seconds between a reviewer's calls")
    parser.add_argument("--seconds", type=float, default=30)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as cleanup:
        postgres = cleanup.enter_context(postgres_if(arguments.database))
        address = cleanup.enter_context(mock_server(lambda request: request.reply(204)))
        main(Path(scratch), postgres.url if postgres else "", address, arguments)
