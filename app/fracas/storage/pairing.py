"""A data folder or bucket knows its database. With another one, its files would look ownerless and be erased."""

import re
from contextlib import suppress

import sqlalchemy as sa

from fracas.errors import SettingsError
from fracas.storage.folder import RESULTS
from fracas.storage.shelves import Shelf
from fracas.storage.tables import IdentityRow, JobRow

MARKER = "database-id"
ANY = "any"  # pairs the folder with the next database that it meets


def check_pairing(connection: sa.Connection, shelf: Shelf) -> str:
    """Returns the database's identity."""
    identity = connection.scalars(sa.select(IdentityRow.id)).one()
    marked = None
    with suppress(FileNotFoundError), shelf.open(MARKER) as file:
        marked = file.read().decode(errors="replace").strip()
    if not (marked in (identity, ANY) if marked else _files_agree(connection, shelf)):
        raise SettingsError(
            f"The storage at {shelf.where('')} does not belong to this database. Set FRACAS_DATABASE_URL and "
            "FRACAS_DATA_DIR (or FRACAS_STORAGE_URL) as they were before. If one of the two is lost for good, write "
            f"{ANY} into {shelf.where(MARKER)}; uploads that this database does not know are then erased."
        )
    return identity


def _files_agree(connection: sa.Connection, shelf: Shelf) -> bool:
    """For a new folder, or one of release 0.1.0."""
    names = (name for folder in ("uploads", *RESULTS) for name in shelf.listing(f"{folder}/"))
    if owners := {match[1] for name in names if (match := re.search(r"/([0-9a-f]{32})\.", name))}:
        return not owners.isdisjoint(connection.scalars(sa.select(JobRow.id)))
    with_files = (JobRow.status == "succeeded") | ((JobRow.source_kind == "upload") & JobRow.finished_at.is_(None))
    return not connection.scalar(sa.select(sa.exists().where(with_files)))
