"""Results go to standard output; progress and errors go to standard error."""

import logging
import re
import sys
from collections.abc import Iterable
from typing import TypeVar

from rich import box
from rich.console import Console
from rich.progress import Progress, TextColumn, TimeElapsedColumn
from rich.table import Table

from fracas.files import printable

T = TypeVar("T")
PIPED_WIDTH = 160
# Markup is off because file names hold brackets.
results = Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else PIPED_WIDTH)
notices = Console(stderr=True, markup=False, highlight=False, emoji=False)


def plain(text: str) -> str:
    """Without the control characters by which a file name could steer the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "?", printable(text))


def show_notice(message: str, style: str | None = None) -> None:
    notices.print(plain(message), style=style, soft_wrap=True)


def show_error(message: str) -> None:
    show_notice(message, "red")


def show_logs() -> None:
    class Notice(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            show_notice(record.getMessage())

    logging.getLogger("fracas").handlers = [Notice()]
    logging.getLogger("fracas").setLevel(logging.INFO)


def new_table(*columns: str) -> Table:
    return Table(*map(plain, columns), box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)


def progress_bar() -> Progress:
    columns = *Progress.get_default_columns()[1:], TimeElapsedColumn()
    label = TextColumn("{task.description}", markup=False)
    return Progress(
        label, *columns, console=notices, transient=True, disable=not notices.is_terminal, refresh_per_second=4
    )


def tracked(items: Iterable[T], what: str, total: int) -> Iterable[T]:
    if total and not notices.is_terminal:
        show_notice(f"{what} ({total})")
    with progress_bar() as bar:
        yield from bar.track(items, total=total, description=what)
