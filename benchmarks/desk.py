"""What previews add to a job, and how quickly the page opens a 2-hour title and answers a key.

It uses the tests' helpers: PYTHONPATH=tests python benchmarks/desk.py FILM...
"""

import argparse
import random
import statistics
import tempfile
import time
import uuid
from datetime import datetime
from pathlib import Path

from browsers import browser_page
from fracas.jobs.catching_up import open_store
from fracas.jobs.job import NewJob
from fracas.jobs.result import Result
from fracas.settings import Settings
from fracas.timeline.spans import Span, subtract
from reports import report_of
from servers import Process

SHOTS, SECONDS = 3000, 7200
OPENED = """async () => {
    while (!document.getElementById("skipped")?.textContent) await new Promise(requestAnimationFrame);
    return performance.now();
}"""
PRESS = """async key => {
    const started = performance.now();
    dispatchEvent(new KeyboardEvent("keydown", {key, code: "Key" + key.toUpperCase()}));
    await new Promise(painted => requestAnimationFrame(() => setTimeout(painted)));
    return performance.now() - started;
}"""


def time_job(film: Path, folder: Path, previews: str) -> tuple[float, Process, str]:
    server = Process(
        folder, model="default", threads="", previews=previews, media_roots=film.parent, worker_timeout_seconds=30
    )
    job_id = server.http.post("/v1/jobs", json={"path": str(film)}).json()["id"]
    while not (job := server.job(job_id))["finished_at"]:
        time.sleep(1)
    started, finished = (datetime.fromisoformat(job[name]) for name in ("started_at", "finished_at"))
    return (finished - started).total_seconds(), server, job_id


def print_cost(film: Path, folder: Path) -> None:
    without, server, _ = time_job(film, folder, "none")
    server.stop()
    seconds, server, job_id = time_job(film, folder, "clips")
    report, index = server.report(job_id, min_level="low").json(), server.http.get(f"/v1/jobs/{job_id}/previews").json()
    server.stop()
    scenes, clips = (
        [Span(each["start"], each["end"]) for each in spans] for spans in (report["scenes"], index["clips"])
    )
    flagged, unshown = (sum(span.seconds for span in spans) for spans in (scenes, subtract(scenes, clips)))
    size = (server.data / "previews" / f"{job_id}.zip").stat().st_size / 1e6 * 3600 / report["video"]["duration"]
    print(f"{film.name}: {without:.1f} s without, {seconds:.1f} s with ({seconds / without - 1:+.0%}); {size:.0f} MB/h")
    print(f"  clips show {flagged - unshown:.0f} of {flagged:.0f} flagged seconds")


def print_page_times(folder: Path) -> None:
    chance = random.Random(0)
    report = report_of([(SECONDS / SHOTS, chance.random() if chance.random() < 0.3 else 0.1) for _ in range(SHOTS)])
    new = NewJob(uuid.uuid4().hex, "Film.mkv", "made-up", "0", "upload", "")
    title_id = open_store(Settings(data_dir=folder / "data")).create(new, Result(report=report)).title_id
    server, openings = Process(folder), []
    with browser_page() as page:
        for _ in range(5):
            page.goto("about:blank")
            page.goto(f"{server.url}/#/titles/{title_id}")
            openings.append(page.evaluate(OPENED))
        keys = [page.wait_for_timeout(100) or page.evaluate(PRESS, key) for key in "jvjh" * 25]
        print(f"{page.locator('#scenes li').count()} scenes. Opening, ms:", *(f"{each:.0f}" for each in openings))
    print(f"A key, ms: median {statistics.median(keys):.0f}, slowest {max(keys):.0f}")
    server.stop()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("films", type=Path, nargs="*")
    with tempfile.TemporaryDirectory() as scratch:
        for each in parser.parse_args().films:
            print_cost(each.resolve(), Path(scratch))
        print_page_times(Path(scratch))
