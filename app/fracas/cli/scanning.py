"""How `scan` gets its reports."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import httpx

from fracas.analysis.analyzer import Analyzer
from fracas.analysis.report import Report
from fracas.cli.terminal import progress_bar
from fracas.errors import InvalidRequestError
from fracas.files import printable
from fracas.jobs import pipeline
from fracas.jobs.worker.analysis_process import AnalysisProcess
from fracas.model.model import Model
from fracas.network.addresses import port_of
from fracas.network.buckets import is_s3, parse_s3
from fracas.settings import Settings
from fracas.sources.source import Source

Analyse = Callable[[Source, Callable[[float], None]], Report]


def allowing(addresses: list[str], settings: Settings) -> Settings:
    """What the user has typed may be read, although it is private."""
    try:
        urls = [httpx.URL(each) for each in addresses if not is_s3(each)]
    except httpx.InvalidURL:
        raise InvalidRequestError("A URL must be a valid http:// or https:// address.") from None
    hosts = [*settings.allowed_hosts, *(f"{url.host}:{port_of(url)}" for url in urls)]
    buckets = [*settings.s3_buckets, *(parse_s3(each).bucket for each in addresses if is_s3(each))]
    return settings.model_copy(update={"allowed_hosts": hosts, "s3_buckets": buckets})


@contextmanager
def analyser(model: Model, model_name: str, settings: Settings, *, isolated: bool) -> Iterator[Analyse]:
    """Several videos go to a child process, so that one that crashes the decoder does not stop the rest."""
    if not isolated:
        analyzer = Analyzer(model, settings)
        yield lambda source, on_progress: pipeline.analyse(analyzer, source, on_progress).report
        return
    process = AnalysisProcess(settings)
    try:
        process.load(model_name)
        yield lambda source, on_progress: process.analyze(source, model_name, on_progress=on_progress).report
    finally:
        process.stop()


def analyse_with_bar(analyse: Analyse, source: Source, description: str) -> Report:
    with progress_bar() as bar:
        task = bar.add_task(description, total=1)
        report = analyse(source, lambda share: bar.update(task, completed=share))
    report.video.path = printable(source.location) if source.kind == "file" else None
    return report
