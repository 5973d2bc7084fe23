"""Uploads that wait for their job, in the file store."""

from contextlib import AbstractContextManager
from pathlib import Path

from fracas.errors import UploadGoneError, UploadLostError
from fracas.media.demux.file import MediaFile
from fracas.storage.file_store import FileStore

ACCEPTED = "accepted"  # release 0.1.0 left them under the name that they arrived with


def accept_upload(files: FileStore, arriving: Path) -> None:
    """A janitor that takes the receiving process for dead either comes first or misses the file."""
    try:
        files.move_in(arriving, f"uploads/{arriving.stem}.{ACCEPTED}", awaited=True)
    except FileNotFoundError:
        raise UploadLostError("The service was held up, and dropped the upload meanwhile. Send it again.") from None


def open_upload(files: FileStore, job_id: str) -> AbstractContextManager[MediaFile]:
    for name in files.listing(f"uploads/{job_id}."):
        return files.open_video(name)
    raise UploadGoneError("The upload is no longer stored. Send it again.")


def erase_upload(files: FileStore, job_id: str) -> None:
    for name in files.listing(f"uploads/{job_id}."):
        files.remove(name)
