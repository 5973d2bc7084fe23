"""Connections and transactions, on SQLite or PostgreSQL."""

import sqlite3
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from typing import Any, TypeVar

import sqlalchemy as sa
from sqlalchemy.orm import Session

from fracas.errors import DatabaseAwayError, DatabaseFullError, SettingsError
from fracas.settings import Settings
from fracas.storage import postgres
from fracas.storage.breaker import Breaker

T = TypeVar("T")
POSTGRES_DISK_FULL, POSTGRES_READ_ONLY = "53100", "25006"  # it is the latter during a failover
SQLITE_DISK_FULL = {"SQLITE_FULL", "SQLITE_IOERR_SHMSIZE"}
SQLITE_WAIT_SECONDS = 7  # for the write lock
FLUSH_WAIT_SECONDS = 0.25  # writers are held up meanwhile
AWAY = "The database is unreachable. Try again shortly."


class Database:
    """No call waits 10 s for it."""

    def __init__(self, settings: Settings) -> None:
        url = _url(settings)
        self.url = url.render_as_string(hide_password=False)
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self.engine_options: dict[str, Any] = {"hide_parameters": True}
        self.engine_options |= {} if self.is_sqlite else postgres.ENGINE_OPTIONS
        self.engine = self._engine(self.engine_options | ({"max_overflow": -1} if self.is_sqlite else {}))
        self.patient_engine = self._engine({"hide_parameters": True, "poolclass": sa.NullPool})  # for migrations
        # A frozen process must not keep its locks, and a client that has given up must not go on waiting for one.
        self._postgres_limits = (
            f"SET LOCAL idle_in_transaction_session_timeout = '{settings.worker_timeout_seconds + 5:g}s';"
            f"SET LOCAL lock_timeout = '{postgres.ANSWER_SECONDS - 1}s'"
        )
        self._turn = threading.Lock()  # SQLite's own waiting is by sleeps that grow, which starves some of many writers
        self._breaker = Breaker(self._probe)

    def _engine(self, options: dict[str, Any]) -> sa.Engine:
        engine = sa.create_engine(self.url, connect_args={"timeout": 30} if self.is_sqlite else {}, **options)
        if self.is_sqlite:
            sa.event.listen(engine, "connect", _prepare_sqlite)
        return engine

    @contextmanager
    def reading(self) -> Iterator[Session]:
        # In SQLite, no lock holds a reader up.
        with nullcontext() if self.is_sqlite else self._breaker.guarding(), self._session() as session:
            yield session

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """One transaction. They do not nest."""
        with self._breaker.guarding(), self._transaction() as session:
            yield session

    def write(self, change: Callable[[Session], T], *, keep: bool = True) -> T:
        """One transaction, which is rolled back and run again whenever `change` needs something `fetched`."""
        found: dict[Hashable, object] = {}
        while True:
            try:
                with self.writing() as session:
                    session.info[fetched] = found
                    result = change(session)
                    if not keep:
                        session.rollback()
                    return result
            except _NotFetchedError as lacking:
                key, fetch = lacking.args
            found[key] = fetch()

    def _probe(self) -> None:
        with self._transaction():
            pass

    @contextmanager
    def _session(self) -> Iterator[Session]:
        with named_outages(), Session(self.engine, expire_on_commit=False) as session:
            yield session

    @contextmanager
    def _transaction(self) -> Iterator[Session]:
        turn = self._sqlite_turn() if self.is_sqlite else nullcontext([self._postgres_limits])
        with turn as opening, self._session() as session, session.begin():
            for statement in opening:
                session.execute(sa.text(statement))
            yield session

    @contextmanager
    def _sqlite_turn(self) -> Iterator[list[str]]:
        """Gives the statements that open a transaction in the time that is left."""
        deadline = time.monotonic() + SQLITE_WAIT_SECONDS
        if not self._turn.acquire(timeout=SQLITE_WAIT_SECONDS):
            raise DatabaseAwayError(AWAY)
        try:
            yield [f"PRAGMA busy_timeout = {max(deadline - time.monotonic(), 1) * 1000:.0f}", "BEGIN IMMEDIATE"]
        finally:
            self._turn.release()

    def flush(self, seconds: float = FLUSH_WAIT_SECONDS) -> bool:
        """Move SQLite's log into its file. Until then the file is not whole, and the log holds what was deleted."""
        if not self.is_sqlite:
            return True
        path = str(self.engine.url.database)
        with suppress(sqlite3.OperationalError), closing(sqlite3.connect(path, seconds)) as connection:
            return not connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
        return False


class _NotFetchedError(Exception):
    pass


def fetched(session: Session, key: Hashable, fetch: Callable[[], T]) -> T:
    """What `fetch` gives, inside Database.write. It is called while no lock is held, so it may use the network."""
    if key not in session.info[fetched]:
        raise _NotFetchedError(key, fetch)
    return session.info[fetched][key]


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
        if (
            (passing and code != "SQLITE_ERROR")
            or code == POSTGRES_READ_ONLY
            or getattr(error, "connection_invalidated", False)
        ):
            raise DatabaseAwayError(AWAY) from error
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
