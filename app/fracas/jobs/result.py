"""What the analysis of one video gives."""

from pydantic import BaseModel

from fracas.analysis.report import Report


class Result(BaseModel):
    report: Report
    stage_seconds: dict[str, float] = {}
    picture_digest: str | None = None  # the same for files that decode alike
    source_version: str | None = None
