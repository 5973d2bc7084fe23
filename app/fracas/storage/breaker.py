"""A circuit breaker: calls to a dependency that hangs are refused at once, so that they cannot take every thread."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from fracas.errors import OutageError

T = TypeVar("T")
SLOW_SECONDS = 0.5  # a quicker failure holds nobody up
RETRY_SECONDS = 1


def despite_outages(action: Callable[[], T]) -> T:
    while True:
        with suppress(OutageError):
            return action()
        time.sleep(RETRY_SECONDS)


class Breaker:
    """After a slow failure it stays open until `probe` succeeds, on a thread of its own."""

    def __init__(self, probe: Callable[[], object]) -> None:
        self._probe, self._probing = probe, threading.Lock()
        self._outage: OutageError | None = None

    def check(self) -> None:
        if outage := self._outage:
            raise type(outage)(str(outage))

    @contextmanager
    def guarding(self) -> Iterator[None]:
        self.check()
        started = time.monotonic()
        try:
            yield
        except OutageError as outage:
            if time.monotonic() - started > SLOW_SECONDS and self._probing.acquire(blocking=False):
                self._outage = outage
                threading.Thread(target=self._close_when_it_answers, daemon=True).start()
            raise

    def _close_when_it_answers(self) -> None:
        try:
            despite_outages(self._probe)
        finally:
            self._outage = None
            self._probing.release()
