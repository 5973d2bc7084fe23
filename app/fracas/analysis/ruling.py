"""A reviewer's verdict over a range of a video."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import Field, PlainSerializer

from fracas.analysis.report import Verdict
from fracas.model.levels import Severity
from fracas.timeline.spans import Span

Moment = Annotated[float, PlainSerializer(lambda seconds: datetime.fromtimestamp(seconds, UTC), datetime)]


@dataclass  # not frozen, which would make the thousands of a long history slow to cut
class Ruling:
    """As it was given, or a piece of it. Those that stand on a video are listed in order and do not overlap."""

    start: float
    end: float
    verdict: Verdict | None  # None withdraws earlier ones
    type: Literal["verdict"] = "verdict"
    revision: int = 0
    at: Moment = 0
    by: str | None = None
    job_id: str | None = None
    video_id: str = ""
    note: str | None = None
    id: str | None = None  # the client's own
    severity: Severity | None = None  # of violence, if the reviewer gave one
    # Given where no severity was on show, it meant every profile. Stored, but of no use to clients.
    before_severity: Annotated[bool, Field(exclude=True)] = False

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)

    def over(self, span: Span) -> "Ruling":
        fields: dict[str, Any] = vars(self) | {"start": span.start, "end": span.end}
        return Ruling(**fields)
