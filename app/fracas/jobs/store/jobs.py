"""What a client does to a job, and the steps by which any job is queued and ended."""

import time
import uuid
from contextlib import suppress

import sqlalchemy as sa
from sqlalchemy.orm import Session

from fracas.errors import ConflictError, NotFoundError
from fracas.jobs import metrics
from fracas.jobs.events import analysis_ended, video_sent
from fracas.jobs.job import NO_SUCH_JOB, Idempotency, Job, NewJob, location_of
from fracas.jobs.queries import get_job
from fracas.jobs.result import Result
from fracas.jobs.store.files import erase_files, order_late_erasure, order_upload_erasure
from fracas.jobs.store.locks import IS_ACTIVE, locked_job, locked_with_title
from fracas.network.credentials import may_hold_credentials
from fracas.storage.erasures import order_erasure
from fracas.storage.folder import RESULTS
from fracas.storage.queues import JOB_QUEUE
from fracas.storage.storage import Storage
from fracas.storage.tables import ACTIVE, JobRow, Priority, Status, TitleRow, WebhookRow
from fracas.titles.history import Event, RescoreQueued
from fracas.titles.history_store import add_event
from fracas.titles.reports import job_of, save_report
from fracas.titles.state import TitleState
from fracas.titles.store import TitleStore
from fracas.titles.title import Title
from fracas.webhooks.outbox import OPERATORS_URL, Message, Outbox

MAX_VERSION_LENGTH = 256  # a server may send any ETag
MAX_KEY_RACES = 3  # another request may take a key that has just been set free


