"""Work that goes on through failures."""

import logging
import threading
from collections.abc import Callable

from fracas.errors import OutageError
from fracas.settings import Settings

MAX_ROUND_SECONDS = 2.0

log = logging.getLogger(__name__)


def round_seconds(settings: Settings) -> float:
    return min(MAX_ROUND_SECONDS, settings.worker_timeout_seconds / 5)


class Repeater:
    """Runs a chore on a thread of its own."""

    def __init__(self, chore: Callable[[], None], seconds: float) -> None:
        self._chore, self._seconds = chore, seconds
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._loop, daemon=True)
        self._thread.start()

    def _loop(self) -> None:
        while not self._stopped.wait(self._seconds):
            try:
                self._chore()
            except OutageError as error:
                log.warning(str(error))
            except Exception:
                log.exception("a background chore failed")

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join(5)
