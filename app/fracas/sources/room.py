"""Whether a video that is arriving may go on."""

import shutil
from pathlib import Path

from fracas.errors import DiskFullError, TooLargeError
from fracas.settings import Settings


def check_room(folder: Path, settings: Settings, *, stored: int = 0, coming: int = 0) -> None:
    if stored + coming > settings.max_file_size:
        raise TooLargeError(
            f"The file is over the limit of {settings.max_file_size.human_readable(decimal=True)}. "
            "Send a smaller copy or raise FRACAS_MAX_FILE_SIZE."
        )
    if shutil.disk_usage(folder).free - coming < settings.min_free_disk:
        raise DiskFullError("The data folder has too little free space for this video. Try again later.")
