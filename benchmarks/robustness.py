"""Prints how far each kind of copy moves the scores: the robustness table of docs/accuracy.md."""

import argparse
import tempfile
from pathlib import Path

import av
import numpy as np
from measuring import ffmpeg

import fracas
from fracas.analysis.report import Report
from fracas.settings import Settings
from fracas.training.labels import read_label_sets

SECONDS = 30
MAX_FILM_RATE = 25
SAME_CUT_SECONDS = 0.1
FROM_SDR = "zscale=min={matrix}:tin=709:pin=709:rin=tv"
TO_BT2020 = f"{FROM_SDR}:m=2020_ncl:p=2020:npl=203"
EYES = "split[l][r];[r]crop=iw-4:ih:4:0,pad=iw+4:ih[r];[l][r]{}stack"
UPMIX = "aformat=channel_layouts=stereo,pan=5.1|FL=.65*FL-.35*FR|FR=.65*FR-.35*FL|FC=.5*FL+.5*FR|BL=.1*FL|BR=.1*FR"


def picture(filters: str, *options: str) -> list[str]:
    return ["-vf", filters, "-c:v", "libx264", "-preset", "veryfast", "-crf", "14", *options, "-c:a", "copy"]


def sound(filters: str) -> list[str]:
    return ["-c:v", "copy", "-af", filters, "-c:a", "flac"]


CHANGES = {
    "re-encoded, nothing else": picture("null"),
    "50 fps": picture("fps=50"),
    "60 fps": picture("fps=60"),
    "120 fps": picture("fps=120"),
    "frames blended to another rate": picture("framerate=fps={other_rate}:scene=100"),
    "telecine": picture("fps={rate},telecine"),
    "interlaced": picture("crop=iw:trunc(ih/4)*4,fps=60,interlace=lowpass=off", "-flags", "+ildct+ilme"),
    "3D, side by side": picture(EYES.format("h"), "-metadata:s:v", "stereo_mode=left_right"),
    "3D, top and bottom": picture(EYES.format("v"), "-x264-params", "frame-packing=4"),
    "PQ": picture(f"{TO_BT2020}:t=smpte2084,format=yuv420p10le"),
    "HLG": picture(f"{TO_BT2020}:t=arib-std-b67,format=yuv420p10le"),
    "YCgCo": picture(f"{FROM_SDR}:m=ycgco:t=709:p=709"),
    "untagged HD": picture(f"{FROM_SDR}:m=709:t=709:p=709:w=1280:h=720,setparams=colorspace=unknown"),
    "out-of-phase stereo": sound("aformat=channel_layouts=stereo,pan=stereo|c0=c0|c1=-1*c1"),
    "5.1": sound(UPMIX),
    "20 dB quieter": sound("volume=-20dB"),
    "letterboxed": picture("pad=ceil(iw/2)*2:ceil(ih*2/3)*2:0:(oh-ih)/2"),
    "half the size": picture("scale=trunc(iw/4)*2:-2"),
}


def traits(path: Path) -> dict[str, object]:
    """What the filters need to know of a clip."""
    with av.open(str(path)) as container:
        stream = container.streams.video[0]
        bt709 = stream.colorspace == 1 or (stream.colorspace == 2 and (stream.width >= 1280 or stream.height > 576))
        rate = stream.guessed_rate
    return {"rate": rate, "other_rate": 25 if rate > MAX_FILM_RATE else 30, "matrix": "709" if bt709 else "170m"}


def moves(before: Report, after: Report) -> list[float]:
    """Each shot against the shot at its middle after the change."""
    pairs = ((a, b) for a in before.shots for b in after.shots if b.start <= (a.start + a.end) / 2 < b.end)
    return [abs(a.score - b.score) for a, b in pairs]


def unmatched_cuts(report: Report, other: Report) -> int:
    return sum(all(abs(a.start - b.start) > SAME_CUT_SECONDS for b in other.shots) for a in report.shots)


def main(clips: list[Path], changes: list[str], model: str, scratch: Path) -> None:
    originals = {}
    for number, clip in enumerate(clips):
        ffmpeg("-i", clip, "-t", SECONDS, "-c", "copy", opening := scratch / f"{number}.mkv")
        originals[opening] = fracas.analyze(opening, model)
    print(f"{len(clips)} clips, {sum(len(report.shots) for report in originals.values())} shots\n")
    print("| Copy | Mean move of a shot's score | In the clip that moved most | Cuts lost | Cuts added |")
    print("|---|---|---|---|---|")
    for name in changes:
        moved, lost, added = [], 0, 0
        for opening, before in originals.items():
            clip = traits(opening)
            if name == "telecine" and clip["rate"] > MAX_FILM_RATE:
                continue
            options = [option.format(**clip) for option in CHANGES[name]]
            ffmpeg("-i", opening, *options, copy := scratch / "copy.mkv")
            after = fracas.analyze(copy, model)
            moved.append(moves(before, after))
            lost, added = lost + unmatched_cuts(before, after), added + unmatched_cuts(after, before)
        mean, worst = np.concatenate(moved).mean(), max(map(np.mean, moved))
        print(f"| {name} | {mean:.3f} | {worst:.3f} | {lost} | {added} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path, help="film.csv")
    parser.add_argument("--first", type=int, default=0, help="the first clip to take")
    parser.add_argument("--every", type=int, default=6, help="take every so many clips")
    parser.add_argument("--only", nargs="+", choices=CHANGES, default=list(CHANGES))
    parser.add_argument("--model", default="default")
    arguments = parser.parse_args()
    (labels,) = read_label_sets([arguments.labels], Settings())
    chosen = sorted({label.path for label in labels.rows})[arguments.first :: arguments.every]
    with tempfile.TemporaryDirectory() as folder:
        main(chosen, arguments.only, arguments.model, Path(folder))
