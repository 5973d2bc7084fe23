"""Measurements and a model to a report. It needs no video, and is quick."""

import numpy as np
from threadpoolctl import threadpool_limits

from fracas.analysis.ranking import build_report
from fracas.analysis.report import Report
from fracas.model.model import Model, cue_inputs
from fracas.signals.measurements import Measurements


def score(measurements: Measurements, model: Model, name: str = "video") -> Report:
    inputs = cue_inputs(measurements, model.cues, model.recipe)

    def reasons(index: int) -> list[str]:
        present = ((cue, rows[index]) for cue, rows in inputs if len(rows[index]))
        return [reason for cue, rows in present for reason in cue.cue.reasons(rows, cue.learned)]

    with threadpool_limits(1):
        raw = np.column_stack([cue.score(rows) for cue, rows in inputs])
        return build_report(model, name, measurements.timeline, raw, reasons)
