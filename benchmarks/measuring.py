"""Wall time, CPU time and peak memory of a whole process."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass

FRACAS = [sys.executable, "-m", "fracas"]


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    megabytes: float


def cost_of(command: list, **environment: str) -> Cost:
    started = time.perf_counter()
    process = subprocess.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=os.environ | environment
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"Failed: {' '.join(map(str, command))}")
    peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, peak)


def ffmpeg(*arguments: object) -> None:
    subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, arguments)], check=True)
