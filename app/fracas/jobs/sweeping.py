"""Removing the videos and scratch files that no job needs any more."""

import logging
import time
from pathlib import PurePosixPath

import sqlalchemy as sa

from fracas.jobs.heartbeat import LIVING
from fracas.jobs.job import ACTIVE
from fracas.jobs.queries import job_row
from fracas.storage import Storage
from fracas.storage.folder import owned_files, remove
from fracas.storage.tables import JobRow
from fracas.storage.uploads import ACCEPTED

COMMIT_SECONDS = 3600  # the longest that an accepted upload waits for its job to appear

log = logging.getLogger(__name__)


def sweep_folder(storage: Storage) -> None:
    """What dead processes and ended attempts have left on this machine."""
    arriving = [path for path in owned_files(storage.folder.uploads) if path.suffix[1:] != ACCEPTED]
    attempts = owned_files(storage.folder.attempts)
    if arriving or attempts:
        with storage.database.reading() as session:  # after the listing, so that a newcomer's files are safe
            living = set(session.scalars(LIVING))
        active = _attempts_by_job(storage)
        for path in attempts:
            if active.get(path.stem) != path.suffix[1:]:
                remove(path)
        for path in arriving:
            if path.stem not in active and path.suffix[1:] not in living:
                log.info("an upload that never arrived whole was removed", extra={"job_id": path.stem})
                remove(path)


def sweep_shelf(storage: Storage) -> None:
    accepted = {name: at for name, at in storage.shelf.listing("uploads/").items() if name.endswith(f".{ACCEPTED}")}
    active = _attempts_by_job(storage) if accepted else {}
    for name, written in accepted.items():
        if (job_id := PurePosixPath(name).stem) not in active:
            job = job_row(storage, job_id)
            if job.status not in ACTIVE if job else time.time() - written > COMMIT_SECONDS:
                log.info("an upload without a waiting job was removed", extra={"job_id": job_id})
                storage.shelf.remove(name)


def _attempts_by_job(storage: Storage) -> dict[str, str | None]:
    with storage.database.reading() as session:
        rows = session.execute(sa.select(JobRow.id, JobRow.attempt).where(JobRow.status.in_(ACTIVE)))
        return {row.id: row.attempt for row in rows}
