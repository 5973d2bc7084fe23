"""Precision-recall and calibration curves."""

from pathlib import Path

import numpy as np
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure
from sklearn.calibration import calibration_curve

from fracas.errors import TrainingError
from fracas.training.by_window import pooled_windows
from fracas.training.evaluation import Evaluation
from fracas.training.metrics import average_precision, precision_recall
from fracas.training.outcomes import pooled


def check_plot_path(path: Path) -> None:
    if path.suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes() or not path.parent.is_dir():
        raise TrainingError(f"Cannot write a plot to {path}. Name a .png, .svg or .pdf file in a folder that exists.")


def _is_by_window(evaluation: Evaluation) -> bool:
    """A violent label on a whole file leaves open which windows it means."""
    return not any(row.violent and row.span is None for row in evaluation.labels.rows)


def _examples(evaluation: Evaluation) -> tuple[np.ndarray, np.ndarray]:
    if not _is_by_window(evaluation):
        return pooled(evaluation.outcomes)
    truth, scores, counts = pooled_windows([outcome.windows for outcome in evaluation.outcomes])
    return np.repeat(truth, counts), np.repeat(scores, counts)


def plot_curves(evaluations: list[Evaluation], path: Path) -> None:
    """One row for each label file that has both classes."""
    usable = [each for each in evaluations if len(set(_examples(each)[0])) == 2]
    sets = list({each.labels.path: each.labels.name for each in usable}.items())
    if not sets:
        raise TrainingError("There is nothing to plot: curves need violent and non-violent labels in one label file.")
    figure = Figure(figsize=(10, 4.2 * len(sets)), layout="constrained")
    for (source, name), (ranking, calibration) in zip(sets, figure.subplots(len(sets), 2, squeeze=False), strict=True):
        for each in (each for each in usable if each.labels.path == source):
            truth, scores = _examples(each)
            precision, recall = precision_recall(truth, scores)
            name_of_figure = "window.ap" if _is_by_window(each) else "ap"
            label = (
                f"{each.model.name}, {name_of_figure} {average_precision(truth, scores):.2f}"
                + " (fitted)" * each.fitted
            )
            ranking.step([0, *recall], [precision[0], *precision], label=label.replace("$", r"\$"))
            observed, predicted = calibration_curve(truth, scores, n_bins=8)
            calibration.plot(predicted, observed, marker="o")
        ranking.axhline(truth.mean(), color="grey", linestyle=":", label="chance")
        ranking.legend(loc="lower left")
        calibration.plot([0, 1], [0, 1], color="grey", linestyle=":")
        ranking.set(xlabel="Recall", ylabel="Precision")
        calibration.set(xlabel="Score", ylabel="Share that is violent")
        for axes, title in ((ranking, "precision and recall"), (calibration, "calibration")):
            axes.set_title(f"{name}: {title}", parse_math=False)
            axes.set(xlim=(0, 1), ylim=(0, 1.02))
            axes.grid(alpha=0.3)
    figure.savefig(path, dpi=110)
