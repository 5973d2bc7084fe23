"""Connections and transactions, on SQLite or PostgreSQL."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress

import sqlalchemy as sa
from sqlalchemy.orm import Session

from fracas.errors import DatabaseAwayError, DatabaseFullError, SettingsError
from fracas.settings import Settings

POSTGRES_DISK_FULL = "53100"
SQLITE_DISK_FULL = {"SQLITE_FULL", "SQLITE_IOERR_SHMSIZE"}
FLUSH_WAIT_SECONDS = 0.25  # writers are held up meanwhile


class Database:
    def __init__(self, settings: Settings) -> None:
        url = _url(settings)
        self.url = url.render_as_string(hide_password=False)
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self.engine = sa.create_engine(
            url,
            pool_pre_ping=not self.is_sqlite,
            pool_timeout=10,
            hide_parameters=True,
            connect_args={"timeout": 30} if self.is_sqlite else {"connect_timeout": 3, "tcp_user_timeout": 10_000},
        )
        if self.is_sqlite:
            sa.event.listen(self.engine, "connect", _prepare_sqlite)
            self._begin = "BEGIN IMMEDIATE"
        else:  # a frozen process must not keep its locks
            self._begin = f"SET LOCAL idle_in_transaction_session_timeout = '{settings.worker_timeout_seconds + 5:g}s'"
        # SQLite's own waiting is by sleeps that grow, which starves some of many writers.
        self._turn = threading.Lock() if self.is_sqlite else nullcontext()

    @contextmanager
    def reading(self) -> Iterator[Session]:
        with named_outages(), Session(self.engine, expire_on_commit=False) as session:
            yield session

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """One transaction. They do not nest."""
        with self._turn, self.reading() as session, session.begin():
            session.execute(sa.text(self._begin))
            yield session

    def flush(self, seconds: float = FLUSH_WAIT_SECONDS) -> bool:
        """Move SQLite's log into its file. Until then the file is not whole, and the log holds what was deleted."""
        if not self.is_sqlite:
            return True
        path = str(self.engine.url.database)
        with suppress(sqlite3.OperationalError), closing(sqlite3.connect(path, seconds)) as connection:
            return not connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
        return False


@contextmanager
def named_outages() -> Iterator[None]:
    """Tells a database that is away or full, which passes, from a fault of ours."""
    try:
        yield
    except (sa.exc.DBAPIError, sa.exc.TimeoutError) as error:
        cause = getattr(error, "orig", None)
        code = getattr(cause, "sqlite_errorname", None) or getattr(cause, "sqlstate", None)
        if code == POSTGRES_DISK_FULL or code in SQLITE_DISK_FULL:
            raise DatabaseFullError("The database's disk is full. Delete jobs or free some space.") from error
        passing = isinstance(error, sa.exc.OperationalError | sa.exc.InterfaceError | sa.exc.TimeoutError)
        if (passing and code != "SQLITE_ERROR") or getattr(error, "connection_invalidated", False):
            raise DatabaseAwayError("The database is unreachable. Try again shortly.") from error
        raise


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
