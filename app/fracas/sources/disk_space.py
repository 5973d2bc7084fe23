"""Whether a video that is arriving may go on."""

import os
import shutil
from contextlib import suppress
from itertools import chain
from pathlib import Path

from fracas.errors import DiskFullError, TooLargeError
from fracas.settings import Settings


def check_disk_space(folder: Path, settings: Settings, *, stored: int = 0, coming: int = 0) -> None:
    if stored + coming > settings.max_file_size:
        raise TooLargeError(
            f"The file is over the limit of {settings.max_file_size.human_readable(decimal=True)}. "
            "Send a smaller copy or raise FRACAS_MAX_FILE_SIZE."
        )
    if free_bytes(folder, settings) - coming < settings.min_free_disk:
        raise DiskFullError("The data folder has too little free space for this video. Try again later.")


def free_bytes(folder: Path, settings: Settings) -> int:
    """A volume's limit, such as Kubernetes sets, need not show in its file system."""
    free = shutil.disk_usage(folder).free
    if settings.scratch_size is None:
        return free
    used = 0
    for parent, _, names in chain(*(os.walk(settings.data_dir / each) for each in ("uploads", "attempts"))):
        for name in names:
            with suppress(FileNotFoundError):
                used += Path(parent, name).stat().st_size
    return max(min(free, settings.scratch_size - used), 0)
