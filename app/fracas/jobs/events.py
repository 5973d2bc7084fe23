"""What a job adds to its title's history."""

from fracas.jobs.job import source_version_of
from fracas.storage.tables import JobRow
from fracas.titles.history import AnalysisEnded, JobDeleted, ModelName, VideoSent
from fracas.titles.state import TitleState


def video_sent(row: JobRow, by: str | None) -> VideoSent:
    return VideoSent(by=by, job_id=row.id, video_id=row.video_id, name=row.name, source=source_version_of(row))


def analysis_ended(row: JobRow, by: str | None = None) -> AnalysisEnded:
    assert row.status != "queued" and row.status != "running"
    return AnalysisEnded(
        by=by,
        job_id=row.id,
        status=row.status,
        model=ModelName(row.model_name, row.model_version),
        source=source_version_of(row),
        complete=bool(row.summary and row.summary["complete"]),
    )


def job_deleted(row: JobRow, state: TitleState, by: str | None) -> JobDeleted:
    """Made while the report is still there: a sign-off settles only what its analysis showed."""
    is_needed = row.status == "succeeded" and state.sign_offs.given
    return JobDeleted(by=by, job_id=row.id, shown=state.videos.analysis_of(row.id).shown if is_needed else None)
