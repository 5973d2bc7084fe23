"""The data folder. Every name in it says who owns the file, so that leftovers can be told from work in progress."""

import shutil
import zipfile
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from fracas.errors import UploadLostError
from fracas.settings import Settings

ACCEPTED = "accepted"
RESULTS = ("thumbnails", "measurements", "likeness")  # each a folder of <video>.zip
RESERVE_PIECES, PIECE_BYTES = 8, 2**21
FULL_BYTES = 2**20


class DataFolder:
    def __init__(self, settings: Settings) -> None:
        self.root = settings.data_dir.resolve()
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.database_id = self.root / "database-id"
        self.uploads = self.root / "uploads"  # <job>.<the process that is receiving it>, then <job>.accepted
        self.attempts = self.root / "attempts"  # <job>.<attempt>/
        self._reserve = [self.root / f".reserve-{number}" for number in range(RESERVE_PIECES)]
        for name in ("uploads", "attempts", *RESULTS):
            (self.root / name).mkdir(mode=0o700, exist_ok=True)
        self.spend_reserve()
        self.fill_reserve()

    def start_up_lock(self) -> FileLock:
        return FileLock(self.root / "migration.lock")

    def job_ids(self) -> set[str]:
        """Of every job that has a lasting file here."""
        return {path.stem for name in ("uploads", *RESULTS) for path in owned_files(self.root / name)}

    def arriving_upload(self, job_id: str, process_id: str) -> Path:
        return self.uploads / f"{job_id}.{process_id}"

    def accept_upload(self, arriving: Path) -> None:
        """A janitor that takes the receiving process for dead either comes first or misses the file."""
        try:
            arriving.rename(arriving.with_suffix(f".{ACCEPTED}"))
        except FileNotFoundError:
            raise UploadLostError("The service was held up, and dropped the upload meanwhile. Send it again.") from None

    def upload(self, job_id: str) -> Path:
        for path in self.uploads.glob(f"{job_id}.*"):
            return path
        raise UploadLostError("The upload is no longer in the data folder. Send it again.")

    def attempt_folder(self, job_id: str, attempt: str) -> Path:
        return self.attempts / f"{job_id}.{attempt}"

    def result(self, kind: str, video_id: str) -> Path:
        return self.root / kind / f"{video_id}.zip"

    def keep_results(self, video_id: str, attempt_folder: Path) -> None:
        for kind in RESULTS:
            with suppress(FileNotFoundError):  # a re-score makes none, and an earlier try may have moved it
                (attempt_folder / f"{kind}.zip").replace(self.result(kind, video_id))

    def thumbnail(self, video_id: str, shot: int) -> bytes | None:
        with suppress(FileNotFoundError, KeyError), zipfile.ZipFile(self.result("thumbnails", video_id)) as archive:
            return archive.read(f"{shot}.jpg")
        return None

    def thumbnails(self, video_id: str) -> dict[int, bytes]:
        with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(self.result("thumbnails", video_id)) as archive:
            return {int(name.removesuffix(".jpg")): archive.read(name) for name in archive.namelist()}
        return {}

    def erase_results(self, video_id: str, *, keep_likeness: bool = False) -> None:
        for kind in RESULTS:
            if not (keep_likeness and kind == "likeness"):
                remove(self.result(kind, video_id))

    def erase_video(self, job_id: str) -> None:
        for path in (*self.uploads.glob(f"{job_id}.*"), *self.attempts.glob(f"{job_id}.*")):
            remove(path)

    def free_bytes(self) -> int:
        return shutil.disk_usage(self.root).free

    def is_full(self) -> bool:
        return self.free_bytes() < FULL_BYTES

    def fill_reserve(self) -> None:
        """Holds some space back, so that on a full disk the service can still start and jobs can be deleted."""
        for piece in self._reserve:
            if not piece.exists() and self.free_bytes() > 2 * RESERVE_PIECES * PIECE_BYTES:
                piece.write_bytes(bytes(PIECE_BYTES))

    def spend_reserve(self) -> None:
        """A piece at a time, since whatever filled the disk may take it too."""
        if self.is_full() and (piece := next(filter(Path.exists, self._reserve), None)):
            remove(piece)


def owned_files(folder: Path) -> list[Path]:
    return list(folder.glob("[0-9a-f]" * 32 + ".*"))


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        with suppress(FileNotFoundError, NotADirectoryError):
            path.unlink()
