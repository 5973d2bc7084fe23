"""Removing the videos and scratch files that no job needs any more."""

import logging
import time
from pathlib import PurePosixPath

import sqlalchemy as sa

from fracas.jobs.worker.heartbeat import LIVING
from fracas.storage.folder import UPLOADS, owned_files, remove
from fracas.storage.storage import Storage
from fracas.storage.tables import ACTIVE, KEEPS_UPLOAD, JobRow
from fracas.storage.uploads import ACCEPTED

COMMIT_SECONDS = 3600  # the longest that an accepted upload waits for its job to appear
WITH_UPLOADS = sa.select(JobRow.id).where(KEEPS_UPLOAD)

log = logging.getLogger(__name__)


def sweep_folder(storage: Storage) -> None:
    """What dead processes and ended attempts have left on this machine."""
    arriving = [path for path in owned_files(storage.folder.uploads) if path.suffix[1:] != ACCEPTED]
    attempts = owned_files(storage.folder.attempts)
    if arriving or attempts:
        with storage.database.reading() as session:  # after the listing, so that a newcomer's files are safe
            living = set(session.scalars(LIVING))
            active = sa.select(JobRow.id, JobRow.attempt).where(JobRow.status.in_(ACTIVE))
            running = {f"{row.id}.{row.attempt}" for row in session.execute(active)}
            wanted = set(session.scalars(WITH_UPLOADS)) if arriving else set()
        for path in attempts:
            if path.name not in running:
                remove(path)
        for path in arriving:
            if path.stem not in wanted and path.suffix[1:] not in living:
                log.info("an upload that never arrived whole was removed", extra={"job_id": path.stem})
                remove(path)


def sweep_file_store(storage: Storage) -> None:
    """Uploads whose job was never stored. The others are erased on their job's order."""
    listed = storage.files.listing(f"{UPLOADS}/")
    old = [name for name, at in listed.items() if name.endswith(f".{ACCEPTED}") and time.time() - at > COMMIT_SECONDS]
    if old:
        with storage.database.reading() as session:
            wanted = set(session.scalars(WITH_UPLOADS))
        for name in old:
            if (job_id := PurePosixPath(name).stem) not in wanted:
                log.info("an upload without a waiting job was removed", extra={"job_id": job_id})
                storage.files.remove(name)
