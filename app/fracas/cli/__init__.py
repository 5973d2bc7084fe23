"""The `fracas` command. Each command imports what it needs only when run, which keeps start-up quick."""

import sys

import typer

from fracas.cli import models, rescore, scan, service, training
from fracas.cli.terminal import show_error, show_logs
from fracas.errors import FracasError

app = typer.Typer(
    help="Rank the shots of a video by how likely each is to be violent.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    scan.scan,
    service.serve,
    service.worker,
    rescore.rescore,
    training.train,
    training.adapt,
    training.evaluate,
):
    app.command()(command)
app.add_typer(models.app, name="models")


def main() -> None:
    show_logs()
    try:
        app(prog_name="fracas")
    except (FracasError, OSError) as error:
        show_error(str(error))
        sys.exit(1)
