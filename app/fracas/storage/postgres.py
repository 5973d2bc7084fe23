"""PostgreSQL connections that work through a pooler, and that give up on a server which hangs."""

from typing import Any

import psycopg
import sqlalchemy as sa

CONNECT_SECONDS, ANSWER_SECONDS = 3, 6  # a call may wait for one of each
DEFAULTS: dict[str, Any] = {"connect_timeout": CONNECT_SECONDS, "tcp_user_timeout": 10_000}


class _Connection(psycopg.Connection[Any]):
    """libpq has no such limit, and TCP's own miss a frozen server or proxy, whose kernel still answers."""

    answer_seconds: float | None = None

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        try:
            return super().wait(gen, interval, timeout or self.answer_seconds)
        except psycopg.OperationalError:
            if self.pgconn.transaction_status == psycopg.pq.TransactionStatus.ACTIVE:
                self.close()  # the answer may still come, and would be taken for the next one's
            raise


@sa.event.listens_for(sa.Engine, "do_connect")
def _connect(dialect: sa.Dialect, _: object, arguments: list[Any], options: dict[str, Any]) -> _Connection | None:
    """For every engine, since DBOS makes its own. A pooler would send a prepared statement to another connection."""
    if dialect.driver != "psycopg":
        return None
    return _Connection.connect(*arguments, prepare_threshold=None, **DEFAULTS | options)


def _limit_answers(connection: _Connection, _: object) -> None:
    connection.answer_seconds = ANSWER_SECONDS


ENGINE_OPTIONS = {"pool_pre_ping": True, "pool_timeout": ANSWER_SECONDS, "pool_events": [(_limit_answers, "connect")]}
