"""Uploads that wait for their job, on the shelf."""

from contextlib import AbstractContextManager
from pathlib import Path

from fracas.errors import UploadGoneError, UploadLostError
from fracas.media.demux.file import MediaFile
from fracas.storage.shelves import Shelf

ACCEPTED = "accepted"  # release 0.1.0 left them under the name that they arrived with


def accept_upload(shelf: Shelf, arriving: Path) -> None:
    """A janitor that takes the receiving process for dead either comes first or misses the file."""
    try:
        shelf.move_in(arriving, f"uploads/{arriving.stem}.{ACCEPTED}", awaited=True)
    except FileNotFoundError:
        raise UploadLostError("The service was held up, and dropped the upload meanwhile. Send it again.") from None


def open_upload(shelf: Shelf, job_id: str) -> AbstractContextManager[MediaFile]:
    for name in shelf.listing(f"uploads/{job_id}."):
        return shelf.open_video(name)
    raise UploadGoneError("The upload is no longer stored. Send it again.")


def erase_upload(shelf: Shelf, job_id: str) -> None:
    for name in shelf.listing(f"uploads/{job_id}."):
        shelf.remove(name)
