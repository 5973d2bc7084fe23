"""Wall time, CPU time and peak memory of a whole process."""

import resource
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


def cost_of(command: list) -> Cost:
    """Run through this small script, since a child starts out with its parent's peak memory."""
    result = subprocess.run([sys.executable, __file__, *map(str, command)], stdout=subprocess.PIPE, check=True)
    return Cost(*map(float, result.stdout.split()))


def ffmpeg(*arguments: object) -> None:
    subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, arguments)], check=True)


if __name__ == "__main__":
    started = time.perf_counter()
    subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6)
