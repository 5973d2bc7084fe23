"""Stored reports, and reviewers' verdicts on their shots."""

import time
import zlib
from collections import defaultdict

import sqlalchemy as sa
from sqlalchemy.orm import Session

from fracas.analysis.report import Report, Shot, Verdict
from fracas.analysis.scenes import at_level
from fracas.errors import ConflictError, NotFoundError
from fracas.jobs.store import JobStore
from fracas.storage.tables import JobRow, ReportRow, VerdictRow


def stored_report(store: JobStore, job_id: str) -> Report:
    """As the model made it, without verdicts."""
    with store.storage.database.reading() as session:
        if row := session.get(ReportRow, job_id):
            return Report.model_validate_json(zlib.decompress(row.zlib_json))
    status = store.get(job_id).status
    remedy = "Wait for it to succeed." if status in ("queued", "running", "succeeded") else "Send the video again."
    raise ConflictError(f"The job has no report: its status is {status}. {remedy}")


def _verdicts(session: Session, job_id: str) -> dict[int, Verdict]:
    return {row.shot: row.verdict for row in session.scalars(sa.select(VerdictRow).where(VerdictRow.job_id == job_id))}


def stored_verdicts(store: JobStore, job_id: str) -> dict[int, Verdict]:
    with store.storage.database.reading() as session:
        return _verdicts(session, job_id)


def give_verdict(store: JobStore, job_id: str, index: int, verdict: Verdict | None) -> Shot:
    """None withdraws the verdict."""
    report = stored_report(store, job_id)
    shot = next((shot for shot in report.shots if shot.index == index), None)
    if shot is None:
        raise NotFoundError(f"The report has no such shot: its indices run from 0 to {len(report.shots) - 1}.")
    with store.storage.database.writing() as session:
        if not session.scalar(sa.select(JobRow.id).where(JobRow.id == job_id).with_for_update()):
            raise NotFoundError("The job has been deleted.")
        session.execute(sa.delete(VerdictRow).where(VerdictRow.job_id == job_id, VerdictRow.shot == index))
        if verdict:
            times = {"start_seconds": shot.start, "end_seconds": shot.end, "given_at": time.time()}
            session.add(VerdictRow(job_id=job_id, shot=index, verdict=verdict, **times))
        store.set_summary(session, job_id, at_level(report, verdicts=_verdicts(session, job_id)).summary)
    return shot.model_copy(update={"verdict": verdict})


def labels(store: JobStore, job_id: str | None, reference: str | None) -> list[tuple[str, float, float, Verdict]]:
    """Where jobs for one file disagree about a shot, the latest verdict stands.

    Videos of different lengths under one name each get their job's id as a folder, so that they are not mixed up.
    """
    file = sa.func.coalesce(sa.func.nullif(JobRow.source, ""), JobRow.name).label("file")
    query = sa.select(file, JobRow.source, JobRow.summary, VerdictRow.__table__).join_from(VerdictRow, JobRow)
    for column, value in ((JobRow.id, job_id), (JobRow.reference, reference)):
        query = query if value is None else query.where(column == value)
    with store.storage.database.reading() as session:
        rows = session.execute(query.order_by(VerdictRow.given_at)).all()
    lengths = defaultdict(set)
    for row in rows:
        lengths[row.file].add(round(sum(row.summary["seconds_by_level"].values()), 2))
    latest = {}
    for row in rows:
        name = f"{row.job_id}/{row.file}" if len(lengths[row.file]) > 1 and not row.source else row.file
        latest[name, row.start_seconds, row.end_seconds] = row.verdict
    return sorted((*shot, verdict) for shot, verdict in latest.items())
