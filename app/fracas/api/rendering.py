"""A stored report as a response."""

from typing import Any
from urllib.parse import quote

from fastapi import Request, Response
from pydantic import Field

from fracas.analysis.report import Report
from fracas.analysis.ruling import Ruling
from fracas.api.service import Service
from fracas.errors import InvalidRequestError
from fracas.exports.formats import FORMATS, View, render
from fracas.media.library import without_media_suffix
from fracas.storage.tables import Text
from fracas.titles.policies import policy_named

_SPAN = {"start": 0.0, "end": 3.68}
_FINDING = {"score": 0.97, "severity": "moderate", "reasons": ["gunfire"]}
_CUES = {"cues": {"motion": 0.74, "burst": 0.6, "audio": 0.91, "loudness": 0.8, "picture": 0.95}}
_TRACKS = [
    {"kind": "picture", "index": 0, "codec": "h264", "language": None, "title": None},
    {"kind": "sound", "index": 1, "codec": "aac", "language": "eng", "title": None},
]
EXAMPLE = {
    "schema_version": 1,
    "video": {"name": "clip.mkv", "duration": 3.68, "width": 1920, "height": 800, "has_audio": True, "tracks": _TRACKS},
    "model": {
        "name": "default",
        "version": "0123456789ab",
        "thresholds": {"low": 0.2, "medium": 0.45, "high": 0.8},
        "rates_severity": True,
    },
    "summary": {
        "score": 0.97,
        "level": "high",
        "severity": "moderate",
        "flagged_seconds": 3.68,
        "complete": True,
        "seconds_by_level": {"none": 0, "low": 0, "medium": 0, "high": 3.68},
    },
    "shots": [{"rank": 1, "index": 0, "level": "high"} | _SPAN | _FINDING | _CUES],
    "scenes": [{"level": "high", "style": "live"} | _SPAN | _FINDING],
    "windows": [{"style": "live"} | _SPAN | _FINDING | _CUES],
    "gaps": [],
}
DOCUMENTED: dict[int | str, dict[str, Any]] = {
    200: {
        "model": Report,
        "description": "The report in the chosen format.",
        "content": {each.media_type: {} for each in FORMATS.values()}
        | {"application/json": {"example": EXAMPLE}, "text/plain": {"example": "61.200 74.880 0\n"}},
    }
}


def attachment(name: str) -> dict[str, str]:
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}


class ReportOptions(View):
    policy: Text | None = Field(None, description="Take `min_level` and `max_severity` from this policy.")

    def view(self, request: Request, service: Service) -> View:
        if self.policy is None:
            return self
        if given := [name for name in ("min_level", "max_severity") if name in request.query_params]:
            raise InvalidRequestError(f"policy: it sets `{given[0]}`, so give only one of the two.")
        policy = policy_named(service.policies(), self.policy)
        return self.model_copy(update={"min_level": policy.level, "max_severity": policy.max_severity})


def report_response(report: Report, rulings: list[Ruling], view: View) -> Response:
    chosen = FORMATS[view.format]
    headers = {} if view.format == "json" else attachment(without_media_suffix(report.video.name) + chosen.suffix)
    return Response(render(report, view, rulings), 200, headers, chosen.media_type)
