"""Deleting jobs and titles, with all that is stored of them."""

import sqlalchemy as sa
from sqlalchemy.orm import Session

from fracas.jobs.events import job_deleted
from fracas.jobs.store.files import erase_files, order_late_erasure, order_upload_erasure
from fracas.jobs.store.jobs import JobStore
from fracas.jobs.store.locks import locked_with_title
from fracas.storage.erasures import order_erasure
from fracas.storage.folder import LIKENESS, RESULTS
from fracas.storage.tables import JobRow, TitleRow
from fracas.titles.store import existing, load_state, locked_title


class Deletions:
    def __init__(self, jobs: JobStore) -> None:
        self._jobs, self._storage = jobs, jobs.storage

    def delete_job(self, job_id: str, by: str | None = None) -> None:
        """With its title, if that has no other job."""

        def delete(session: Session) -> list[JobRow]:
            title, row = locked_with_title(session, job_id)
            return self._delete(session, title, [row], by) if row else []

        self._storage.folder.spend_reserve()
        erase_files(self._storage, self._storage.database.write(delete))

    def delete_title(self, title_id: str) -> None:
        self._storage.folder.spend_reserve()
        with self._storage.database.writing() as session:
            title = existing(locked_title(session, title_id))
            rows = list(session.scalars(sa.select(JobRow).where(JobRow.title_id == title_id).with_for_update()))
            self._delete(session, title, rows, None)
        erase_files(self._storage, rows)

    def _delete(self, session: Session, title: TitleRow | None, rows: list[JobRow], by: str | None) -> list[JobRow]:
        state, ids = load_state(session, title) if title else None, {row.id for row in rows}
        left = [run for run in state.videos.jobs if run.job_id not in ids] if state else []
        deletions = [job_deleted(row, state, by) for row in rows] if state and left else []
        for row in rows:
            session.delete(row)
            self._jobs.outbox.forget(session, row.id)
            order_upload_erasure(session, row)
            order_late_erasure(session, row)
        for video_id in {row.video_id for row in rows} - {run.video_id for run in left}:
            order_erasure(session, set(RESULTS) - {LIKENESS}, video_id)
            # It tells where reviewers' work on this video applies to the title's others.
            holder = title.id if title and state and video_id in state.reviewed_videos else None
            order_erasure(session, [LIKENESS], video_id, waits_for=holder)
        if title and left:
            self._jobs.titles.record(session, title, *deletions)
        elif title:
            self._jobs.titles.delete(session, title)
        return rows
