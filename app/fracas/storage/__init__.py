"""All that the service keeps: a database, and files beside it."""

from fracas.files import write_atomically
from fracas.settings import Settings
from fracas.storage.database import Database
from fracas.storage.folder import DataFolder
from fracas.storage.migrate import migrating
from fracas.storage.pairing import check_pairing
from fracas.storage.queues import Queues


class Storage:
    """Once built, its database is up to date and belongs with its folder."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.folder = DataFolder(settings)
        self.database = Database(settings)
        with self.folder.start_up_lock():
            with migrating(self.database) as connection:
                identity = check_pairing(connection, self.folder)
            write_atomically(self.folder.database_id, f"{identity}\n".encode())
        self.queues = Queues(self.database)
