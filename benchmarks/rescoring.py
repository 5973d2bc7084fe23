"""The size of stored measurements, and the time to score a 2-hour film from them."""

import argparse
import tempfile
import time
from pathlib import Path

from measuring import ffmpeg

from fracas.analysis.analyzer import Analyzer
from fracas.analysis.scoring import score
from fracas.model.folder import load_model
from fracas.settings import Settings
from fracas.signals.measurements import load_measurements, save_measurements

SECONDS = 2 * 3600


def main(film: Path, name: str, folder: Path) -> None:
    ffmpeg("-stream_loop", -1, "-i", film, "-t", SECONDS, "-c", "copy", long := folder / "long.mkv")
    model = load_model(name, Settings())
    measured = Analyzer(model, Settings()).measure(long)
    save_measurements(measured, stored := folder / "measurements.zip")
    started = time.perf_counter()
    report = score(load_measurements(stored), model)
    seconds, hours = time.perf_counter() - started, report.video.duration / 3600
    print(f"{hours:.2f} hours, {len(report.windows)} windows: {stored.stat().st_size / 1e6 / hours:.1f} MB an hour")
    print(f"Read and scored in {seconds:.2f} s; the same report as at first: {report == score(measured, model)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("film", type=Path, help="it is looped to two hours")
    parser.add_argument("--model", default="default")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(arguments.film, arguments.model, Path(scratch))