class JobStore:
    def __init__(self, storage: Storage) -> None:
        self.storage = storage
        self.outbox = Outbox(storage)
        self.titles = TitleStore(storage, self.outbox, _update_summaries)
        self._database = storage.database

    def create(self, new: NewJob, result: Result | None = None) -> Job:
        """Queued, or done already with this result. A repeated request gives the job that it made before."""

        def add(session: Session) -> Job:
            row, title = new.row(), self._title_for(session, new)
            row.title_id = title.id if title else None
            session.add(row)
            webhook = self._subscribe(session, new.callback_url, row, title)
            if title and new.origin:
                queued = RescoreQueued(by=new.by, job_id=row.id, video_id=row.video_id, of_job_id=new.origin.id)
                add_event(session, title, queued)
            elif title:
                add_event(session, title, video_sent(row, new.by))
            if result:
                row.started_at = row.created_at
                self.publish(session, row, title, result)
            else:
                self.queue(session, row)
                self._record(session, title)
            session.flush()  # fills in the row's defaults
            return Job.of(row, webhook)

        if new.idempotency:
            for _ in range(MAX_KEY_RACES):
                with suppress(sa.exc.IntegrityError):
                    return self._database.write(add)
                if earlier := self._repeat(new, new.idempotency):
                    return get_job(self.storage, earlier)
        return self._database.write(add)

    def _title_for(self, session: Session, new: NewJob) -> TitleRow | None:
        if not new.origin:
            return None if new.waiter else self.titles.open(session, new.reference)
        title, origin = locked_with_title(session, new.origin.id)
        if not origin:
            raise NotFoundError(NO_SUCH_JOB)
        return title

    def _subscribe(self, session: Session, url: str | None, row: JobRow, title: TitleRow | None) -> WebhookRow | None:
        if url and title:
            self.outbox.subscribe(session, title.id, url, lasting=True)
        elif title and row.rescores is None and self.outbox.reaches(session, title.id):
            url = OPERATORS_URL if self.outbox.address(session, title.id) == OPERATORS_URL else None
        return self.outbox.subscribe(session, row.id, url) if url else None

    def _repeat(self, new: NewJob, request: Idempotency) -> str | None:
        """The job that has the key. None, with the key set free, if that job no longer does what is asked for."""
        with self._database.writing() as session:
            job_id = session.scalar(sa.select(JobRow.id).where(JobRow.idempotency_key == request.key))
            title, row = locked_with_title(session, job_id or "", JobRow.idempotency_key == request.key)
            if row is None or title is None:
                return None
            if row.fingerprint != request.fingerprint(new.model_name if request.names_model else row.model_name):
                raise ConflictError("This Idempotency-Key was used for another request. Use a new key.")
            other_model = row.status not in ACTIVE and new.model_version not in (row.model_version, title.model_version)
            if other_model or not _is_latest(session, row, title):
                row.idempotency_key = None
                return None
            if row.status in ACTIVE and row.source_kind == new.source_kind:
                row.source = new.source  # a URL's newer signature lasts longer
                self._subscribe(session, new.callback_url, row, title)
            return row.id

    def keep(self, job_id: str, by: str) -> Job:
        """Let a job that was being waited for outlive the wait, as a title of its own."""

        def give_title(session: Session) -> None:
            if row := locked_job(session, JobRow.id == job_id):
                title = self.titles.open(session, None)
                row.waiter, row.title_id = None, title.id
                self._record(
                    session, title, video_sent(row, by), *([] if row.status in ACTIVE else [analysis_ended(row)])
                )

        self._database.write(give_title)
        return get_job(self.storage, job_id)

    def _record(self, session: Session, title: TitleRow | None, *events: Event) -> None:
        if title:
            self.titles.record(session, title, *events)

    def cancel(self, job_id: str, by: str) -> Job:
        def end(session: Session) -> JobRow | None:
            title, row = locked_with_title(session, job_id, IS_ACTIVE)
            if row:
                order_late_erasure(session, row)
                self.end(session, row, title, "cancelled", by)
            return row

        if row := self._database.write(end):
            self.after_end(row)
        job = get_job(self.storage, job_id)
        if job.status != "cancelled":
            raise ConflictError(f"The job has already {job.status}. Delete it to erase it.")
        return job

    def retry(self, job_id: str, url: str | None, priority: Priority, by: str) -> Job:
        def queue_again(session: Session) -> None:
            title, row = locked_with_title(session, job_id)
            if not title or not row:
                raise NotFoundError(NO_SUCH_JOB)
            _check_retry(row, url)
            if url and not _is_latest(session, row, title):
                raise ConflictError("The title has a later video. Send this one to /v1/jobs to put it in force.")
            if url:
                order_upload_erasure(session, row)
                row.source_kind, row.source = "url", url
                row.source_location = location_of(row)
            if row.rescores is None:
                row.video_id = uuid.uuid4().hex  # the source may hold another video by now
                row.source_version = row.source_version if row.source_kind == "upload" else None
            row.status, row.progress, row.attempts, row.postponements = "queued", 0, 0, 0
            row.started_at = row.finished_at = row.error = None
            row.queue, row.priority = JOB_QUEUE, priority
            self.queue(session, row)
            if session.get(WebhookRow, row.id) and (address := self.outbox.address(session, title.id)):
                self.outbox.subscribe(session, row.id, address)
            again = RescoreQueued(by=by, job_id=row.id, video_id=row.video_id, of_job_id=row.id)
            self._record(session, title, video_sent(row, by) if row.rescores is None else again)

        self._database.write(queue_again)
        return get_job(self.storage, job_id)

    def requeue_stranded(self) -> None:
        """Work that is in none of this installation's queues, as after those have moved to another schema."""
        stranded = sa.select(JobRow).where(IS_ACTIVE, self.storage.queues.lacks(JobRow.workflow_id))
        with self._database.writing() as session:
            for row in session.scalars(stranded.order_by(JobRow.position).with_for_update()).all():
                self.queue(session, row, max((row.retry_at or 0) - time.time(), 0))
            self.outbox.requeue_stranded(session)

    def queue(self, session: Session, row: JobRow, delay: float = 0) -> None:
        row.workflow_id = self.storage.queues.add_job(session, row.id, row.queue, row.priority, delay=delay)

    def publish(self, session: Session, row: JobRow, title: TitleRow | None, result: Result) -> None:
        report = result.report
        report.video.name, report.video.path = row.name, row.source if row.source_kind == "path" else None
        row.progress, row.summary, row.model_version = 1, report.summary.model_dump(), report.model.version
        row.picture_digest = result.picture_digest or row.picture_digest
        row.source_version = row.source_version or (result.source_version or "")[:MAX_VERSION_LENGTH] or None
        session.flush()
        save_report(session, row.id, report)
        self.end(session, row, title, "succeeded")

    def end(self, session: Session, row: JobRow, title: TitleRow | None, status: Status, by: str | None = None) -> None:
        row.status, row.finished_at, row.attempt, row.retry_at = status, time.time(), None, None
        may_be_retried = status == "cancelled" or (row.error and row.error["retryable"])
        if row.source_kind == "url" and may_hold_credentials(row.source or "") and not may_be_retried:
            row.source = None
        if status != "succeeded" and row.needs_video:
            order_erasure(session, RESULTS, row.video_id)
        order_upload_erasure(session, row)
        self._record(session, title, analysis_ended(row, by))
        self.outbox.announce(session, row.id, _ending(row))

    def after_end(self, row: JobRow) -> None:
        erase_files(self.storage, [row])
        metrics.JOBS.labels(row.status).inc()


def _is_latest(session: Session, row: JobRow, title: TitleRow) -> bool:
    """Whether no later video has come."""
    return job_of(session, title.job_id).submission == row.submission


def _update_summaries(session: Session, state: TitleState, title: Title) -> None:
    """A job's summary follows the verdicts on its video."""
    for run in state.videos.analyses if state.reviewers_acts else []:
        summary = title.summary if run is state.videos.in_force else None
        summary = summary or state.videos.analysis_of(run.job_id).summary(state.verdicts.standing(run.video_id))
        job_of(session, run.job_id).summary = summary.model_dump()


def _check_retry(row: JobRow, url: str | None) -> None:
    if row.status not in ("failed", "cancelled"):
        raise ConflictError(f"Only a failed or cancelled job can be retried, and this one's status is {row.status}.")
    if url and row.rescores is not None:
        raise ConflictError("A re-score takes no `url`. Send the video to /v1/jobs with the title's reference.")
    if not (url or row.can_retry):
        gone = "The upload was erased" if row.source_kind == "upload" else "Its URL was forgotten"
        raise ConflictError(f"{gone} when the job ended. Give a `url`, or send the video again.")


def _ending(row: JobRow) -> Message:
    job = Job.of(row, WebhookRow(status="pending", attempts=0))
    return Message(f"job.{row.status}", job.finished_at or job.created_at, job)
