"""Fracas ranks the shots of a video by how likely each is to be violent."""

import os
from os import PathLike
from typing import TYPE_CHECKING

from fracas.errors import FracasError

if TYPE_CHECKING:
    from fracas.analysis.report import Report

__all__ = ["FracasError", "analyze"]

# These libraries report to their makers unless told otherwise before they are imported.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")


def analyze(path: str | PathLike[str], model: str | PathLike[str] = "default") -> "Report":
    """Analyse a video or a manifest with a model given by name or folder. Raises FracasError if it cannot."""
    # Imported here so that the API process and `fracas --help` do not load the decoder.
    from pathlib import Path

    from fracas.analysis.analyzer import Analyzer
    from fracas.jobs.pipeline import analyse
    from fracas.model.folder import load_model
    from fracas.settings import load_settings
    from fracas.sources.source import Source

    settings = load_settings()
    source = Source(kind="file", location=str(Path(path).absolute()))
    return analyse(Analyzer(load_model(model, settings), settings), source).report
