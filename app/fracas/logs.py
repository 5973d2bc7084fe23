"""One JSON object a line on standard error, with the ids of the request and the job."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from pythonjsonlogger.json import JsonFormatter

_ids: ContextVar[dict[str, str]] = ContextVar("ids")


@contextmanager
def log_context(**ids: str) -> Iterator[None]:
    token = _ids.set(_ids.get({}) | ids)
    try:
        yield
    finally:
        _ids.reset(token)


def _add_ids(record: logging.LogRecord) -> bool:
    record.__dict__.update(_ids.get({}))
    record.__dict__.pop("color_message", None)  # uvicorn's
    return True


def log_as_json(level: str) -> None:
    handler = logging.StreamHandler()
    names = {"levelname": "level", "name": "logger"}
    handler.setFormatter(JsonFormatter(["levelname", "name", "message"], rename_fields=names, timestamp=True))
    handler.addFilter(_add_ids)
    logging.captureWarnings(True)
    logging.basicConfig(handlers=[handler], level="WARNING", force=True)  # below that, httpx logs whole URLs
    for name in ("fracas", "dbos"):
        logging.getLogger(name).handlers = [handler]
        logging.getLogger(name).propagate = False
    logging.getLogger("fracas").setLevel(level)
