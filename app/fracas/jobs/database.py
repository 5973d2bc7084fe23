"""Fracas's tables, beside DBOS's in one database so that a job and its place in the queue commit together."""

import sqlite3
import uuid
from typing import Any

import sqlalchemy as sa
from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions
from filelock import FileLock

from fracas.errors import SettingsError, UnavailableError
from fracas.settings import Settings

SCHEMA_VERSION = 1
APPLICATION = "fracas"
APPLICATION_VERSION = "1"  # constant, or an upgrade would strand the jobs queued before it
JOB_QUEUE, WAITED_QUEUE, WEBHOOK_QUEUE = "jobs", "waited", "webhooks"
RUN_JOB, SEND_WEBHOOK = "run_job", "send_webhook"
OUTAGES = (sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.TimeoutError)
MIGRATION_LOCK = 0x667261636173

metadata = sa.MetaData()
schema = sa.Table("fracas_schema", metadata, sa.Column("version", sa.Integer, primary_key=True, autoincrement=False))
jobs = sa.Table(
    "fracas_jobs",
    metadata,
    sa.Column("position", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
    sa.Column("id", sa.Text, nullable=False, unique=True),
    sa.Column("reference", sa.Text, index=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("status", sa.Text, nullable=False, index=True),
    sa.Column("progress", sa.Double, nullable=False, default=0),
    sa.Column("model_name", sa.Text, nullable=False),
    sa.Column("model_version", sa.Text, nullable=False),
    sa.Column("source_kind", sa.Text, nullable=False),
    sa.Column("source", sa.Text),
    sa.Column("idempotency_key", sa.Text, unique=True),
    sa.Column("fingerprint", sa.Text),
    sa.Column("waiter", sa.Text, index=True),
    sa.Column("queue", sa.Text, nullable=False),
    sa.Column("workflow_id", sa.Text, index=True),  # the one that is to move the job or its webhook on
    sa.Column("attempt", sa.Text),  # only its holder may report progress or a result
    sa.Column("attempts", sa.Integer, nullable=False, default=0),
    sa.Column("worker", sa.Text),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("started_at", sa.Double),
    sa.Column("finished_at", sa.Double, index=True),
    sa.Column("summary", sa.JSON),
    sa.Column("error", sa.JSON),
    sa.Column("callback_url", sa.Text),
    sa.Column("webhook_status", sa.Text, index=True),
    sa.Column("webhook_attempts", sa.Integer, nullable=False, default=0),
    sa.Column("webhook_error", sa.Text),
)
reports = sa.Table(
    "fracas_reports",
    metadata,
    sa.Column("job_id", sa.ForeignKey(jobs.c.id, ondelete="CASCADE"), primary_key=True),
    sa.Column("zlib_json", sa.LargeBinary, nullable=False),
)
verdicts = sa.Table(
    "fracas_verdicts",
    metadata,
    sa.Column("job_id", sa.ForeignKey(jobs.c.id, ondelete="CASCADE"), primary_key=True),
    sa.Column("shot", sa.Integer, primary_key=True),
    sa.Column("start_seconds", sa.Double, nullable=False),
    sa.Column("end_seconds", sa.Double, nullable=False),
    sa.Column("verdict", sa.Text, nullable=False),
    sa.Column("given_at", sa.Double, nullable=False),
)
processes = sa.Table(
    "fracas_processes",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("beats", sa.BigInteger, nullable=False),
)


class Database:
    def __init__(self, settings: Settings) -> None:
        url = _url(settings)
        self.url = url.render_as_string(hide_password=False)
        sqlite = url.get_backend_name() == "sqlite"
        self.engine = sa.create_engine(
            url,
            pool_pre_ping=not sqlite,
            pool_timeout=10,
            hide_parameters=True,
            connect_args={"timeout": 30} if sqlite else {"connect_timeout": 3, "tcp_user_timeout": 10_000},
        )
        if sqlite:
            sa.event.listen(self.engine, "connect", _prepare_sqlite)
        try:
            with FileLock(settings.data_dir / "migration.lock"):
                self._migrate()
        except sa.exc.DatabaseError as error:
            cause = str(error.orig).strip().splitlines()[0]
            raise UnavailableError(f"The database cannot be opened ({cause}). Check FRACAS_DATABASE_URL.") from None
        self.dbos = DBOSClient(
            system_database_url=self.url,
            system_database_engine=self.engine,
            serializer=DBOSPortableJSONSerializer(),
            application_name=APPLICATION,
            retry_connection_errors=False,
        )

    def _migrate(self) -> None:
        with self.engine.begin() as connection:
            if self.engine.name == "postgresql":
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(MIGRATION_LOCK)))
            schema.create(connection, checkfirst=True)
            version = connection.scalar(sa.select(schema.c.version))
            if version is None:
                metadata.create_all(connection)
                connection.execute(schema.insert().values(version=SCHEMA_VERSION))
            elif version > SCHEMA_VERSION:
                raise SettingsError("The database was written by a newer Fracas. Upgrade Fracas to use it.")
        DBOS.migrate(self.url)

    def enqueue(self, connection: sa.Connection, job_id: str, queue: str, delay: float = 0) -> None:
        options: EnqueueOptions = {
            "workflow_name": SEND_WEBHOOK if queue == WEBHOOK_QUEUE else RUN_JOB,
            "queue_name": queue,
            "workflow_id": uuid.uuid4().hex,
            "app_version": APPLICATION_VERSION,
        }
        if delay:
            options["delay_seconds"] = delay
        connection.execute(jobs.update().where(jobs.c.id == job_id).values(workflow_id=options["workflow_id"]))
        self.dbos.enqueue_in_transaction(connection, options, job_id)

    def rows(self, query: sa.Executable) -> list[Any]:
        with self.engine.connect() as connection:
            return list(connection.execute(query))

    def change(self, statement: sa.Executable) -> int:
        """The number of rows changed."""
        with self.engine.begin() as connection:
            return connection.execute(statement).rowcount


def _url(settings: Settings) -> sa.URL:
    if not settings.database_url:
        return sa.URL.create("sqlite", database=str(settings.data_dir.resolve() / "fracas.sqlite"))
    try:
        url = sa.make_url(settings.database_url)
        if url.get_backend_name() in ("postgres", "postgresql"):
            return url.set(drivername="postgresql+psycopg")
        if url.get_backend_name() == "sqlite" and url.database:
            return url
    except (sa.exc.ArgumentError, ValueError):
        pass
    raise SettingsError("FRACAS_DATABASE_URL must look like postgresql://user:password@host/database.")


def _prepare_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = "IMMEDIATE"
    for pragma in ("journal_mode=WAL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")
