"""Benchmark videos, made once from one film of at least five minutes."""

from pathlib import Path

import av
from measuring import ffmpeg

NOISE = "noise=alls=6:allf=t"
H264 = ["-c:v", "libx264", "-preset", "veryfast", "-pix_fmt", "yuv420p", "-c:a", "aac"]
# Two thirds of a second out of every four, which makes a cut of most joins.
SNIPPETS = "'lt(mod(t,4),0.66)'"
RECIPES = {
    "1080p": ["-ss", 100, "-t", 180, "-vf", f"scale=1920:1080,{NOISE}", "-b:v", "5M", *H264],
    "360p": ["-vf", "scale=-2:360", *H264],
    "trailer": [
        *("-vf", f"select={SNIPPETS},setpts=N/FRAME_RATE/TB,scale=1920:1080,{NOISE}", "-t", 60),
        *("-af", f"aselect={SNIPPETS},asetpts=N/SR/TB", "-b:v", "5M", *H264),
    ],
    "4k": [
        *("-ss", 170, "-t", 15, "-vf", f"scale=3840:2160,{NOISE}", "-pix_fmt", "yuv420p10le", "-b:v", "20M"),
        *("-c:v", "libx265", "-preset", "ultrafast", "-x265-params", "log-level=error", "-c:a", "aac"),
    ],
    "3s": ["-ss", 176, "-t", 3, "-vf", "scale=-2:360", *H264],
}
LOOPS = {"10min": 600, "2h": 7200}


def make(name: str, film: Path) -> Path:
    folder = Path("build", "bench", film.stem)
    folder.mkdir(parents=True, exist_ok=True)
    path, draft = folder / f"{name}.mp4", folder / "draft.mp4"
    if path.exists():
        return path
    with av.open(str(film)) as container:
        if name == "360p" and container.streams.video[0].height == 360:
            return film
    if name in LOOPS:
        ffmpeg("-stream_loop", -1, "-i", make("360p", film), "-t", LOOPS[name], "-c", "copy", draft)
    else:
        ffmpeg("-i", film, *RECIPES[name], draft)
    return draft.rename(path)
