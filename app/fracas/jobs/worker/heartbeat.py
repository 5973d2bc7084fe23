"""The processes table. Each process shows that it is alive, so that others can take over what a dead one held."""

import logging
import uuid
from contextlib import suppress

import sqlalchemy as sa

from fracas.errors import OutageError
from fracas.jobs.worker.repeating import Repeater
from fracas.storage.storage import Storage
from fracas.storage.tables import ProcessRow

BEATS_PER_TIMEOUT = 10
LIVING = sa.select(ProcessRow.id)

log = logging.getLogger(__name__)


class Heartbeat:
    def __init__(self, storage: Storage) -> None:
        self.id = uuid.uuid4().hex
        self._storage = storage
        self._missed: dict[tuple[str, int], int] = {}  # our beats since each process's last one
        self._beat()
        self._repeater = Repeater(self._beat, storage.settings.worker_timeout_seconds / BEATS_PER_TIMEOUT)

    def _beat(self) -> None:
        self._storage.folder.fill_reserve()
        with self._storage.database.writing() as session:
            if row := session.get(ProcessRow, self.id, with_for_update=True):
                row.beats += 1
            else:
                session.add(ProcessRow(id=self.id, beats=0))
            beats = [(row.id, row.beats) for row in session.scalars(sa.select(ProcessRow))]
        # Silence is counted in our own beats: clocks differ, and nobody can beat while the database is away.
        self._missed = {beat: self._missed.get(beat, -1) + 1 for beat in beats}
        for (process, count), missed in self._missed.items():
            if missed >= BEATS_PER_TIMEOUT:
                self._remove((ProcessRow.id == process) & (ProcessRow.beats == count))
                log.warning("a process has gone silent", extra={"silent_process": process})

    def _remove(self, which: sa.ColumnElement[bool]) -> None:
        with self._storage.database.writing() as session:
            session.execute(sa.delete(ProcessRow).where(which))

    def stop(self) -> None:
        """With its row gone, the others take over at once."""
        self._repeater.stop()
        with suppress(OutageError):
            self._remove(ProcessRow.id == self.id)
