"""Starting and stopping a process."""

import gc
import logging
import os
import signal
import socket
from types import FrameType

import uvicorn
from prometheus_client import REGISTRY

from fracas.api.access import is_loopback
from fracas.api.app import create_app
from fracas.api.service import Service
from fracas.errors import SettingsError
from fracas.jobs.metrics import QueueCollector
from fracas.logs import log_as_json
from fracas.settings import Settings

log = logging.getLogger(__name__)


def run(settings: Settings, host: str, port: int, *, api: bool, worker: bool) -> None:
    if not settings.api_keys and not is_loopback(host):
        raise SettingsError(f"Listening on {host} would let anyone use this service. Set FRACAS_API_KEYS first.")
    log_as_json(settings.log_level)
    listener = _bind(host, port)  # first, so that a port in use stops start-up before any job is taken
    service = Service(settings, api=api, worker=worker)
    REGISTRY.register(QueueCollector(service.storage))

    class Server(uvicorn.Server):
        def handle_exit(self, sig: int, frame: FrameType | None) -> None:
            service.begin_stopping()
            super().handle_exit(sig, frame)

    config = uvicorn.Config(
        create_app(service, api=api),
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        timeout_graceful_shutdown=round(settings.shutdown_seconds) + 2,
    )
    server = Server(config)
    # uvicorn hands signals back when it is done; a repeated one must not cut the hand-back short.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, server.handle_exit)
    address = f"[{host}]" if ":" in host else host
    log.info(
        "listening", extra={"url": f"http://{address}:{listener.getsockname()[1]}", "process_id": service.heartbeat.id}
    )
    gc.freeze()  # or each full collection goes through all that start-up has loaded, and holds every request up
    try:
        server.run([listener])
    finally:
        service.stop()
    log.info("stopped")
    os._exit(0)  # a thread may still be waiting for a webhook's receiver


def _bind(host: str, port: int) -> socket.socket:
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(
            host, port, socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_STREAM
        )[0]
        listener = socket.socket(family, kind, protocol)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    except OSError as error:
        raise SettingsError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --host or --port."
        ) from None
    return listener
