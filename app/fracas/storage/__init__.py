"""All that the service keeps: a database, and files beside it."""

from contextlib import suppress

from fracas.errors import OutageError
from fracas.settings import Settings
from fracas.storage.database import Database
from fracas.storage.folder import DataFolder
from fracas.storage.migrate import migrating
from fracas.storage.pairing import MARKER, check_pairing
from fracas.storage.queues import Queues
from fracas.storage.results import Results
from fracas.storage.shelves import shelf_of
from fracas.storage.uploads import erase_upload


class Storage:
    """Once built, its database is up to date and belongs with its folder."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.folder = DataFolder(settings)
        self.shelf = shelf_of(settings)
        self.results = Results(self.shelf)
        self.database = Database(settings)
        with self.folder.start_up_lock():
            with migrating(self.database) as connection:
                identity = check_pairing(connection, self.shelf)
            self.shelf.write(MARKER, f"{identity}\n".encode())
        self.queues = Queues(self.database)

    def erase_video(self, job_id: str) -> None:
        self.folder.erase_video(job_id)
        with suppress(OutageError):  # a janitor finds it later
            erase_upload(self.shelf, job_id)
