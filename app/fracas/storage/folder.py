"""The data folder. Every name in it says who owns the file, so that leftovers can be told from work in progress."""

import shutil
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from fracas.settings import Settings

UPLOADS, LIKENESS = "uploads", "likeness"
RESULTS = ("thumbnails", "measurements", LIKENESS, "previews")  # each a folder of <video>.zip
RESERVE_PIECES, PIECE_BYTES = 8, 2**21
FULL_BYTES = 2**20


class DataFolder:
    def __init__(self, settings: Settings) -> None:
        self.root = settings.data_dir.resolve()
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.uploads = self.root / UPLOADS  # <job>.<the process that is receiving it>
        self.attempts = self.root / "attempts"  # <job>.<attempt>/
        self._reserve = [self.root / f".reserve-{number}" for number in range(RESERVE_PIECES)]
        for name in (UPLOADS, "attempts", *([] if settings.storage_url else RESULTS)):
            (self.root / name).mkdir(mode=0o700, exist_ok=True)
        self.spend_reserve()
        self.fill_reserve()

    def start_up_lock(self) -> FileLock:
        return FileLock(self.root / "migration.lock")

    def arriving_upload(self, job_id: str, process_id: str) -> Path:
        return self.uploads / f"{job_id}.{process_id}"

    def attempt_folder(self, job_id: str, attempt: str) -> Path:
        return self.attempts / f"{job_id}.{attempt}"

    def erase_attempts(self, job_id: str) -> None:
        for path in self.attempts.glob(f"{job_id}.*"):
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
