"""A data folder knows its database. With another one, its files would look ownerless and be erased."""

import sqlalchemy as sa

from fracas.errors import SettingsError
from fracas.files import write_atomically
from fracas.storage.database import Database
from fracas.storage.folder import DataFolder
from fracas.storage.tables import IdentityRow, JobRow


def check_pairing(database: Database, folder: DataFolder) -> None:
    with database.reading() as session:
        identity = session.scalars(sa.select(IdentityRow.id)).one()
        if folder.database_id.exists():
            paired = folder.database_id.read_text().strip() == identity
        else:  # a new folder, or one of release 0.1.0
            known = set(session.scalars(sa.select(JobRow.id)))
            with_files = (JobRow.status == "succeeded") | (
                (JobRow.source_kind == "upload") & JobRow.finished_at.is_(None)
            )
            owners = folder.job_ids()
            paired = bool(owners & known) if owners else not session.scalar(sa.select(sa.exists().where(with_files)))
            if paired:
                write_atomically(folder.database_id, f"{identity}\n".encode())
    if not paired:
        raise SettingsError(
            f"The data folder {folder.root} does not belong to this database. Set FRACAS_DATABASE_URL and "
            "FRACAS_DATA_DIR as they were before. If one of the two is lost for good, write "
            f"{identity} into {folder.database_id}; uploads that this database does not know are then erased."
        )
