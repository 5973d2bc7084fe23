"""The reports table. A report never changes, so what was read of it can be kept."""

import threading
import zlib

import sqlalchemy as sa
from cachetools import LRUCache, cached
from pydantic import AliasPath, BaseModel, Field
from sqlalchemy.orm import Session

from fracas.analysis.outline import Outline, Scored
from fracas.analysis.report import ModelInfo, Report, Video
from fracas.errors import NotFoundError
from fracas.storage.tables import JobRow, ReportRow
from fracas.timeline.gaps import Gap
from fracas.titles.findings import Analysis

CACHED_ANALYSES = 256  # of about 60 kB a film hour


class _Brief(BaseModel):
    """A report without its shots and cues, which are most of the time that it takes to read."""

    video: Video
    model: ModelInfo
    windows: list[Scored]
    gaps: list[Gap]
    top_shot: int = Field(validation_alias=AliasPath("shots", 0, "index"))


def job_of(session: Session, job_id: str) -> JobRow:
    if job := session.scalar(sa.select(JobRow).where(JobRow.id == job_id)):
        return job
    raise NotFoundError("The job has been deleted.")


def save_report(session: Session, job_id: str, report: Report) -> None:
    session.add(ReportRow(job_id=job_id, zlib_json=zlib.compress(report.model_dump_json().encode())))


def load_report(session: Session, job_id: str) -> Report:
    """As the model made it, without verdicts."""
    return Report.model_validate_json(_text(session, job_id))


@cached(LRUCache(CACHED_ANALYSES), key=lambda _, job: (job.id, job.finished_at), lock=threading.Lock())
def load_analysis(session: Session, job: JobRow) -> Analysis:
    """Kept by the time too, since a transaction that was rolled back may have read another attempt's."""
    brief = _Brief.model_validate_json(_text(session, job.id))
    outline = Outline.of(brief.windows, rates_severity=brief.model.rates_severity)
    return Analysis(outline, brief.gaps, brief.model.thresholds, brief.video.duration, brief.top_shot)


def _text(session: Session, job_id: str) -> bytes:
    if row := session.get(ReportRow, job_id):
        return zlib.decompress(row.zlib_json)
    raise NotFoundError("The job has been deleted.")
