"""Bringing a database up to date, in one transaction: a crash changes nothing, and a second process waits."""

import time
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

TABLES_LOCK, QUEUES_LOCK = 0x667261636173, 0x667261636174
NO_RIGHT_OR_SCHEMA = {"42501", "3F000"}
SCHEMA_OF_OUR_TABLES = """SELECT nspname FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
    WHERE pg_class.oid = 'fracas_schema'::regclass"""


@contextmanager
def migrating(database: Database) -> Iterator[sa.Connection]:
    """Commits only if the caller finds nothing wrong with the result."""
    config = Config()
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    latest = int(ScriptDirectory.from_config(config).get_heads()[0])
    with _naming_remedies(), database.patient_engine.begin() as connection:
        lock = "BEGIN IMMEDIATE" if database.is_sqlite else f"SELECT pg_advisory_xact_lock({TABLES_LOCK})"
        connection.exec_driver_sql(lock)
        version = _version(connection)
        if version > latest:
            raise SettingsError("The database was written by a newer Fracas. Upgrade Fracas to use it.")
        if version < latest:
            config.attributes["connection"] = connection
            command.upgrade(config, "head")
            connection.execute(sa.update(SchemaRow).values(version=latest))
        yield connection


def migrate_queues(database: Database) -> str | None:
    """Returns the schema of DBOS's tables. It follows that of ours, so that two installations share no queue."""
    if database.is_sqlite:
        with _naming_remedies():
            DBOS.migrate(database.url)
        return None
    with _naming_remedies(), database.patient_engine.connect() as connection:
        ours = connection.exec_driver_sql(SCHEMA_OF_OUR_TABLES).scalar_one()
        schema = "dbos" if ours == "public" else f"{ours}_dbos"
        # DBOS's own lock does not hold through a pooler. A query that waited for ours would block its new indexes.
        while not connection.exec_driver_sql(f"SELECT pg_try_advisory_xact_lock({QUEUES_LOCK})").scalar():
            connection.rollback()
            time.sleep(0.2)
        with _naming_remedies(f'CREATE SCHEMA "{schema}" AUTHORIZATION role, or GRANT CREATE ON DATABASE name TO role'):
            DBOS.migrate(database.url, schema=schema)
    return schema


@contextmanager
def _naming_remedies(grant: str = "GRANT USAGE, CREATE ON SCHEMA name TO role") -> Iterator[None]:
    try:
        yield
    except sa.exc.DBAPIError as error:
        cause = str(error.orig).strip().splitlines()[0]
        if getattr(error.orig, "sqlstate", None) in NO_RIGHT_OR_SCHEMA:
            raise SettingsError(
                f"Fracas may not set up its tables ({cause}). Check that the role in FRACAS_DATABASE_URL owns them, "
                f"and that its search_path names a schema. An administrator can run: {grant}."
            ) from None
        raise UnavailableError(f"The database cannot be opened ({cause}). Check FRACAS_DATABASE_URL.") from None


def _version(connection: sa.Connection) -> int:
    exists = sa.inspect(connection).has_table(SchemaRow.__tablename__)
    return (exists and connection.scalar(sa.select(SchemaRow.version))) or 0
