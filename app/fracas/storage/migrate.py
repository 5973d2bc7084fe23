"""Bringing a database up to date, in one transaction: a crash changes nothing, and a second process waits."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from dbos import DBOS

from fracas.errors import SettingsError, UnavailableError
from fracas.storage.database import Database
from fracas.storage.tables import SchemaRow

POSTGRES_LOCK = 0x667261636173


@contextmanager
def migrating(database: Database) -> Iterator[sa.Connection]:
    """Commits only if the caller finds nothing wrong with the result."""
    config = Config()
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    latest = int(ScriptDirectory.from_config(config).get_heads()[0])
    try:
        with database.engine.begin() as connection:
            lock = "BEGIN IMMEDIATE" if database.is_sqlite else f"SELECT pg_advisory_xact_lock({POSTGRES_LOCK})"
            connection.exec_driver_sql(lock)
            version = _version(connection)
            if version > latest:
                raise SettingsError("The database was written by a newer Fracas. Upgrade Fracas to use it.")
            if version < latest:
                config.attributes["connection"] = connection
                command.upgrade(config, "head")
                connection.execute(sa.update(SchemaRow).values(version=latest))
            yield connection
    except sa.exc.DatabaseError as error:
        cause = str(error.orig).strip().splitlines()[0]
        raise UnavailableError(f"The database cannot be opened ({cause}). Check FRACAS_DATABASE_URL.") from None
    DBOS.migrate(database.url)


def _version(connection: sa.Connection) -> int:
    exists = sa.inspect(connection).has_table(SchemaRow.__tablename__)
    return (exists and connection.scalar(sa.select(SchemaRow.version))) or 0
