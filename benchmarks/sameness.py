"""Whether verdicts carry over to copies of a clip, and stop at edits of it: the table in docs/titles.md."""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

from measuring import ffmpeg
from robustness import CHANGES, picture, traits

from fracas.settings import Settings
from fracas.signals.base import Series
from fracas.signals.likeness import Likeness, differences
from fracas.signals.measuring import measure
from fracas.timeline.spans import Span, subtract
from fracas.training.labels import read_label_sets

SECONDS = 15
AT = 5
COPIES = {
    "240p at 150 kb/s": ["-vf", "scale=-2:240", "-c:v", "libx264", "-preset", "veryfast", "-b:v", "150k"],
    "MPEG-2, 576p at 25 fps": ["-vf", "scale=720:576,fps=25", "-c:v", "mpeg2video", "-q:v", "6"],
} | {name: CHANGES[name] for name in ("60 fps", "letterboxed", "PQ")}


def covered(seconds: float, size: str) -> tuple[list[str], Span]:
    """By the clip itself, upside down and from later on."""
    other = f"trim=start={AT},setpts=PTS-STARTPTS,vflip,scale={size}"
    when = f"enable='gte(t,{AT})*lt(t,{AT + seconds})'"
    return picture(f"split[a][b];[b]{other}[b];[a][b]overlay=(W-w)/2:(H-h)/2:{when}"), Span(AT, AT + seconds)


EDITS = {
    "1 s replaced": covered(1, "iw:ih"),
    "0.2 s replaced": covered(0.2, "iw:ih"),
    "a fifth of the width and height replaced for 1 s": covered(1, "iw/5:ih/5"),
}


def likenesses(clips: list[Path], scratch: Path) -> Iterator[dict[str, Series]]:
    def likeness(path: Path) -> Series:
        return measure(path, [Likeness()], Settings()).series[Likeness.name]

    for clip in clips:
        ffmpeg("-i", clip, "-t", SECONDS, "-an", *picture("scale=-2:360"), opening := scratch / "opening.mkv")
        tracks = {"": likeness(opening)}
        for name, options in (COPIES | {name: options for name, (options, _) in EDITS.items()}).items():
            ffmpeg("-i", opening, *(each.format(**traits(opening)) for each in options), copy := scratch / "copy.mkv")
            tracks[name] = likeness(copy)
        yield tracks


def print_table(clips: list[dict[str, Series]]) -> None:
    print(f"| Of {len(clips)} clips | Right |\n|---|---|")
    for name in COPIES:
        print(f"| {name}: the same throughout | {sum(not differences(each[''], each[name]) for each in clips)} |")
    for name, (_, span) in EDITS.items():
        found = sum(not list(subtract([span], differences(each[""], each[name]))) for each in clips)
        print(f"| {name}: different throughout the edit | {found} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path, help="film.csv")
    parser.add_argument("--first", type=int, default=2, help="the first clip to take")
    parser.add_argument("--every", type=int, default=3, help="take every so many clips")
    arguments = parser.parse_args()
    (labels,) = read_label_sets([arguments.labels], Settings())
    chosen = sorted({label.path for label in labels.rows if label.extent.end >= SECONDS})
    with tempfile.TemporaryDirectory() as folder:
        print_table(list(likenesses(chosen[arguments.first :: arguments.every], Path(folder))))
