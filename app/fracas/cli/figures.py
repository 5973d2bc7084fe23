"""Evaluation figures as tables or JSON."""

import json
import math
from dataclasses import asdict

from fracas.cli.terminal import new_table, plain, results
from fracas.training.evaluation import Evaluation
from fracas.training.outcomes import Figure, figures

METHODS = {
    "nothing": "models as they are",
    "fusion": "cross-validated by group",
    "cues": "cross-validated by group, with the cues retrained",
}


def show_figures(columns: list[tuple[str, dict[str, Figure]]], *, brief: bool = False) -> None:
    def cell(figure: Figure | None) -> str:
        if figure is None:
            return "-"
        return f"{figure.value:.3f}" + ("" if math.isnan(figure.low) else f" ({figure.low:.2f}-{figure.high:.2f})")

    table = new_table("", *(title for title, _ in columns))
    for name in dict.fromkeys(name for _, column in columns for name in column):
        if not brief or name in ("auc", "ap") or name.startswith("medium."):
            table.add_row(name, *(cell(column.get(name)) for _, column in columns))
    results.print(table)


def show_tables(by_set: list[list[Evaluation]]) -> None:
    for side_by_side in by_set:
        first = side_by_side[0]
        groups = len({outcome.group for outcome in first.outcomes})
        results.print(f"{plain(first.labels.name)}: {groups} groups, {METHODS[first.refit]}", style="bold")
        show_figures([(each.model.name + "*" * each.fitted, figures(each.outcomes)) for each in side_by_side])
        if any(each.fitted for each in side_by_side):
            remedy = "--cross-validate" if first.refit == "nothing" else "--retrain"
            results.print(f"* Fitted to these labels, so its figures are too good. Use {remedy}.", style="yellow")
        results.print()


def print_json(by_set: list[list[Evaluation]]) -> None:
    entries = [
        {
            "labels": each.labels.name,
            "model": {"name": each.model.name, "version": each.model.version},
            "refit": each.refit,
            "fitted_to_these_labels": each.fitted,
            "figures": {
                name: {key: None if math.isnan(value) else round(value, 4) for key, value in asdict(figure).items()}
                for name, figure in figures(each.outcomes).items()
            },
        }
        for side_by_side in by_set
        for each in side_by_side
    ]
    print(json.dumps(entries, indent=1))
