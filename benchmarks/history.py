"""How long a verdict takes on a 2-hour title with a long history.

It uses the tests' helpers: PYTHONPATH=tests python benchmarks/history.py sqlite
"""

import argparse
import random
import tempfile
import time
import uuid
from pathlib import Path

import numpy as np

from fracas.analysis.ruling import Ruling
from fracas.jobs.catching_up import open_store
from fracas.jobs.job import NewJob
from fracas.jobs.result import Result
from fracas.settings import Settings
from fracas.titles.history import SignOff
from fracas.titles.policies import load_policies, strictness_of
from fracas.titles.store import locked_title
from postgres import postgres_if
from reports import report_of
from servers import Process

SECONDS, TIMED = 7200, 100
SIGN_OFF_SHARE = 0.02


def main(folder: Path, database_url: str, acts: int) -> None:
    settings, chance = Settings(data_dir=folder / "data", database_url=database_url), random.Random(0)
    report = report_of([(2, chance.random() if chance.random() < 0.3 else 0.1) for _ in range(SECONDS // 2)])
    jobs, policies = open_store(settings), strictness_of(load_policies(settings))
    job = jobs.create(NewJob(uuid.uuid4().hex, "Film.mkv", "made-up", "0", "upload", ""), Result(report=report))

    def verdict() -> dict:
        start, word = round(chance.uniform(0, SECONDS - 5), 3), chance.choice(["violent", "nonviolent"])
        return {
            "start": start,
            "end": round(start + chance.uniform(0.5, 3), 3),
            "verdict": word,
            "id": uuid.uuid4().hex,
        }

    common = {"by": "local", "job_id": job.id, "video_id": job.id}
    signed = SignOff(decisions={"under-7": "block"}, analysed=True, policies=policies, **common)
    events = [signed if chance.random() < SIGN_OFF_SHARE else Ruling(**verdict(), **common) for _ in range(acts)]
    jobs.storage.database.write(
        lambda session: jobs.titles.record(session, locked_title(session, job.title_id), *events)
    )
    server, times, revision = Process(folder, database_url=database_url, policies=""), [], 10**6
    for _ in range(TIMED):
        started = time.perf_counter()
        revision = server.judge(job.title_id, **verdict(), revision=revision)["revision"]
        times.append(1000 * (time.perf_counter() - started))
    print(
        f"{acts} acts, {len(server.verdicts(job.title_id))} standing pieces. A verdict, ms: first {times[0]:.0f};",
        end=" ",
    )
    print("then median {:.0f}, 95th percentile {:.0f}, slowest {:.0f}".format(*np.percentile(times[1:], [50, 95, 100])))
    server.stop()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", choices=["sqlite", "postgresql"])
    parser.add_argument("--acts", type=int, default=5000)
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, postgres_if(chosen.database) as postgres:
        main(Path(scratch), postgres.url if postgres else "", chosen.acts)
