"""The data folder. Every name in it says who owns the file, so that leftovers can be told from work in progress."""

import shutil
import zipfile
from contextlib import suppress
from pathlib import Path

from fracas.errors import DiskFullError, TooLargeError
from fracas.settings import Settings


class Storage:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        root = settings.data_dir.resolve()
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.uploads = root / "uploads"  # <job>.<process that received it>
        self.attempts = root / "attempts"  # <job>.<attempt>/
        self._thumbnails = root / "thumbnails"  # <job>.zip
        for folder in (self.uploads, self.attempts, self._thumbnails):
            folder.mkdir(mode=0o700, exist_ok=True)

    def upload(self, job_id: str, process_id: str) -> Path:
        return self.uploads / f"{job_id}.{process_id}"

    def find_upload(self, job_id: str) -> Path:
        return next(self.uploads.glob(f"{job_id}.*"), self.uploads / job_id)

    def attempt_folder(self, job_id: str, attempt: str) -> Path:
        return self.attempts / f"{job_id}.{attempt}"

    def thumbnails(self, job_id: str) -> Path:
        return self._thumbnails / f"{job_id}.zip"

    def thumbnail(self, job_id: str, shot: int) -> bytes | None:
        with suppress(FileNotFoundError, KeyError), zipfile.ZipFile(self.thumbnails(job_id)) as archive:
            return archive.read(f"{shot}.jpg")
        return None

    def erase_video(self, job_id: str) -> None:
        for path in (*self.uploads.glob(f"{job_id}.*"), *self.attempts.glob(f"{job_id}.*")):
            remove(path)

    def check_size(self, size: int) -> None:
        if size > self.settings.max_file_size:
            raise TooLargeError(
                f"The file is over the limit of {self.settings.max_file_size.human_readable(decimal=True)}. "
                "Send a smaller copy or raise FRACAS_MAX_FILE_SIZE."
            )

    def check_room(self, size: int = 0) -> None:
        if shutil.disk_usage(self.uploads).free - size < self.settings.min_free_disk:
            raise DiskFullError("The data folder has too little free space for this video. Try again later.")


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
