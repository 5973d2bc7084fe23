"""Skip ranges in the formats that players and MediaEval's tools read."""

import json
import re

from fracas.analysis.report import Report
from fracas.exports.skips import Skip, kept_ranges


def clock(seconds: float) -> str:
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}.{milliseconds:03}"


def edl(report: Report, skips: list[Skip]) -> str:
    return "".join(f"{skip.start:.3f} {skip.end:.3f} 0\n" for skip in skips)


def mpv(report: Report, skips: list[Skip]) -> str:
    name = report.video.name
    if not re.fullmatch(r"[\w.-]+", name, re.ASCII):
        name = f"%{len(name.encode())}%{name}"
    return "# mpv EDL v0\n" + "".join(
        f"{name},{kept.start:.3f},{kept.seconds:.3f}\n" for kept in kept_ranges(report, skips)
    )


def mcf(report: Report, skips: list[Skip]) -> str:
    head = f"WEBVTT MovieContentFilter 1.1.0\n\nNOTE\nSTART {clock(0)}\nEND {clock(report.video.duration)}\n"
    return head + "".join(f"\n{clock(skip.start)} --> {clock(skip.end)}\nviolence={skip.level}\n" for skip in skips)


def vtt(report: Report, skips: list[Skip]) -> str:
    def cue(skip: Skip) -> str:
        payload = json.dumps({"score": skip.score, "level": skip.level, "reasons": skip.reasons})
        return f"\n{clock(skip.start)} --> {clock(skip.end)}\n{payload}\n"

    return "WEBVTT\n" + ("".join(map(cue, skips)) or "\n")


def etf(report: Report, skips: list[Skip]) -> str:
    name = re.sub(r"\s|^[;#=+@-]", "_", report.video.name)  # fields are split at spaces; ; starts a comment
    return "".join(
        f"{name} 1 {skip.start:.3f} {skip.end - skip.start:.3f} event - violence {skip.score:.6f} t\n" for skip in skips
    )
