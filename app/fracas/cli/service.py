"""fracas serve and fracas worker"""

from typing import Annotated

import typer

from fracas.settings import load_settings

Port = Annotated[int, typer.Option(min=0, max=65535)]


def serve(
    host: Annotated[str, typer.Option(help="Any but a loopback address needs FRACAS_API_KEYS.")] = "127.0.0.1",
    port: Port = 8000,
    worker: Annotated[bool, typer.Option(help="Whether this process also analyses.")] = True,
) -> None:
    """Run the HTTP API and the review page, with a worker."""
    from fracas.api.server import run

    run(load_settings(), host, port, api=True, worker=worker)


def worker(
    host: Annotated[str | None, typer.Option(show_default="all addresses with FRACAS_API_KEYS, else loopback")] = None,
    port: Port = 8001,
) -> None:
    """Run a worker alone. The port serves its probes and metrics."""
    from fracas.api.server import run

    settings = load_settings()
    run(settings, host or ("0.0.0.0" if settings.api_keys else "127.0.0.1"), port, api=False, worker=True)
