"""Reports with their verdicts, and what reviewers do to a title."""

import time
from collections.abc import Callable

from sqlalchemy.orm import Session

from fracas.analysis.outline import Ruling
from fracas.analysis.report import Report, Shot, Verdict
from fracas.analysis.scenes import ruled
from fracas.errors import ConflictError, InvalidRequestError, NotFoundError
from fracas.jobs.queries import get_job
from fracas.jobs.store import JobStore
from fracas.media.spans import Span, subtract
from fracas.storage import Storage
from fracas.storage.tables import JobRow
from fracas.titles.decisions import FinalOutcome, SignOff
from fracas.titles.dossier import Dossier
from fracas.titles.policies import policy_named
from fracas.titles.policy_store import policies_in_force
from fracas.titles.reports import load_analysis, load_report
from fracas.titles.store import existing, locked_title, stored_title
from fracas.titles.title import Title
from fracas.titles.verdicts import Mark, add_verdict, rulings_of

MAX_OVERRUN_SECONDS = 1.0  # players and Fracas differ a little on where a video ends


def job_report(storage: Storage, job_id: str) -> tuple[Report, list[Ruling]]:
    job = get_job(storage, job_id)
    with storage.database.reading() as session:
        if job.title_id is None:  # it is being waited for
            return load_report(session, job_id), []
        return _with_rulings(Dossier(session, existing(stored_title(session, job.title_id))), job_id)


def title_report(storage: Storage, title_id: str) -> tuple[Report, list[Ruling]]:
    with storage.database.reading() as session:
        return _with_rulings(Dossier(session, existing(stored_title(session, title_id))), None)


def _with_rulings(dossier: Dossier, job_id: str | None) -> tuple[Report, list[Ruling]]:
    job = analysed_job(dossier, job_id)
    return load_report(dossier.session, job.id), rulings_of(dossier.standing(job.video_id))


def analysed_job(dossier: Dossier, job_id: str | None = None) -> JobRow:
    """That job, or else the one in force."""
    job = _job_of(dossier, job_id) if job_id else dossier.in_force or dossier.jobs[-1]
    if job.status != "succeeded":
        remedy = "Wait for it to succeed." if job.status in ("queued", "running") else "Send the video again."
        raise ConflictError(f"The job has no report: its status is {job.status}. {remedy}")
    return job


def _job_of(dossier: Dossier, job_id: str) -> JobRow:
    for job in dossier.jobs:
        if job.id == job_id:
            return job
    raise NotFoundError("The title has no such job. It may have been deleted.")


def _change(jobs: JobStore, title_id: str, change: Callable[[Dossier], None]) -> Title:
    def apply(session: Session) -> Title | None:
        title = existing(locked_title(session, title_id))
        change(Dossier(session, title))
        return jobs.settle(session, title)

    shown = jobs.storage.database.write(apply)
    assert shown
    return shown


def give_verdict(
    jobs: JobStore,
    title_id: str,
    job_id: str | None,
    span: Span,
    verdict: Verdict | None,
    by: str,
    seen: list[Ruling] | None = None,
) -> Title:
    """On that job's video, or else on the one in force. None withdraws what stands there."""

    def add(dossier: Dossier) -> None:
        job = analysed_job(dossier, job_id)
        duration = load_analysis(dossier.session, job).duration
        start, end = round(span.start, 3), round(min(span.end, duration), 3)
        if start >= end or span.end > duration + MAX_OVERRUN_SECONDS:
            raise InvalidRequestError(f"start and end must rise, in seconds, within the video's {duration:.3f} s.")
        if seen is not None:
            _check_seen(dossier.standing(job.video_id), Span(start, end), verdict, seen)
        add_verdict(dossier.session, title_id, job.video_id, Span(start, end), verdict, by)

    return _change(jobs, title_id, add)


def _check_seen(standing: list[Mark], span: Span, verdict: Verdict | None, seen: list[Ruling]) -> None:
    for mark in standing:
        if mark.verdict and mark.verdict != verdict and mark.start < span.end and mark.end > span.start:
            undone = Span(max(mark.start, span.start), min(mark.end, span.end))
            if any(subtract([undone], ruled(seen, mark.verdict))):
                word = "violent" if mark.verdict == "violent" else "harmless"
                raise ConflictError(f"Part of this has been marked {word} meanwhile, by {mark.by}.")


def give_shot_verdict(jobs: JobStore, job_id: str, index: int, verdict: Verdict | None, by: str) -> Shot:
    title_id, (report, _) = get_job(jobs.storage, job_id).title_id, job_report(jobs.storage, job_id)
    shot = next((shot for shot in report.shots if shot.index == index), None)
    if shot is None:
        raise NotFoundError(f"The report has no such shot: its indices run from 0 to {len(report.shots) - 1}.")
    give_verdict(jobs, title_id or "", job_id, Span(shot.start, shot.end), verdict, by)
    return shot.model_copy(update={"verdict": verdict})


def sign_off(jobs: JobStore, title_id: str, job_id: str | None, decisions: dict[str, FinalOutcome], by: str) -> Title:
    """Of that job's video, or else of the latest."""

    def sign(dossier: Dossier) -> None:
        policies = policies_in_force(dossier.session)[1]
        named = {name: policy_named(policies, name) for name in decisions}
        blocked = [policy.leniency for name, policy in named.items() if decisions[name] == "block"]
        stricter = [name for name, policy in policies.items() if any(policy.leniency < each for each in blocked)]
        job = dossier.unanalysed or dossier.analyses[-1]
        if job_id and _job_of(dossier, job_id).video_id != job.video_id:
            raise ConflictError("The title has a later video than the one that you saw. Review that one.")
        if job.status != "succeeded" and not decisions:
            raise ConflictError("The latest video has no analysis. If you have seen it, choose the decisions yourself.")
        signed = SignOff(
            by=by,
            at=time.time(),
            decisions={**dict.fromkeys(stricter, "block"), **decisions},
            video_id=job.video_id,
            settles=list(policies) if job.status == "succeeded" else [],
            last_verdict=max((mark.position for mark in dossier.marks), default=0),
        )
        jobs.titles.set_sign_off(dossier, signed)

    return _change(jobs, title_id, sign)


def withdraw_sign_off(jobs: JobStore, title_id: str) -> Title:
    return _change(jobs, title_id, lambda dossier: jobs.titles.set_sign_off(dossier, None))
