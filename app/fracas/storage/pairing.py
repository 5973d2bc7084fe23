"""A data folder or bucket knows its database. With another one, its files would look ownerless and be erased."""

import re
from contextlib import suppress
from typing import NamedTuple

import sqlalchemy as sa

from fracas.errors import SettingsError
from fracas.storage.database import Database
from fracas.storage.file_store import FileStore
from fracas.storage.folder import RESULTS, UPLOADS
from fracas.storage.migrate import migrating
from fracas.storage.tables import IdentityRow, JobRow

MARKER = "database-id"
ANY = "any"  # pairs the folder with the next database that it meets


class _Contents(NamedTuple):
    marker: str | None
    owners: set[str]  # of its files, if it has no marker


def migrate_paired(database: Database, files: FileStore) -> str:
    """Migrates the database only if it is the file store's own. Returns its identity."""
    contents = _contents(files)  # first, since the migration holds a lock
    while True:
        try:
            with migrating(database) as connection:
                return _checked_identity(connection, contents, files)
        except SettingsError:
            before, contents = contents, _contents(files)
            if contents == before:  # else another machine has paired them meanwhile
                raise


def _contents(files: FileStore) -> _Contents:
    with suppress(FileNotFoundError), files.open(MARKER) as file:
        if marker := file.read().decode(errors="replace").strip():
            return _Contents(marker, set())
    names = (name for folder in (UPLOADS, *RESULTS) for name in files.listing(f"{folder}/"))
    return _Contents(None, {match[1] for name in names if (match := re.search(r"/([0-9a-f]{32})\.", name))})


def _checked_identity(connection: sa.Connection, contents: _Contents, files: FileStore) -> str:
    identity = connection.scalars(sa.select(IdentityRow.id)).one()
    if not (contents.marker in (identity, ANY) if contents.marker else _files_agree(connection, contents.owners)):
        raise SettingsError(
            f"The storage at {files.where('')} does not belong to this database. Set FRACAS_DATABASE_URL and "
            "FRACAS_DATA_DIR (or FRACAS_STORAGE_URL) as they were before. If one of the two is lost for good, write "
            f"{ANY} into {files.where(MARKER)}; uploads that this database does not know are then erased."
        )
    return identity


def _files_agree(connection: sa.Connection, owners: set[str]) -> bool:
    """For a new folder, or one of release 0.1.0."""
    if owners:
        return not owners.isdisjoint(connection.scalars(sa.select(JobRow.id)))
    with_files = (JobRow.status == "succeeded") | ((JobRow.source_kind == "upload") & JobRow.finished_at.is_(None))
    return not connection.scalar(sa.select(sa.exists().where(with_files)))
