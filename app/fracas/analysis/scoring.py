"""Measurements and a model to a report. It needs no video, and is quick."""

from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from fracas.analysis.ranking import build_report
from fracas.analysis.report import Report
from fracas.model.model import Model, cue_inputs, reasons_for, severity_inputs
from fracas.signals.measurements import Measurements


def score(measurements: Measurements, model: Model, name: str = "video") -> Report:
    inputs = cue_inputs(measurements, model.cues, model.recipe)
    with threadpool_limits(1):
        raw = np.column_stack([cue.score(rows) for cue, rows in inputs])
        return build_report(
            model, name, measurements.timeline, raw, partial(reasons_for, inputs), severity_inputs(inputs)
        )
