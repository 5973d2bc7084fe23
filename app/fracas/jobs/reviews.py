"""Stored reports, and reviewers' verdicts on their shots."""

import time
import zlib
from collections import defaultdict

import sqlalchemy as sa

from fracas.analysis.report import Report, Shot, Verdict
from fracas.analysis.scenes import at_level
from fracas.errors import ConflictError, NotFoundError
from fracas.jobs.database import jobs, reports, verdicts
from fracas.jobs.store import JobStore


def stored_report(store: JobStore, job_id: str) -> Report:
    """As the model made it, without verdicts."""
    if rows := store.database.rows(sa.select(reports.c.zlib_json).where(reports.c.job_id == job_id)):
        return Report.model_validate_json(zlib.decompress(rows[0].zlib_json))
    status = store.get(job_id).status
    remedy = "Wait for it to succeed." if status in ("queued", "running", "succeeded") else "Send the video again."
    raise ConflictError(f"The job has no report: its status is {status}. {remedy}")


def _verdicts_of(job_id: str) -> sa.Select:
    return sa.select(verdicts.c.shot, verdicts.c.verdict).where(verdicts.c.job_id == job_id)


def stored_verdicts(store: JobStore, job_id: str) -> dict[int, Verdict]:
    return {row.shot: row.verdict for row in store.database.rows(_verdicts_of(job_id))}


def give_verdict(store: JobStore, job_id: str, index: int, verdict: Verdict | None) -> Shot:
    """None withdraws the verdict."""
    report = stored_report(store, job_id)
    shot = next((shot for shot in report.shots if shot.index == index), None)
    if shot is None:
        raise NotFoundError(f"The report has no such shot: its indices run from 0 to {len(report.shots) - 1}.")
    update_job = jobs.update().where(jobs.c.id == job_id)
    with store.database.engine.begin() as connection:
        if not connection.execute(update_job.values(progress=1)).rowcount:  # locks out other reviewers
            raise NotFoundError("The job has been deleted.")
        connection.execute(verdicts.delete().where(verdicts.c.job_id == job_id, verdicts.c.shot == index))
        if verdict:
            times = {"start_seconds": shot.start, "end_seconds": shot.end, "given_at": time.time()}
            connection.execute(verdicts.insert().values(job_id=job_id, shot=index, verdict=verdict, **times))
        given = {row.shot: row.verdict for row in connection.execute(_verdicts_of(job_id))}
        connection.execute(update_job.values(summary=at_level(report, verdicts=given).summary.model_dump()))
    return shot.model_copy(update={"verdict": verdict})


def labels(store: JobStore, job_id: str | None, reference: str | None) -> list[tuple[str, float, float, Verdict]]:
    """Where jobs for one file disagree about a shot, the latest verdict stands.

    Videos of different lengths under one name each get their job's id as a folder, so that they are not mixed up.
    """
    file = sa.func.coalesce(jobs.c.source, jobs.c.name).label("file")
    query = sa.select(file, jobs.c.source, jobs.c.summary, verdicts).join_from(verdicts, jobs)
    for column, value in ((jobs.c.id, job_id), (jobs.c.reference, reference)):
        query = query if value is None else query.where(column == value)
    rows = store.database.rows(query.order_by(verdicts.c.given_at))
    lengths = defaultdict(set)
    for row in rows:
        lengths[row.file].add(round(sum(row.summary["seconds_by_level"].values()), 2))
    latest = {}
    for row in rows:
        name = f"{row.job_id}/{row.file}" if len(lengths[row.file]) > 1 and not row.source else row.file
        latest[name, row.start_seconds, row.end_seconds] = row.verdict
    return sorted((*shot, verdict) for shot, verdict in latest.items())
