"""Analysing a source in this process, for someone at this machine."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from fracas.analysis.analyzer import Analyzer
from fracas.analysis.report import Report
from fracas.analysis.scoring import score
from fracas.files import printable
from fracas.sources.source import Source


def analyze_source(analyzer: Analyzer, source: Source, on_progress: Callable[[float], None] = lambda _: None) -> Report:
    with tempfile.TemporaryDirectory() as scratch, source.open(Path(scratch), analyzer.settings) as footage:
        measured = analyzer.measure(footage, on_progress=on_progress, expectations=source.expectations)
    return score(measured, analyzer.model, printable(source.name))
