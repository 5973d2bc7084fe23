"""Skip ranges in the formats that players and MediaEval's tools read."""

import json
import re

from fracas.analysis.report import Report
from fracas.errors import InvalidRequestError
from fracas.exports.skips import Skip, kept_ranges

MPV_LEAD_SECONDS = 0.5  # a seek to the very start of a TS lands after its first key frame
MCF_SEVERITIES = {"mild": "low", "moderate": "medium", "strong": "high", None: "high"}
BLACK_SECOND = b"YUV4MPEG2 W2 H2 F1:1 Cmono\nFRAME\n" + bytes(4)  # a whole video of one frame


def clock(seconds: float) -> str:
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}.{milliseconds:03}"


def edl(report: Report, skips: list[Skip]) -> str:
    return "".join(f"{skip.start:.3f} {skip.end:.3f} 0\n" for skip in skips)


def mpv(report: Report, skips: list[Skip]) -> str:
    """mpv takes offsets as the file's own timestamps, and refuses a list with nothing to play."""
    name, origin = report.video.name, report.video.start_time
    if origin is None:
        raise InvalidRequestError(
            "The video's clock starts again midway, so an mpv list cannot point into it. "
            "Remux it (ffmpeg -i IN -c copy OUT.mkv) and analyse that."
        )
    if not re.fullmatch(r"[\w.-]+", name, re.ASCII):
        name = f"%{len(name.encode(errors='surrogateescape'))}%{name}"
    parts = []
    for kept in kept_ranges(report, skips):
        lead = MPV_LEAD_SECONDS if origin and not kept.start else 0
        parts.append(f"{name},{origin + kept.start - lead:.3f},{kept.seconds + lead:.3f}\n")
    return "# mpv EDL v0\n" + ("".join(parts) or f"hex://{BLACK_SECOND.hex()},0,1\n")


def mcf(report: Report, skips: list[Skip]) -> str:
    head = f"WEBVTT MovieContentFilter 1.1.0\n\nNOTE\nSTART {clock(0)}\nEND {clock(report.video.duration)}\n"
    cues = (f"\n{clock(s.start)} --> {clock(s.end)}\nviolence={MCF_SEVERITIES[s.severity]}\n" for s in skips)
    return head + "".join(cues)


def vtt(report: Report, skips: list[Skip]) -> str:
    def cue(skip: Skip) -> str:
        rated = {"severity": skip.severity} if skip.severity else {}
        payload = json.dumps({"score": skip.score, "level": skip.level, **rated, "reasons": skip.reasons})
        return f"\n{clock(skip.start)} --> {clock(skip.end)}\n{payload}\n"

    return "WEBVTT\n" + ("".join(map(cue, skips)) or "\n")


def etf(report: Report, skips: list[Skip]) -> str:
    name = re.sub(r"\s|^[;#=+@-]", "_", report.video.name)  # fields are split at spaces; ; starts a comment
    return "".join(
        f"{name} 1 {skip.start:.3f} {skip.end - skip.start:.3f} event - violence {skip.score:.6f} t\n" for skip in skips
    )
