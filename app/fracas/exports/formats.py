"""The one way from a report to text, for the API and the command line alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from fracas.analysis.report import MaxSeverity, MinLevel, Report
from fracas.analysis.ruling import Ruling
from fracas.analysis.scenes import at_level, trimmed
from fracas.exports import skip_lists
from fracas.exports.skips import PADDING_SECONDS, Skip, skip_ranges
from fracas.exports.tables import shots_csv

FormatName = Literal["json", "csv", "edl", "mpv", "mcf", "vtt", "etf"]
Writer = Callable[[Report, Sequence[Ruling], float], str]  # the last is the padding of skips


@dataclass(frozen=True)
class Format:
    suffix: str  # of a file beside the film; none may be taken for its subtitles or for another format
    media_type: str
    write: Writer
    names_video: bool = True


def _skip_list(write: Callable[[Report, list[Skip]], str]) -> Writer:
    return lambda report, rulings, padding: write(report, skip_ranges(report, padding, rulings))


FORMATS: dict[FormatName, Format] = {
    "json": Format(".fracas.json", "application/json", lambda report, *_: report.model_dump_json() + "\n"),
    "csv": Format(".fracas.csv", "text/csv", lambda report, rulings, _: shots_csv(report, rulings)),
    "edl": Format(".edl", "text/plain", _skip_list(skip_lists.edl), names_video=False),
    "mpv": Format(".mpv.edl", "text/plain", _skip_list(skip_lists.mpv)),
    "mcf": Format(".mcf", "text/plain", _skip_list(skip_lists.mcf), names_video=False),
    "vtt": Format(".fracas.vtt", "text/vtt", _skip_list(skip_lists.vtt), names_video=False),
    "etf": Format(".etf", "text/plain", _skip_list(skip_lists.etf)),
}


class View(BaseModel):
    """How a report is to be given."""

    format: FormatName = "json"
    min_level: MinLevel = Field("medium", description="The lowest level that makes a scene and is skipped.")
    max_severity: MaxSeverity = Field("none", description="What is no worse than this makes no scene, and is played.")
    top: int | None = Field(None, ge=1, description="Keep this many shots and leave `windows` out. Default: all.")
    padding: float = Field(PADDING_SECONDS, ge=0, le=60, description="Seconds added to both ends of each skip.")


def render(report: Report, view: View, rulings: Sequence[Ruling] = ()) -> str:
    shown = trimmed(at_level(report, view.min_level, rulings, view.max_severity), view.top)
    return FORMATS[view.format].write(shown, rulings, view.padding)


def render_for_file(report: Report, view: View, video: Path) -> bytes:
    """A playlist needs the name's own bytes, which a report cannot hold if they are not UTF-8."""
    if view.format == "mpv":
        report = report.model_copy(update={"video": report.video.model_copy(update={"name": video.name})})
    return render(report, view).encode(errors="surrogateescape")
