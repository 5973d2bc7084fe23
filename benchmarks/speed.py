"""Fracas against PySceneDetect, which only finds cuts, and against decoding alone. Run it on a quiet machine."""

import argparse
import time
from pathlib import Path
from statistics import median

from inputs import make
from measuring import FRACAS, cost_of

from fracas.analysis.analyzer import Analyzer
from fracas.model.folder import load_model
from fracas.settings import Settings
from fracas.signals.encoder.towers import picture_tower, reference_picture

CASES = {
    "1080p": ["default", "mm2013", "mediaeval2014"],
    "360p": ["default"],
    "trailer": ["default"],
    "4k": ["default"],
    "3s": ["default"],
}


def look_milliseconds() -> float:
    merges = load_model("default", Settings()).recipe.signals.embedding.merged_tokens
    tower, picture, started = picture_tower(Settings()), reference_picture(), time.process_time()
    for _ in range(40):
        tower.embed_picture(picture, merges)
    return 1000 * (time.process_time() - started) / 40


def compare(name: str, video: Path, models: list[str], scenedetect: str, repeats: int) -> None:
    commands = {
        "scenedetect": [scenedetect, "-q", "-i", video, "detect-adaptive"],
        "ffmpeg": ["ffmpeg", "-i", video, "-f", "null", "-"],
    } | {model: [*FRACAS, "scan", video, "--model", model, "--format", "json"] for model in models}
    # In turn, so that a slow spell of the machine falls on all alike.
    rounds = [{tool: cost_of(command) for tool, command in commands.items()} for _ in range(repeats)]

    print(f"\n{name}\n{'':14} wall s   CPU s  peak MB  wall/scenedetect  CPU/scenedetect  wall/ffmpeg  CPU/ffmpeg")
    for tool in commands:
        wall, cpu, peak = (
            median(getattr(each[tool], part) for each in rounds) for part in ("wall", "cpu", "megabytes")
        )
        ratios = [
            median(getattr(each[tool], part) / getattr(each[reference], part) for each in rounds)
            for reference in ("scenedetect", "ffmpeg")
            for part in ("wall", "cpu")
        ]
        print(f"{tool:14} {wall:6.2f} {cpu:7.2f} {peak:8.0f}" + "".join(f"{ratio:15.2f}" for ratio in ratios))
    for model in models:
        measured = Analyzer(load_model(model, Settings()), Settings()).measure(video)
        print(f"{model} stages:", ", ".join(f"{stage} {time:.2f} s" for stage, time in measured.stage_seconds.items()))
        if looks := measured.series.get("embedding"):
            windows = len(measured.timeline.stretches)
            print(f"{len(looks.rows)} looks at {windows} windows, {look_milliseconds():.0f} ms each", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("film", type=Path)
    parser.add_argument("--scenedetect", default="scenedetect")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--models", nargs="+", help="in place of each case's own")
    arguments = parser.parse_args()
    videos = {name: make(name, arguments.film) for name in arguments.only}
    for name, video in videos.items():
        compare(name, video, arguments.models or CASES[name], arguments.scenedetect, arguments.repeats)
