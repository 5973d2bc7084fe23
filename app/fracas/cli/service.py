"""fracas serve and fracas worker, and other commands' way to the service's data."""

from typing import TYPE_CHECKING, Annotated

import typer

from fracas.errors import SettingsError
from fracas.settings import Settings, load_settings

if TYPE_CHECKING:
    from fracas.jobs.store import JobStore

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


def existing_store(settings: Settings) -> "JobStore":
    from fracas.jobs.catching_up import open_store

    if not (settings.data_dir / "uploads").is_dir():
        raise SettingsError(
            f"No service has run in {settings.data_dir}. Give this command its FRACAS_DATA_DIR and other settings."
        )
    return open_store(settings)
