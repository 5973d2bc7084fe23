"""A film as HLS, DASH and an S3 object, against the local file, with a delay on every request.

It uses the tests' helpers: PYTHONPATH=tests python benchmarks/streaming.py FILM
"""

import argparse
import os
import statistics
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import httpx
import psutil
from measuring import FRACAS
from robustness import moves

from buckets import S3Server, aws_environment
from fracas.analysis.report import Report
from ladders import package, serving
from servers import mock_server

DELAY_SECONDS = 0.05
FORMS = ("TS", "fMP4", "DASH timeline")


def delaying(url: str):
    """A proxy for the S3 server."""
    http = httpx.Client(base_url=url, trust_env=False)

    def handle(request) -> None:
        time.sleep(DELAY_SECONDS)
        answer = http.get(request.path, headers=dict(request.headers))
        request.reply(
            answer.status_code, answer.content, {k: v for k, v in answer.headers.items() if k != "content-length"}
        )

    return mock_server(handle)


def scan(address: str, scratch: Path) -> tuple[Report, float, list[float], float]:
    """With its seconds, its megabytes of memory over time, and the most that it had on disk."""
    memory, disk, started = [], 0, time.perf_counter()
    with tempfile.TemporaryFile() as output:
        command = [*FRACAS, "scan", address, "--format", "json"]
        process = psutil.Popen(command, stdout=output, env=os.environ | {"TMPDIR": str(scratch)})
        while process.poll() is None:
            memory.append(process.memory_info().rss / 1e6)
            disk = max(disk, sum(each.stat().st_size for each in scratch.rglob("*") if each.is_file()) / 1e6)
            time.sleep(0.1)
        seconds = time.perf_counter() - started
        output.seek(0)
        return Report.model_validate_json(output.read()), seconds, memory, disk


def main(film: Path, folder: Path, rounds: int, stack: ExitStack) -> None:
    for name in ("s3", "web", "scratch"):
        (folder / name).mkdir()
    s3 = S3Server(folder / "s3")
    stack.callback(s3.stop)
    os.environ.update(aws_environment(f"http://{stack.enter_context(delaying(s3.url))}"))
    web = stack.enter_context(serving(folder / "web", before=lambda _: time.sleep(DELAY_SECONDS)))
    addresses = {"the file": str(film), "the file, from S3": f"{s3.put(film)}/{film.name}"}
    for number, form in enumerate(FORMS):
        manifest = package(film.resolve(), folder / "web" / str(number), form)
        name = "DASH" if "DASH" in form else f"HLS, {form}"
        addresses[f"{name}, from HTTP"] = f"http://{web}/{number}/{manifest.name}"
        addresses[f"{name}, from S3"] = f"{s3.put(manifest.parent)}/{manifest.name}"
    runs = [{name: scan(address, folder / "scratch") for name, address in addresses.items()} for _ in range(rounds)]
    right = runs[0]["the file"][0]
    print("| Source | Wall, against the file | Furthest cut, s | Mean move | Gaps | Peak MB by half | Disk MB |")
    print("|---" * 7 + "|")
    for name, (report, _, memory, disk) in runs[0].items():
        ratio = statistics.median(run[name][1] / run["the file"][1] for run in runs)
        pairs = ((right, report), (report, right))
        cut = max(min(abs(a.start - b.start) for b in other.shots) for one, other in pairs for a in one.shots)
        halves = f"{max(memory[: len(memory) // 2]):.0f}, {max(memory[len(memory) // 2 :]):.0f}"
        move = statistics.mean(moves(right, report))
        print(f"| {name} | {ratio:.2f} | {cut:.3f} | {move:.3f} | {len(report.gaps)} | {halves} | {disk:.0f} |")
    print("The file took", *(f"{run['the file'][1]:.1f}" for run in runs), "s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("film", type=Path)
    parser.add_argument("--rounds", type=int, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as cleanup:
        main(arguments.film, Path(scratch), arguments.rounds, cleanup)
