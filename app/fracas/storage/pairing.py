"""A data folder knows its database. With another one, its files would look ownerless and be erased."""

import sqlalchemy as sa

from fracas.errors import SettingsError
from fracas.storage.folder import DataFolder
from fracas.storage.tables import IdentityRow, JobRow

ANY = "any"  # pairs the folder with the next database that it meets


def check_pairing(connection: sa.Connection, folder: DataFolder) -> str:
    """Returns the database's identity."""
    identity = connection.scalars(sa.select(IdentityRow.id)).one()
    if folder.database_id.exists():
        paired = folder.database_id.read_text().strip() in (identity, ANY)
    else:  # a new folder, or one of release 0.1.0
        known = set(connection.scalars(sa.select(JobRow.id)))
        with_files = (JobRow.status == "succeeded") | ((JobRow.source_kind == "upload") & JobRow.finished_at.is_(None))
        owners = folder.job_ids()
        paired = bool(owners & known) if owners else not connection.scalar(sa.select(sa.exists().where(with_files)))
    if not paired:
        raise SettingsError(
            f"The data folder {folder.root} does not belong to this database. Set FRACAS_DATABASE_URL and "
            "FRACAS_DATA_DIR as they were before. If one of the two is lost for good, write "
            f"{ANY} into {folder.database_id}; uploads that this database does not know are then erased."
        )
    return identity
