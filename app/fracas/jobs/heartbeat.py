"""Each process shows that it is alive, so that others can take over what a dead one held."""

import logging
import threading
import uuid
from collections.abc import Callable
from contextlib import suppress

from fracas.jobs.database import OUTAGES, Database, processes

BEATS_PER_TIMEOUT = 10

log = logging.getLogger(__name__)


class Repeater:
    """Runs a chore on a thread of its own, through any failure."""

    def __init__(self, chore: Callable[[], None], seconds: float) -> None:
        self._chore, self._seconds = chore, seconds
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._loop, daemon=True)
        self._thread.start()

    def _loop(self) -> None:
        while not self._stopped.wait(self._seconds):
            try:
                self._chore()
            except OUTAGES:
                log.warning("the database is unreachable")
            except Exception:
                log.exception("a background chore failed")

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join(5)


class Heartbeat:
    def __init__(self, database: Database, timeout_seconds: float) -> None:
        self.id = uuid.uuid4().hex
        self._database = database
        self._beat()
        self._repeater = Repeater(self._beat, timeout_seconds / BEATS_PER_TIMEOUT)

    def _beat(self) -> None:
        if not self._database.change(
            processes.update().where(processes.c.id == self.id).values(beats=processes.c.beats + 1)
        ):
            self._database.change(processes.insert().values(id=self.id, beats=0))

    def stop(self) -> None:
        """With its row gone, the others take over at once."""
        self._repeater.stop()
        with suppress(*OUTAGES):
            self._database.change(processes.delete().where(processes.c.id == self.id))
