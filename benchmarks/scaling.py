"""How cost grows with a film's length, an upload's size and the number of workers."""

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import psutil
from inputs import LOOPS, make
from measuring import FRACAS, cost_of

PORT = 8741
HTTP = httpx.Client(base_url=f"http://127.0.0.1:{PORT}", timeout=600, trust_env=False)


@contextmanager
def service(workers: int) -> Iterator[psutil.Process]:
    """An API process and single-threaded workers."""
    with tempfile.TemporaryDirectory() as data, ExitStack() as stack:
        environment = os.environ | {"FRACAS_DATA_DIR": data, "FRACAS_THREADS": "1", "FRACAS_LOG_LEVEL": "ERROR"}
        processes = []
        for port, command in enumerate([["serve", "--no-worker"]] + [["worker"]] * workers, PORT):
            processes.append(
                stack.enter_context(subprocess.Popen([*FRACAS, *command, f"--port={port}"], env=environment))
            )
            stack.callback(processes[-1].terminate)
            while processes[-1].poll() is None:
                with suppress(httpx.TransportError):
                    HTTP.get(f"http://127.0.0.1:{port}/readyz")
                    break
                time.sleep(0.2)
        yield psutil.Process(processes[0].pid)


def length(film: Path) -> None:
    for name, seconds in LOOPS.items():
        cost = cost_of([*FRACAS, "scan", make(name, film), "--format", "json"])
        print(f"{name}: {60 * cost.wall / seconds:.2f} s per minute of film, peak {cost.megabytes:.0f} MB")


def workers(film: Path) -> None:
    video, jobs = make("trailer", film).read_bytes(), 6
    for count in (1, 2):
        with service(count):
            started = time.perf_counter()
            for _ in range(jobs):
                HTTP.post("/v1/jobs", content=video).raise_for_status()
            while not all(job["finished_at"] for job in HTTP.get("/v1/jobs").json()["jobs"]):
                time.sleep(0.5)
            done = len(HTTP.get("/v1/jobs?status=succeeded").json()["jobs"])
            print(f"{count} workers: {60 * done / (time.perf_counter() - started):.2f} jobs a minute")


def upload(_: Path) -> None:
    with service(0) as api:
        memory = [api.memory_info().rss]

        def five_gigabytes() -> Iterator[bytes]:
            yield b'--edge\r\nContent-Disposition: form-data; name="file"; filename="big.mp4"\r\n\r\n'
            block = os.urandom(10**7)
            for _ in range(500):
                memory.append(api.memory_info().rss)
                yield block
            yield b"\r\n--edge--\r\n"

        started, headers = time.perf_counter(), {"Content-Type": "multipart/form-data; boundary=edge"}
        HTTP.post("/v1/jobs", content=five_gigabytes(), headers=headers).raise_for_status()
        print(
            f"5 GB in {time.perf_counter() - started:.0f} s; "
            f"API memory {memory[0] / 1e6:.0f} MB before, {max(memory) / 1e6:.0f} MB at most"
        )


if __name__ == "__main__":
    measures = {measure.__name__: measure for measure in (length, workers, upload)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("film", type=Path)
    parser.add_argument("--only", nargs="+", choices=measures, default=list(measures))
    arguments = parser.parse_args()
    for name in arguments.only:
        measures[name](arguments.film)
