"""A database and the files that belong with it, opened together."""

from fracas.settings import Settings
from fracas.storage.database import Database
from fracas.storage.file_store import file_store_of
from fracas.storage.folder import DataFolder
from fracas.storage.migrate import migrate_queues
from fracas.storage.pairing import MARKER, migrate_paired
from fracas.storage.queues import Queues
from fracas.storage.results import Results


class Storage:
    """Once built, its database is up to date and belongs with its folder."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.folder = DataFolder(settings)
        self.files = file_store_of(settings)
        self.results = Results(self.files)
        self.database = Database(settings)
        with self.folder.start_up_lock():
            self.files.write(MARKER, f"{migrate_paired(self.database, self.files)}\n".encode())
            self.queues = Queues(self.database, migrate_queues(self.database))
