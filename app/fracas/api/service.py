"""What a running process owns, for the routes to use."""

import logging
import math
import time
from typing import Annotated

import anyio
from fastapi import Depends, Request

from fracas.errors import UnknownModelError
from fracas.jobs.catching_up import open_store
from fracas.jobs.worker.heartbeat import Heartbeat
from fracas.jobs.worker.repeating import Repeater, round_seconds
from fracas.jobs.worker.sweeping import sweep_folder
from fracas.jobs.worker.worker import Worker
from fracas.model.folder import load_model, model_folders
from fracas.model.model import Model
from fracas.settings import Settings
from fracas.titles.policies import Policies
from fracas.titles.policy_store import policies_in_force

LAST_FLUSH_SECONDS = 10
PREVIEW_THREADS = 100

log = logging.getLogger(__name__)


class Service:
    """Once built, its models are loaded and its database is migrated."""

    def __init__(self, settings: Settings, *, api: bool, worker: bool) -> None:
        self.settings = settings
        self.models = {name: load_model(name, settings) for name in model_folders(settings)}
        self.default_model = load_model(settings.model, settings).name
        self.store = open_store(settings, own_policies=api)
        self.storage = self.store.storage
        self.heartbeat = Heartbeat(self.storage)
        self._worker = Worker(self.store, self.heartbeat.id, self.default_model) if worker else None
        self._sweeper = Repeater(lambda: sweep_folder(self.storage), round_seconds(settings))
        self.preview_threads = anyio.CapacityLimiter(PREVIEW_THREADS)
        self.stop_by = math.inf  # on the monotonic clock, once told to stop

    def model(self, name: str | None) -> Model:
        if (name or self.default_model) not in self.models:
            raise UnknownModelError(f"There is no model of that name. Choose from {', '.join(self.models)}.")
        return self.models[name or self.default_model]

    def policies(self) -> Policies:
        with self.storage.database.reading() as session:
            return policies_in_force(session)[1]

    def begin_stopping(self) -> None:
        self.stop_by = min(self.stop_by, time.monotonic() + self.settings.shutdown_seconds)

    def stop(self) -> None:
        self.begin_stopping()
        if self._worker:
            self._worker.stop(max(self.stop_by - time.monotonic(), 0))
        self._sweeper.stop()
        self.heartbeat.stop()
        if not self.storage.database.flush(LAST_FLUSH_SECONDS):
            log.warning("another program has the database open, so fracas.sqlite is whole only with its -wal file")


async def _service(request: Request) -> Service:
    return request.app.state.service


Running = Annotated[Service, Depends(_service)]
